"""Text from a PDF whose fonts map to the wrong characters."""

import re

from keyx.text.characters import LOST

# Control and private characters, or a longer run of accented letters than any language has.
_BAD = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]|[À-ɏ]{5}")
_BULLET = re.compile("(?<![^ \n])[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff](?![^ \n])")
# TeX's bitmap fonts map to no characters, so a PDF gives their places in the T1 encoding.
_T1 = str.maketrans(
    dict(zip("\x10\x11\x13\x14\x15\x16\x1b\x1c\x1d\x1e\x1f", "“ ” « » – — ff fi fl ffi ffl".split(), strict=True))
)
_WORD = re.compile("[^ \n]+")
_NO_VOWEL = re.compile("[^aeiouy]+")
_CONSONANTS = re.compile("[^aeiouy]{5}")
_LETTERS = bytes([*range(65, 91), *range(97, 123)])
_SYMBOLS = b"!\"#$%&'*+;<=>?@[\\]^`{|}~"
_ENOUGH_CHARS = 40


def without_garbling(paragraph: str) -> str:
    """Each garbled word becomes as many LOST characters, which are never part of a phrase."""
    if _has_bad_signs(paragraph):
        paragraph = _BULLET.sub("•", paragraph)
        if not _BAD.search(mended := paragraph.translate(_T1)):
            paragraph = mended
        paragraph = _WORD.sub(lambda word: _lost(word) if _BAD.search(word[0]) else word[0], paragraph)
        if paragraph.count(LOST) > 0.6 * len(paragraph):  # The few words left are sound only by chance.
            return _WORD.sub(_lost, paragraph)
    return _WORD.sub(_lost, paragraph) if len(paragraph) >= _ENOUGH_CHARS and _is_cipher(paragraph) else paragraph


def _has_bad_signs(paragraph: str) -> bool:
    """The pattern is slow, and most paragraphs can do without it."""
    is_plain = paragraph.isascii() and paragraph.replace("\n", "").isprintable()
    return not is_plain and bool(_BAD.search(paragraph))


def _lost(word: re.Match[str]) -> str:
    return LOST * len(word[0])


def _is_cipher(paragraph: str) -> bool:
    """Ordinary characters in the wrong places: "7KH TXLFN EURZQ", or "!"#$ %&'(" from a font's subset."""
    signs = paragraph.encode("ascii", errors="ignore")
    n_letters = len(signs) - len(signs.translate(None, _LETTERS))
    if len(signs) - len(signs.translate(None, _SYMBOLS)) > max(n_letters, len(paragraph) / 4):
        return True
    n_vowels = len(signs) - len(signs.translate(None, b"aeiouyAEIOUY"))
    if n_letters < _ENOUGH_CHARS * 3 / 4 or n_vowels > n_letters / 3:
        return False
    words = [word for word in _WORD.findall(paragraph.lower()) if len(word) >= 4 and word.isascii() and word.isalpha()]
    if len(words) < 4 or 2.5 * sum(map(len, words)) < len(paragraph):
        return False  # A table, a formula or a program
    no_vowel = sum(bool(_NO_VOWEL.fullmatch(word)) for word in words)
    unsayable = sum(bool(_NO_VOWEL.fullmatch(word) or _CONSONANTS.search(word)) for word in words)
    return no_vowel > 0.05 * len(words) and unsayable > 0.25 * len(words)  # German has runs of consonants too.
