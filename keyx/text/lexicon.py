"""Parts of speech without a spaCy pipeline at serving time.

A lexicon holds how often a pipeline gave each word each tag. A small network then settles each token from the words
around it, which tells "drainage releases carbon" from "press releases".
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from keyx.arrays import Array, Table, section, sections
from keyx.networks import Networks
from keyx.text.tokens import Tokens
from keyx.text.words import Trait, Words, hashes

_REACH = 2  # Tokens on either side; as many stand between two fields.
_TOKENS_AT_ONCE = 1536  # What stays in the processor's cache
_NEUTRAL_CERTAINTY = 0.8  # Under what the grammar takes for a sure noun
_TRAITS = (Trait.CAPITAL, Trait.INNER_CAPITAL, Trait.FINAL_S, Trait.HYPHEN, Trait.DIGIT, Trait.FULL_STOP, Trait.MARK)


class Tag(IntEnum):
    NOUN = 0
    NAME = auto()
    ADJECTIVE = auto()
    PARTICIPLE = auto()
    GERUND = auto()
    VERB = auto()
    AUXILIARY = auto()
    ADVERB = auto()
    PREPOSITION = auto()
    DETERMINER = auto()
    CONJUNCTION = auto()
    SUBORDINATOR = auto()
    PRONOUN = auto()
    PARTICLE = auto()
    NUMBER = auto()
    MARK = auto()


@dataclass(frozen=True)
class TagCounts:
    """Tables with a column per `Tag`. Endings stand in for words that were seen seldom or never."""

    forms: Table
    long_endings: Table
    short_endings: Table

    def describe(self, words: Words, rows: Array | slice = slice(None), without: Array | None = None) -> Array:
        """(rows, inputs): each word's share of each tag, how well it is known, and its shape.

        Training passes each token's own tag as `without`, so that a word seen once looks as an unseen one will.
        """
        seen = self.forms.find(words.form)[rows]
        if without is not None:
            seen = np.maximum(seen - without, 0)
        shares: Array = np.full(len(Tag), 1 / len(Tag), dtype=np.float32)
        endings = self.short_endings.find(words.short_ending)[rows], self.long_endings.find(words.long_ending)[rows]
        for counts, doubt in zip((*endings, seen), (1, 3, 0.5), strict=True):
            shares = (counts + doubt * shares) / (counts.sum(axis=1, keepdims=True) + doubt)
        shape = [words.has(trait)[rows] for trait in _TRAITS]
        return np.column_stack([np.sqrt(shares), np.log1p(seen.sum(axis=1)) / 8, *shape]).astype(np.float32)

    def are_words(self, spellings: Sequence[str]) -> list[bool]:
        return list(self.forms.find(hashes(map(str.lower, spellings))).sum(axis=1) >= 2)


@dataclass(frozen=True)
class Lexicon:
    counts: TagCounts
    context: Networks

    def tags(self, tokens: Tokens) -> Array:
        """(tags, tokens): the probability of each `Tag`."""
        (first, last), (first_bias, last_bias) = self.context.weights, self.context.biases
        # The first layer is a sum over the window's places, so each distinct word goes through it only once.
        by_place = first.reshape(2 * _REACH + 1, -1, first.shape[2])
        terms = Networks([by_place], [first_bias / len(by_place)])(self.counts.describe(tokens.words))
        output, word = Networks([last], [last_bias]), np.pad(tokens.word, _REACH)
        odds = np.empty((len(Tag), len(tokens)), dtype=np.float32)
        for start in range(0, len(tokens), _TOKENS_AT_ONCE):
            stop = min(start + _TOKENS_AT_ONCE, len(tokens))
            hidden = terms[0].take(word[start:stop], axis=0)
            for place in range(1, len(terms)):
                hidden += terms[place].take(word[start + place : stop + place], axis=0)
            odds[:, start:stop] = output(np.maximum(hidden, 0, out=hidden))[0].T
        np.exp(np.minimum(odds, 30, out=odds), out=odds)
        odds /= odds.sum(axis=0)
        return odds

    def arrays(self) -> dict[str, Array]:
        tables = {name: table.arrays() for name, table in vars(self.counts).items()}
        return sections(context=self.context.arrays(), **tables)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        tables = (Table(**section(arrays, name)) for name in ("forms", "long_endings", "short_endings"))
        return cls(TagCounts(*tables), Networks.from_arrays(section(arrays, "context")))


def neutral_tags(tokens: Tokens) -> Array:
    """With no lexicon: a short stop word may link a phrase, a long one ends it, and any other word may be a noun."""
    words = tokens.words
    tag = np.where(words.has(Trait.STOP_WORD), np.where(words.length <= 3, Tag.PREPOSITION, Tag.PRONOUN), Tag.NOUN)
    tag = np.where(words.has(Trait.MARK), Tag.MARK, np.where(words.has(Trait.NUMBER), Tag.NUMBER, tag))
    return np.asarray((np.arange(len(Tag))[:, None] == tag[tokens.word]) * np.float32(_NEUTRAL_CERTAINTY))


def windows(rows: Array) -> Array:
    """Each row beside its neighbours, as a view."""
    width = rows.shape[1]
    padded = np.pad(rows.ravel(), _REACH * width)
    return sliding_window_view(padded, (2 * _REACH + 1) * width)[::width]
