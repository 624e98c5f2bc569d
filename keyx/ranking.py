"""From scored candidates to each document's list: distinct subjects, best first, spelt as the text spells them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from keyx.arrays import Array, best_of_each, greatest, group_ids, ranges, ranks, scramble
from keyx.results import Keyphrase
from keyx.text.candidates import Candidates
from keyx.text.characters import spelling
from keyx.text.words import Trait

MAX_KEYPHRASES = 64  # A bit each in the overlap masks
_MAX_OVERLAPS = 1  # With phrases above it
_AS_GOOD = 0.6  # A phrase with this share of the score of a mere piece of itself takes that piece's place.
_FIELDS: tuple[Literal["title"], Literal["text"]] = ("title", "text")


@dataclass(frozen=True)
class Shortlist:
    """Each document's best candidates, in order of document and then of score."""

    candidates: Candidates
    rows: Array  # Of `candidates`
    scores: Array

    @classmethod
    def of(cls, candidates: Candidates, scores: Array, min_score: float) -> Self:
        best = greatest(candidates.document, scores, candidates.tokens.n_documents)
        rows = np.flatnonzero((scores >= np.minimum(best, min_score)[candidates.document]) & (scores > 0))
        rows = rows[best_of_each(candidates.document[rows], scores[rows], MAX_KEYPHRASES)]
        return cls(candidates, rows, scores[rows])

    def rescored(self, rows: Array, scores: Array, min_score: float) -> Self:
        """Another shortlist of the same candidates."""
        by_candidate = np.zeros(len(self.candidates), dtype=np.float32)
        by_candidate[rows] = scores
        return self.of(self.candidates, by_candidate, min_score)

    @cached_property
    def document(self) -> Array:
        return np.asarray(self.candidates.document[self.rows])

    @cached_property
    def rank(self) -> Array:
        return ranks(self.document)

    @cached_property
    def overlaps(self) -> tuple[Array, Array]:
        """Two masks per entry, with a bit for each rank in its document.

        They mark the entries that share a token with it somewhere, and those that cover it wherever it occurs.
        """
        candidates, counts = self.candidates, self.candidates.count[self.rows]
        occurrences = ranges(candidates.earliest[self.rows], counts)
        starts = candidates.starts[occurrences]
        lengths = candidates.ends[occurrences] - starts + 1
        tokens = ranges(starts, lengths)
        masks = np.zeros(len(candidates.tokens), dtype=np.uint64)
        bits = np.uint64(1) << self.rank.astype(np.uint64)
        np.bitwise_or.at(masks, tokens, bits.repeat(counts).repeat(lengths))
        by_entry = (np.cumsum(lengths) - lengths)[np.cumsum(counts) - counts]
        return np.bitwise_or.reduceat(masks[tokens], by_entry), np.bitwise_and.reduceat(masks[tokens], by_entry)


def keyphrases(
    shortlist: Shortlist, top: int, min_score: float = 0, *, overlaps: bool = False
) -> list[list[Keyphrase]]:
    """Each document's best `top`. After its first, a phrase needs `min_score`. `overlaps` lets all through."""
    tokens = shortlist.candidates.tokens
    lists: list[list[Keyphrase]] = [[] for _ in range(tokens.n_documents)]
    picked = np.flatnonzero(shortlist.rank < top).tolist() if overlaps else _distinct(shortlist, top, min_score)
    if not picked:
        return lists
    first, last = _best_occurrences(shortlist.candidates, shortlist.rows[picked])
    start, field = tokens.start[first], tokens.field[first]
    # The dot of a final "D." is the sentence's, though "U.S." keeps its own; and "Plato's" is about Plato.
    end = tokens.end[last] - (tokens.has(Trait.DOTTED) & tokens.has(Trait.LETTER))[last]
    end -= 2 * tokens.has(Trait.POSSESSIVE)[last]
    scores = np.round(shortlist.scores[picked].astype(np.float64), 4)
    columns = (field, scores, start, end, tokens.field_starts[field])
    for number, score, begin, stop, origin in zip(*(column.tolist() for column in columns), strict=True):
        phrase = spelling(tokens.text[begin:stop])
        lists[number // 2].append(Keyphrase(phrase, score, _FIELDS[number % 2], begin - origin, stop - origin))
    return lists


def _distinct(shortlist: Shortlist, top: int, min_score: float) -> list[int]:
    """Go down each list, passing over entries that add nothing to those above. A prefix never depends on `top`."""
    if not len(shortlist.rows):
        return []
    picked = []
    taken = 0
    scores = shortlist.scores.tolist()
    columns = (column.tolist() for column in (shortlist.rank, *shortlist.overlaps))
    for entry, (rank, touching, covering) in enumerate(zip(*columns, strict=True)):
        if rank == 0:
            taken = 0
        if taken.bit_count() >= top or (taken and scores[entry] < min_score):
            continue
        if covering & taken or (touching & taken).bit_count() > _MAX_OVERLAPS:
            continue
        below = covering >> rank + 1
        if below and scores[entry + (below & -below).bit_length()] >= _AS_GOOD * scores[entry]:
            continue
        taken |= 1 << rank
        picked.append(entry)
    return picked


def _best_occurrences(candidates: Candidates, rows: Array) -> tuple[Array, Array]:
    """The first and last token of the occurrence that shows each candidate best.

    The spelling that running text uses most wins: capitals in a title or at a sentence's start say nothing.
    """
    tokens, counts = candidates.tokens, candidates.count[rows]
    occurrences, owner = ranges(candidates.earliest[rows], counts), np.repeat(np.arange(len(rows)), counts)
    first, last = candidates.starts[occurrences], candidates.ends[occurrences]
    lengths = last - first + 1
    members, bounds = ranges(first, lengths), np.cumsum(lengths) - lengths
    word = tokens.word[members]
    spellings = group_ids(np.add.reduceat(scramble(word), bounds) + owner.astype(np.uint64))
    has_capital = np.logical_or.reduceat(tokens.words.has(Trait.CAPITAL)[word], bounds)
    is_forced = tokens.in_title[first] | (tokens.position_in_sentence[first] == 0)
    weights = np.where(has_capital, np.where(is_forced, 1 + ~tokens.in_title[first], 100), 200)
    # An occurrence with no markup, line break or repair in it is the phrase to the letter.
    extra = tokens.end[last] - tokens.start[first] - np.add.reduceat(tokens.words.length[word].astype(int) + 1, bounds)
    best = np.lexsort((extra > -1, -np.bincount(spellings, weights)[spellings], owner))[np.cumsum(counts) - counts]
    return first[best], last[best]
