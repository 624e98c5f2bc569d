"""The phrases that could be a document's keyphrases, and where each occurs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from keyx.arrays import Array, greatest, group_ids, run_starts, scramble, within
from keyx.text.grammar import GRAMMARS, Grammar
from keyx.text.tokenizer import Delimiters
from keyx.text.tokens import Tokens
from keyx.text.words import Trait


@dataclass(frozen=True)
class CandidateRules:
    max_words: int
    min_count: int  # For a phrase that is not in the document's opening. An abstract is all opening.
    opening_words: int
    grammar: Literal["phrase", "loose", "edges", "any"]  # See `GRAMMARS`.
    delimiters: Delimiters | None = None
    is_live: bool = False  # Parts of speech and entities come from a spaCy pipeline, not the lexicon.


@dataclass(frozen=True)
class Candidates:
    """Candidates in order of document, and their occurrences in order of candidate, then of place."""

    tokens: Tokens
    tags: Array  # (tags, tokens)
    key: Array  # Per candidate: the hash of its `phrase_key`
    owner: Array  # Per occurrence: its candidate
    starts: Array  # Per occurrence: its first token
    ends: Array  # Per occurrence: its last token
    is_fragment: Array  # Per candidate: wherever it occurs, it only describes the next word
    n_cited: Array  # Per candidate: how often it is in the references, which are not among its occurrences
    entities: Array | None = None  # Per token, from a live pipeline: see `Annotation`

    def __len__(self) -> int:
        return len(self.key)

    @cached_property
    def count(self) -> Array:
        return np.bincount(self.owner, minlength=len(self))

    @cached_property
    def earliest(self) -> Array:
        """Each candidate's first occurrence."""
        return np.flatnonzero(run_starts(self.owner))

    @cached_property
    def first(self) -> Array:
        """The first token of each candidate's first occurrence."""
        return np.asarray(self.starts[self.earliest])

    @cached_property
    def last(self) -> Array:
        return np.asarray(self.ends[self.earliest])

    @cached_property
    def n_words(self) -> Array:
        return np.asarray(self.last - self.first + 1)

    @cached_property
    def document(self) -> Array:
        return np.asarray(self.tokens.document[self.first])

    @cached_property
    def address(self) -> Array:
        """Its document and key in one number. These are sorted."""
        return within(self.document, self.key)

    @cached_property
    def members(self) -> Array:
        """(longest, candidates): each candidate's tokens, its last one repeated to fill the column."""
        return np.asarray(np.minimum(self.first + np.arange(self.n_words.max(initial=1))[:, None], self.last))


def table_hash(keys: Array) -> Array:
    """The 32 bits by which a `Table` knows a phrase."""
    return (scramble(keys) >> np.uint64(32)).astype(np.uint32)


def find_candidates(tokens: Tokens, tags: Array, rules: CandidateRules, language: str) -> Candidates:
    grammar = GRAMMARS[rules.grammar](tokens, tags, language)
    starts, ends, keys = _occurrences(tokens, grammar, rules)
    groups = group_ids(within(tokens.document[starts], keys))
    counts = np.bincount(groups)
    in_opening = greatest(groups, (tokens.depth[starts] < rules.opening_words).astype(np.int64), len(counts))
    is_wanted = (counts >= rules.min_count) | (in_opening > 0)
    if grammar.edges is not None:
        is_wanted &= 2 * np.bincount(groups, grammar.edges[starts] & grammar.edges[ends]) >= counts
    is_cited = tokens.in_references[starts]
    kept = np.flatnonzero(is_wanted[groups] & ~is_cited)
    kept = kept[np.argsort(groups[kept] * len(tokens) + starts[kept])]
    is_earliest = run_starts(groups[kept])
    owner = np.cumsum(is_earliest) - 1
    is_fragment = np.bincount(owner, ~grammar.describes_next[ends[kept]]) == 0
    n_cited = np.bincount(groups, is_cited)[groups[kept[is_earliest]]]
    return Candidates(tokens, tags, keys[kept[is_earliest]], owner, starts[kept], ends[kept], is_fragment, n_cited)


def _occurrences(tokens: Tokens, grammar: Grammar, rules: CandidateRules) -> tuple[Array, Array, Array]:
    """The first token, last token and key hash of every allowed run of words."""
    key, shift = tokens.words.key[tokens.word], tokens.words.key_shift[tokens.word]
    continues = grammar.continues & ~run_starts(tokens.sentence)
    singles = np.flatnonzero(grammar.stands_alone)
    found = [(singles, singles, key[singles])]
    starts = np.flatnonzero(grammar.opens)
    plurals = np.cumsum(tokens.has(Trait.FINAL_S))
    keys = key[starts]
    for reach in range(1, rules.max_words):
        going = continues[starts + reach]
        if rules.min_count > 1 and not rules.opening_words:
            # Fürnkranz's pruning: a frequent run's front and back, one word shorter, are frequent too.
            groups = group_ids(within(tokens.document[starts], keys))
            is_frequent = np.zeros(len(tokens), dtype=bool)
            is_frequent[starts] = np.bincount(groups)[groups] >= rules.min_count
            going &= is_frequent[starts] & is_frequent[starts + 1]
        starts = starts[going]
        ends = starts + reach
        keys = keys[going] * shift[ends] + key[ends]
        whole = grammar.closes[ends] & ~(grammar.needs_plural[ends] & (plurals[ends - 1] == plurals[starts - 1]))
        found.append((starts[whole], ends[whole], keys[whole]))
    starts, ends, keys = (np.concatenate(column) for column in zip(*found, strict=True))
    return starts, ends, keys
