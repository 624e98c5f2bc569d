"""Intermediate values that several features share, each computed once for a batch."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from keyx.arrays import Array, greatest
from keyx.ensemble.counts import CorpusCounts, Count, Tally, tally
from keyx.text.candidates import Candidates
from keyx.text.labels import Labels
from keyx.text.lexicon import Tag
from keyx.text.tokens import Tokens
from keyx.text.words import Trait


@dataclass(frozen=True)
class Evidence:
    candidates: Candidates
    corpus: Tally
    n_corpus_documents: int

    @classmethod
    def of(cls, candidates: Candidates, counts: CorpusCounts, own: Labels | None = None) -> Self:
        """`own` are the labels with which some of the documents went into `counts`: see `Records.labels`."""
        return cls(candidates, counts.find(candidates, tally(candidates, own) if own else None), counts.n_documents)

    @classmethod
    def in_training(cls, candidates: Candidates, labels: Labels, counts: CorpusCounts) -> Self:
        """For documents that went into `counts`: each is left out of its own."""
        return cls(candidates, counts.find(candidates, tally(candidates, labels)), counts.n_documents - 1)

    @property
    def tokens(self) -> Tokens:
        return self.candidates.tokens

    # From occurrences or words to candidates

    def total(self, by_occurrence: Array) -> Array:
        return np.bincount(self.candidates.owner, by_occurrence, len(self.candidates))

    def mean(self, by_occurrence: Array) -> Array:
        return np.asarray(self.total(by_occurrence) / self.candidates.count)

    def most(self, by_occurrence: Array) -> Array:
        return greatest(self.candidates.owner, by_occurrence, len(self.candidates), -np.inf)

    def least(self, by_occurrence: Array) -> Array:
        return -self.most(-by_occurrence)

    def at_start(self, by_token: Array, shift: int = 0) -> Array:
        """The mean over occurrences of a value at the first token, or `shift` tokens on from it."""
        return self.mean(by_token[self.candidates.starts + shift])

    def at_end(self, by_token: Array, shift: int = 0) -> Array:
        return self.mean(by_token[self.candidates.ends + shift])

    def word_sum(self, by_token: Array) -> Array:
        values = by_token[self.candidates.members]
        return np.asarray(sum(row * (place < self.candidates.n_words) for place, row in enumerate(values)))

    def over_words(self, by_token: Array) -> list[Array]:
        """A value's first, last, least, greatest and mean among the phrase's words."""
        values = by_token[self.candidates.members]
        mean = self.word_sum(by_token) / self.candidates.n_words
        return [values[0], values[-1], values.min(axis=0), values.max(axis=0), mean]

    def any_word(self, trait: Trait) -> Array:
        return np.asarray(self.tokens.has(trait)[self.candidates.members].any(axis=0))

    def document_best(self, by_candidate: Array) -> Array:
        """The greatest value among the candidates of the same document."""
        document = self.candidates.document
        return np.asarray(greatest(document, by_candidate, self.tokens.n_documents)[document])

    # Candidates

    @cached_property
    def document_length(self) -> Array:
        return np.asarray(self.tokens.document_lengths[self.candidates.document])

    @cached_property
    def places(self) -> Array:
        """Per occurrence: the share of the document that comes before it."""
        return np.asarray(self.tokens.position[self.candidates.starts] / self.document_length[self.candidates.owner])

    @cached_property
    def first_place(self) -> Array:
        return np.asarray(self.places[self.candidates.earliest])

    @cached_property
    def last_place(self) -> Array:
        return np.asarray(self.places[self.candidates.earliest + self.candidates.count - 1])

    @cached_property
    def idf(self) -> Array:
        return self._idf(self.corpus.phrases[:, Count.DOCUMENTS])

    @cached_property
    def key_rate(self) -> Array:
        """Of the corpus documents that hold the phrase, the share that have it as a label."""
        counts = self.corpus.phrases
        return np.asarray((counts[:, Count.CHOSEN] + 0.1) / (counts[:, Count.DOCUMENTS] + 3))

    @cached_property
    def is_presentable(self) -> Array:
        """The front of a longer noun phrase stands alone only if people have used it as a label."""
        return np.asarray(~self.candidates.is_fragment | (self.corpus.phrases[:, Count.LABELS] > 0))

    @cached_property
    def nesting(self) -> tuple[Array, Array]:
        """Pairs of candidates, as (parts, wholes), where the first is a run of the second's words."""
        candidates, longest = self.candidates, len(self.candidates.members)
        by_place = np.full((longest + 1, len(self.tokens)), -1, dtype=np.int32)
        lengths = candidates.ends - candidates.starts + 1
        short = lengths <= longest  # One key can be spelt in more words than its first occurrence has.
        by_place[lengths[short], candidates.starts[short]] = candidates.owner[short]
        parts, wholes = [np.empty(0, dtype=np.int32)], [np.empty(0, dtype=np.int64)]
        for n_words in range(2, longest + 1):
            whole = np.flatnonzero(candidates.n_words == n_words)
            runs = np.array([(size, skip) for size in range(1, n_words) for skip in range(n_words - size + 1)])
            parts.append(by_place[runs[:, :1], candidates.first[whole] + runs[:, 1:]].ravel())
            wholes.append(np.tile(whole, len(runs)))
        part, whole = np.concatenate(parts), np.concatenate(wholes)
        return part[part >= 0], whole[part >= 0]

    def best_whole(self, by_candidate: Array) -> Array:
        parts, wholes = self.nesting
        return greatest(parts, by_candidate[wholes], len(self.candidates))

    def best_part(self, by_candidate: Array) -> Array:
        parts, wholes = self.nesting
        return greatest(wholes, by_candidate[parts], len(self.candidates))

    # Sentences, per occurrence

    @cached_property
    def _sentence_lengths(self) -> Array:
        return np.bincount(self.tokens.sentence, self.tokens.is_word)[self.tokens.sentence]

    @cached_property
    def sentence_length(self) -> Array:
        """As a share of the document's longest sentence."""
        longest = greatest(self.tokens.document, self._sentence_lengths, self.tokens.n_documents)
        starts = self.candidates.starts
        return np.asarray(self._sentence_lengths[starts] / longest[self.tokens.document[starts]])

    @cached_property
    def place_in_sentence(self) -> Array:
        starts = self.candidates.starts
        return np.asarray(self.tokens.position_in_sentence[starts] / self._sentence_lengths[starts])

    # Words, per token

    def tag(self, *tags: Tag) -> Array:
        return np.asarray(sum(self.candidates.tags[tag] for tag in tags))

    @cached_property
    def word_count(self) -> Array:
        """How often the token's stem occurs in its document."""
        return np.asarray(np.bincount(self.tokens.stem_group).astype(np.float32)[self.tokens.stem_group])

    @cached_property
    def word_in_title(self) -> Array:
        group = self.tokens.stem_group
        return np.asarray((np.bincount(group, self.tokens.in_title) > 0)[group])

    @cached_property
    def word_idf(self) -> Array:
        return np.asarray(self._idf(self.corpus.words[:, Count.DOCUMENTS])[self.tokens.stem_group])

    @cached_property
    def word_key_rate(self) -> Array:
        return self.word_rate(Count.CHOSEN, Count.DOCUMENTS, 0.15)

    def word_rate(self, column: int, out_of: int, usual: float) -> Array:
        """One corpus count over another, drawn towards the usual rate for rare words. The root spreads low rates."""
        counts = self.corpus.words
        return np.asarray(np.sqrt((counts[:, column] + 2 * usual) / (counts[:, out_of] + 2))[self.tokens.stem_group])

    def _idf(self, n_documents: Array) -> Array:
        return np.asarray(np.log((self.n_corpus_documents + 1) / (n_documents + 1)))
