"""Finds people's keyphrases among the candidates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keyx.arrays import Array, scramble, within
from keyx.text.analyzer import Analyzer
from keyx.text.candidates import Candidates
from keyx.text.cleaning import clean
from keyx.text.keys import phrase_key
from keyx.text.tokens import Tokens, tokenize
from keyx.text.words import key_hash


@dataclass(frozen=True)
class Labels:
    """A batch's distinct labels, in order of document."""

    phrases: list[str]
    document: Array
    key: Array
    found: Array  # Per label: whether some candidate matches it
    chosen: Array  # Per candidate: whether it matches a label
    word_document: Array  # The labels' words
    word_stem: Array


def match_labels(keyphrases: Sequence[Sequence[str]], candidates: Candidates, analyzer: Analyzer) -> Labels:
    """A candidate matches by key or, for a label that no key matches, by stems as the metric does."""
    spelt = {
        (document, folded): phrase
        for document, phrases in enumerate(keyphrases)
        for phrase in phrases
        if (folded := phrase_key(clean(phrase), analyzer.language))
    }
    document = np.array([number for number, _ in spelt], dtype=np.int64)
    key = np.array([key_hash(folded)[0] for _, folded in spelt], dtype=np.uint64)
    tokens = tokenize([(clean(phrase), "") for phrase in spelt.values()] or [("", "")], analyzer.tokenizer)
    words = np.flatnonzero(tokens.is_word)
    stems = np.zeros(len(spelt), dtype=np.uint64)
    np.add.at(stems, tokens.document[words], _placed_stems(tokens, words, tokens.position[words]))

    places = np.arange(len(candidates.members))[:, None]
    candidate_stems = _placed_stems(candidates.tokens, candidates.members, places) * (places < candidates.n_words)
    own_keys, label_keys = within(candidates.document, candidates.key), within(document, key)
    own_stems, label_stems = within(candidates.document, candidate_stems.sum(axis=0)), within(document, stems)
    by_key = np.isin(label_keys, own_keys)
    return Labels(
        phrases=list(spelt.values()),
        document=document,
        key=key,
        found=by_key | np.isin(label_stems, own_stems),
        chosen=np.isin(own_keys, label_keys) | np.isin(own_stems, label_stems[~by_key]),
        word_document=document[tokens.document[words]],
        word_stem=tokens.words.stem[tokens.word[words]],
    )


def _placed_stems(tokens: Tokens, rows: Array, places: Array) -> Array:
    """Hashes whose sum stands for a sequence of stems."""
    return scramble(tokens.words.stem[tokens.word[rows]] + (places.astype(np.uint64) << np.uint64(32)))
