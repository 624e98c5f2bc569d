"""What can be known about a word from its spelling alone."""

import re
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple
from zlib import crc32

import numpy as np
import Stemmer
from spacy.util import get_lang_class

from keyx.arrays import Array
from keyx.text.cleaning import LOST
from keyx.text.keys import phrase_key, without_accents

MAX_WORD_CHARS = 50
LANGUAGES = ("en", "es")

_HASH_BASE = 0x100000001B3
_ABSTRACT_HEADINGS = {"en": {"abstract", "summary"}, "es": {"resumen"}}
_HEADINGS = frozenset(
    "abstract acknowledgements acknowledgments appendix background bibliography chapter conclusion conclusions "
    "discussion fig figure introduction keywords method methods objective objectives purpose references results "
    "section summary table agradecimientos anexo bibliografia capitulo conclusiones discusion figura introduccion "
    "metodo metodos objetivo objetivos referencias resultados resumen tabla".split()
)
_TITLES = frozenset(["St.", "Mt.", "Dr.", "Sta.", "Sto."])
_NOT_PROSE = re.compile(rf"[{LOST}@\\:]|^www\.|['’](?:t|re|ve|ll|d|m)$")


class Trait(IntEnum):
    """Bit numbers in `Words.traits`."""

    MARK = 0  # Punctuation, a symbol, an address or a garbled word: never part of a phrase.
    FULL_STOP = auto()
    COMMA = auto()
    OPENING = auto()
    CLOSING = auto()
    QUOTE = auto()
    STOP_WORD = auto()
    OWN_LANGUAGE = auto()  # A stop word here and in no other language.
    OTHER_LANGUAGE = auto()  # A stop word in another language only.
    NEGATION = auto()
    CAPITAL = auto()
    ALL_CAPITALS = auto()
    INNER_CAPITAL = auto()
    DIGIT = auto()
    NUMBER = auto()
    HYPHEN = auto()
    FINAL_S = auto()
    POSSESSIVE = auto()
    DOTTED = auto()  # "D." or "U.S.": its dot may end the sentence too.
    LETTER = auto()
    HEADING = auto()  # Spelt as the name of a part of a paper
    ABSTRACT_HEADING = auto()


class Word(NamedTuple):
    key: int  # See `key_hash`.
    key_shift: int
    stem: int
    form: int  # The lower-case spelling: "publicó" is a verb and "público" is not.
    long_ending: int
    short_ending: int
    length: int
    traits: int


@dataclass(frozen=True)
class Words:
    """The distinct spellings in a batch: a `Word` each, as columns."""

    spellings: list[str]
    key: Array
    key_shift: Array
    stem: Array
    form: Array
    long_ending: Array
    short_ending: Array
    length: Array
    traits: Array

    def has(self, *traits: Trait) -> Array:
        found: Array = self.traits & np.uint64(sum(1 << trait for trait in traits)) != 0
        return found


def key_hash(key: str) -> tuple[int, int]:
    """A polynomial hash and its shift, so that hash(a + b) = hash(a) * shift(b) + hash(b), modulo 2**64."""
    value, encoded = 0, key.encode()
    for byte in encoded:
        value = value * _HASH_BASE + byte
    return value % 2**64, pow(_HASH_BASE, len(encoded), 2**64)


def form_hash(word: str) -> int:
    return crc32(word.lower().encode())


class WordDescriber:
    def __init__(self, language: str) -> None:
        self._language = language
        self._stemmer = Stemmer.Stemmer("porter" if language == "en" else language, 0)
        self._own = _stop_words(language)
        self._other = frozenset().union(*(_stop_words(other) for other in LANGUAGES if other != language))

    def __call__(self, word: str) -> Word:
        lower = word.lower()
        key = phrase_key(word, self._language)
        is_mark = not key or len(word) > MAX_WORD_CHARS or (not word.isalpha() and _NOT_PROSE.search(lower))
        return Word(
            *key_hash("" if is_mark else key),
            stem=form_hash(without_accents(self._stemmer.stemWord(lower))),
            form=form_hash(lower),
            long_ending=form_hash(lower[-4:]),
            short_ending=form_hash(lower[-2:]),
            length=len(word),
            traits=_mark_traits(word) if is_mark else self._word_traits(word, lower),
        )

    def _word_traits(self, word: str, lower: str) -> int:
        own, other = lower in self._own, lower in self._other
        traits = (
            own << Trait.STOP_WORD
            | (own and not other) << Trait.OWN_LANGUAGE
            | (other and not own) << Trait.OTHER_LANGUAGE
            | (lower == "no") << Trait.NEGATION
            | (word[-1] == "s") << Trait.FINAL_S
            | (len(word.rstrip(".")) == 1) << Trait.LETTER
        )
        if word != lower:
            traits |= (
                word[0].isupper() << Trait.CAPITAL
                | (len(word) > 1 and word.removesuffix("s").isupper()) << Trait.ALL_CAPITALS
                | (word[1:] != lower[1:]) << Trait.INNER_CAPITAL
                | (without_accents(lower) in _HEADINGS) << Trait.HEADING
                | (lower in _ABSTRACT_HEADINGS.get(self._language, ())) << Trait.ABSTRACT_HEADING
            )
        if not word.isalpha():
            traits |= (
                any(map(str.isdigit, word)) << Trait.DIGIT
                | (not any(map(str.isalpha, word))) << Trait.NUMBER
                | any(hyphen in word for hyphen in "-‐‑–") << Trait.HYPHEN
                | lower.endswith(("'s", "’s")) << Trait.POSSESSIVE
                | (word[-1] == "." and word not in _TITLES) << Trait.DOTTED
                | (word[-1] == "." and word == lower) << Trait.MARK  # e.g., vs., etc.
            )
        return traits


def _mark_traits(mark: str) -> int:
    return (
        1 << Trait.MARK
        | (mark[-1] in ".!?…") << Trait.FULL_STOP
        | (mark in ",;") << Trait.COMMA
        | (mark in "([") << Trait.OPENING
        | (mark in ")]") << Trait.CLOSING
        | (mark[0] in "\"“”‘’«»`'") << Trait.QUOTE
    )


def _stop_words(language: str) -> frozenset[str]:
    return frozenset(get_lang_class(language).Defaults.stop_words)
