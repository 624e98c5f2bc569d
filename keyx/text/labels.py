"""Finds people's keyphrases among the candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from keyx.arrays import Array, scramble, within
from keyx.documents import Example
from keyx.text.analyzer import Analyzer
from keyx.text.candidates import Candidates
from keyx.text.cleaning import clean
from keyx.text.keys import phrase_key
from keyx.text.reading import tokenize
from keyx.text.tokens import Tokens
from keyx.text.words import Trait, key_hashes


@dataclass(frozen=True)
class Labels:
    """A batch's distinct labels, in order of document."""

    phrases: list[str]
    document: Array
    key: Array
    stems: Array  # A hash of each one's sequence of stems
    word_label: Array  # The labels' words
    word_stem: Array
    word_is_content: Array
    partial: "tuple[Array, Labels] | None" = None  # The partly reviewed documents, and the phrases rejected in them

    @classmethod
    def of_examples(cls, examples: Sequence[Example], analyzer: Analyzer) -> Self:
        labels = cls.of([example.document.keyphrases or () for example in examples], analyzer)
        partial = np.flatnonzero([not example.is_complete for example in examples])
        if not len(partial):
            return labels
        return replace(labels, partial=(partial, cls.of([example.rejected for example in examples], analyzer)))

    @classmethod
    def of(cls, keyphrases: Sequence[Sequence[str]], analyzer: Analyzer) -> Self:
        spelt = {
            (document, folded): phrase
            for document, phrases in enumerate(keyphrases)
            for phrase in phrases
            if (folded := phrase_key(clean(phrase), analyzer.language))
        }
        document = np.array([number for number, _ in spelt], dtype=np.int64)
        key = key_hashes(folded for _, folded in spelt)[0]
        tokens = tokenize([(clean(phrase), "") for phrase in spelt.values()] or [("", "")], analyzer.tokenizer)
        words = np.flatnonzero(tokens.is_word)
        stems = np.zeros(len(spelt), dtype=np.uint64)
        np.add.at(stems, tokens.document[words], _placed_stems(tokens, words, tokens.position[words]))
        is_content = ~tokens.has(Trait.STOP_WORD)[words]
        word_stem = tokens.words.stem[tokens.word[words]]
        return cls(list(spelt.values()), document, key, stems, tokens.document[words], word_stem, is_content)

    @property
    def word_document(self) -> Array:
        return np.asarray(self.document[self.word_label])

    def include(self, document: Array, key: Array) -> Array:
        """Whether each of some phrases is a label of its document, by key."""
        return np.isin(within(document, key), within(self.document, self.key))

    def matching(self, candidates: Candidates) -> Array:
        """Per candidate: whether it is a label by key or, where no key matches, by stems as the metric has it."""
        keys, stems = _signatures(candidates)
        own_keys, own_stems = within(self.document, self.key), within(self.document, self.stems)
        return np.asarray(np.isin(keys, own_keys) | np.isin(stems, own_stems[~np.isin(own_keys, keys)]))

    def is_complete(self, document: Array) -> Array:
        """Whether all the other phrases of each of some documents are wrong."""
        return ~np.isin(document, self.partial[0] if self.partial else [])

    def judged(self, candidates: Candidates) -> Array:
        """Per candidate: whether it is known to be right or wrong. Nothing may be learnt from the others."""
        known = self.is_complete(candidates.document)
        return known | self.matching(candidates) | self.partial[1].matching(candidates) if self.partial else known

    def judge(self, document: Array, key: Array) -> Array:
        """The same for phrases that need be no candidates, by key."""
        known = self.is_complete(document)
        return known | self.include(document, key) | self.partial[1].include(document, key) if self.partial else known

    def found(self, candidates: Candidates) -> Array:
        """Per label: whether some candidate matches it."""
        keys, stems = _signatures(candidates)
        by_key = np.isin(within(self.document, self.key), keys)
        return np.asarray(by_key | np.isin(within(self.document, self.stems), stems))


def _signatures(candidates: Candidates) -> tuple[Array, Array]:
    places = np.arange(len(candidates.members))[:, None]
    stems = _placed_stems(candidates.tokens, candidates.members, places) * (places < candidates.n_words)
    return candidates.address, within(candidates.document, stems.sum(axis=0))


def _placed_stems(tokens: Tokens, rows: Array, places: Array) -> Array:
    """Hashes whose sum stands for a sequence of stems."""
    return scramble(tokens.words.stem[tokens.word[rows]] + (places.astype(np.uint64) << np.uint64(32)))
