"""The characters that cleaning pads a text with, and how a reader sees such a text."""

import re
import unicodedata

import ftfy

FILLER = "\u00ad"  # The soft hyphen, which is invisible anyway.
LOST = "\ufffd"  # Stands for a character that could not be read.
INVISIBLE = FILLER + "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
# Accents, Hebrew and Arabic vowel points, and Indic vowel signs: parts of words that `\w` does not match.
COMBINING = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3"

_BEYOND_LATIN_1 = re.compile(f"[{FILLER}\u0100-\U0010ffff]")
_UNSEEN = dict.fromkeys(map(ord, INVISIBLE))


def padded(replacement: str, match: re.Match[str]) -> str:
    """A replacement as long as what it replaces."""
    return replacement.ljust(len(match[0]), FILLER) if len(replacement) <= len(match[0]) else match[0]


def spelling(cleaned: str) -> str:
    """A stretch of cleaned text as a reader sees it."""
    if not cleaned.isascii() and _BEYOND_LATIN_1.search(cleaned):
        cleaned = unicodedata.normalize("NFC", ftfy.fixes.fix_latin_ligatures(cleaned.translate(_UNSEEN)))
    return " ".join(cleaned.split())
