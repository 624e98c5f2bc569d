"""The form in which the metric compares phrases: stems, as the literature does. Coarser than the matching key."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

import Stemmer

_WORDS = re.compile(r"\w+").findall
_ACCENTS = re.compile("[\u0300-\u036f]+")


def metric_form(phrase: str, language: str | None) -> str:
    """Case-folded stems without accents, a space between them."""
    words = _WORDS(unicodedata.normalize("NFKC", phrase).casefold())
    # Accents go last, because Spanish suffix rules read them.
    return _ACCENTS.sub("", unicodedata.normalize("NFD", " ".join(_stemming(language)(words))))


@cache
def _stemming(language: str | None) -> Callable[[list[str]], list[str]]:
    """Porter for English, as published figures use; else Snowball; whole words where Snowball has no rules."""
    try:
        stem: Callable[[list[str]], list[str]] = Stemmer.Stemmer(
            "porter" if language == "en" else language or ""
        ).stemWords
    except KeyError:
        return list
    return stem
