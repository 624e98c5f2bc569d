"""What can be known about a word from its spelling alone."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from enum import IntEnum, auto
from zlib import crc32

import numpy as np
import Stemmer
from spacy.util import get_lang_class

from keyx.arrays import Array
from keyx.text.characters import LOST
from keyx.text.keys import phrase_key, without_accents

MAX_WORD_CHARS = 50
LANGUAGES = ("en", "es")

_HASH_BASE = 0x100000001B3
_ABSTRACT_HEADINGS = {"en": {"abstract", "summary"}, "es": {"resumen"}}
_REFERENCES = frozenset("bibliografia bibliography referencias references".split())
_THANKS = frozenset(
    "acknowledgement acknowledgements acknowledgment acknowledgments agradecimiento agradecimientos dedicatoria "
    "dedication".split()
)
HEADINGS = (_REFERENCES | _THANKS).union(
    "abstract anexo anexos apendice appendices appendix background capitulo chapter conclusion conclusiones "
    "conclusions contents contexto discusion discussion fig figura figure introduccion introduction keywords method "
    "methods metodo metodos objective objectives objetivo objetivos preface purpose resultados results resumen "
    "financiamiento funding section summary tabla table".split()
)
_INSTITUTIONS = frozenset(
    "college departamento department dept dpto escuela facultad faculty institute instituto laboratories laboratorio "
    "laboratory school universidad universidade universitat universite university".split()
)
_HYPHENS = frozenset("-‐‑–")
_TITLES = frozenset(["St.", "Mt.", "Dr.", "Sta.", "Sto."])
_LATIN = frozenset("facto jure novo posteriori priori silico situ vitro vivo".split())
ADDRESS = re.compile(r"://|www\.\w|\w@\w|10\.\d{4,9}/|\w\.(?:com|edu|gov|io|net|org)\b")
_NOT_PROSE = re.compile(rf"[{LOST}\\:]|{ADDRESS.pattern}|['’](?i:t|re|ve|ll|d|m)$")


class Trait(IntEnum):
    """Bit numbers in `Words.traits`."""

    MARK = 0  # Punctuation, a symbol, an address or a garbled word: never part of a phrase.
    FULL_STOP = auto()
    COMMA = auto()
    OPENING = auto()
    CLOSING = auto()
    QUOTE = auto()
    COLON = auto()
    STOP_WORD = auto()
    OWN_LANGUAGE = auto()  # A stop word here and in no other language.
    OTHER_LANGUAGE = auto()  # A stop word in another language only.
    NEGATION = auto()
    LATIN = auto()  # The second word of "in vitro"
    COPYRIGHT = auto()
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
    REFERENCES_HEADING = auto()
    THANKS_HEADING = auto()
    INSTITUTION = auto()


_CAPITALISED = {
    Trait.HEADING: HEADINGS,
    Trait.REFERENCES_HEADING: _REFERENCES,
    Trait.THANKS_HEADING: _THANKS,
    Trait.INSTITUTION: _INSTITUTIONS,
}


@dataclass(frozen=True)
class Words:
    """Distinct spellings, and columns of uint64 with a row for each."""

    spellings: list[str]
    key: Array  # See `key_hashes`.
    key_shift: Array
    stem: Array
    form: Array  # The lower-case spelling: "publicó" is a verb and "público" is not.
    long_ending: Array
    short_ending: Array
    length: Array
    traits: Array

    def has(self, *traits: Trait) -> Array:
        found: Array = self.traits & np.uint64(sum(1 << trait for trait in traits)) != 0
        return found


N_COLUMNS = len(fields(Words)) - 1


def key_hashes(keys: Iterable[str]) -> tuple[Array, Array]:
    """Polynomial hashes and their shifts, so that hash(a + b) = hash(a) * shift(b) + hash(b), modulo 2**64."""
    encoded = list(map(str.encode, keys))
    lengths = np.fromiter(map(len, encoded), dtype=np.int64, count=len(encoded))
    powers = np.uint64(_HASH_BASE) ** np.arange(lengths.max(initial=0) + 1, dtype=np.uint64)
    ends = np.cumsum(lengths)
    codes = np.frombuffer(b"".join(encoded), dtype=np.uint8)
    terms = codes * powers[ends.repeat(lengths) - np.arange(len(codes)) - 1]
    sums = np.concatenate([np.zeros(1, dtype=np.uint64), np.cumsum(terms)])
    return sums[ends] - sums[ends - lengths], powers[lengths]


def hashes(strings: Iterable[str]) -> Array:
    return np.fromiter(map(crc32, map(str.encode, strings)), dtype=np.uint64)


class WordDescriber:
    def __init__(self, language: str) -> None:
        self._language = language
        self._stem = _stemmer(language)
        own = _stop_words(language)
        other = frozenset().union(*(_stop_words(other) for other in LANGUAGES if other != language))
        self._listed_traits = {
            word: (word in own) << Trait.STOP_WORD
            | (word not in other) << Trait.OWN_LANGUAGE
            | (word not in own) << Trait.OTHER_LANGUAGE
            | (word == "no") << Trait.NEGATION
            for word in own | other
        } | dict.fromkeys(_LATIN, 1 << Trait.LATIN)
        self._capitalised_traits: Counter[str] = Counter()
        for trait, listed in {**_CAPITALISED, Trait.ABSTRACT_HEADING: _ABSTRACT_HEADINGS.get(language, ())}.items():
            self._capitalised_traits.update(dict.fromkeys(listed, 1 << trait))

    def __call__(self, words: list[str]) -> Array:
        """(words, N_COLUMNS): the columns of `Words`."""
        lower = list(map(str.lower, words))
        keys = [phrase_key(word, self._language) if _is_prose(word) else "" for word in words]
        traits = [self._traits(word) if key else _mark_traits(word) for word, key in zip(words, keys, strict=True)]
        columns = [
            *key_hashes(keys),
            hashes(map(without_accents, self._stem(lower))),
            hashes(lower),
            hashes([word[-4:] for word in lower]),
            hashes([word[-2:] for word in lower]),
            np.fromiter(map(len, words), dtype=np.uint64),
            np.array(traits, dtype=np.uint64),
        ]
        return np.stack(columns, axis=1)

    def _traits(self, word: str) -> int:
        lower = word.lower()
        traits = self._listed_traits.get(lower, 0) | (word[-1] == "s") << Trait.FINAL_S
        traits |= (len(word.rstrip(".")) == 1) << Trait.LETTER
        if word != lower:
            traits |= (
                word[0].isupper() << Trait.CAPITAL
                | (len(word) > 1 and word.removesuffix("s").isupper()) << Trait.ALL_CAPITALS
                | (word[1:] != lower[1:]) << Trait.INNER_CAPITAL
                | self._capitalised_traits.get(without_accents(lower), 0)
            )
        if not word.isalpha():
            traits |= (
                any(map(str.isdigit, word)) << Trait.DIGIT
                | (not any(map(str.isalpha, word))) << Trait.NUMBER
                | (not _HYPHENS.isdisjoint(word)) << Trait.HYPHEN
                | lower.endswith(("'s", "’s")) << Trait.POSSESSIVE
                | (word[-1] == "." and word not in _TITLES) << Trait.DOTTED
                | (word[-1] == "." and word == lower) << Trait.MARK  # e.g., vs., etc.
            )
        return traits


def _is_prose(word: str) -> bool:
    return len(word) <= MAX_WORD_CHARS and (word.isalpha() or not _NOT_PROSE.search(word))


def _mark_traits(mark: str) -> int:
    return (
        1 << Trait.MARK
        | (mark[-1] in ".!?…।؟") << Trait.FULL_STOP
        | (mark in ",;") << Trait.COMMA
        | (mark == "©") << Trait.COPYRIGHT
        | (mark == ":") << Trait.COLON
        | (mark in "([") << Trait.OPENING
        | (mark in ")]") << Trait.CLOSING
        | (mark[0] in "\"“”‘’«»`'") << Trait.QUOTE
    )


def _stemmer(language: str) -> Callable[[list[str]], list[str]]:
    try:
        return Stemmer.Stemmer("porter" if language == "en" else language, 0).stemWords  # type: ignore[no-any-return]
    except KeyError:  # Snowball has no stemmer for it.
        return list


def _stop_words(language: str) -> frozenset[str]:
    return frozenset(word.rstrip("'’") for word in get_lang_class(language).Defaults.stop_words)
