"""Text from a PDF whose fonts map to the wrong characters."""

import re

from keyx.text.characters import LOST

# Control and private characters, or a longer run of accented letters than any language has.
_BAD = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]|[À-ɏ]{5}")
_BULLET = re.compile("(?<![^ \n])[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff](?![^ \n])")
_WORD = re.compile("[^ \n]+")
_UNSAYABLE = re.compile(r"^[^aeiouy]+$|[b-df-hj-np-tv-xz]{5}|[a-z][!-&*+;-@\[-`{-~][a-z]")
_LETTERS = bytes([*range(65, 91), *range(97, 123)])
_SYMBOLS = b"!\"#$%&'*+;<=>?@[\\]^`{|}~"
_ENOUGH_CHARS = 40


def without_garbling(paragraph: str) -> str:
    """Each garbled word becomes as many LOST characters, which are never part of a phrase."""
    if _BAD.search(paragraph):
        paragraph = _WORD.sub(
            lambda word: LOST * len(word[0]) if _BAD.search(word[0]) else word[0], _BULLET.sub("•", paragraph)
        )
    if len(paragraph) >= _ENOUGH_CHARS and _is_cipher(paragraph):
        return _WORD.sub(lambda word: LOST * len(word[0]), paragraph)
    return paragraph


def _is_cipher(paragraph: str) -> bool:
    """Ordinary characters in the wrong places: "7KH TXLFN EURZQ", or "!"#$ %&'(" from a font's subset."""
    signs = paragraph.encode("ascii", errors="ignore")
    n_letters = len(signs) - len(signs.translate(None, _LETTERS))
    if len(signs) - len(signs.translate(None, _SYMBOLS)) > max(n_letters, len(paragraph) / 4):
        return True
    n_vowels = len(signs) - len(signs.translate(None, b"aeiouyAEIOUY"))
    if n_letters < _ENOUGH_CHARS * 3 / 4 or n_vowels > n_letters / 3:
        return False
    words = [word for word in paragraph.lower().split() if len(word) >= 4 and word.isascii() and word.islower()]
    return len(words) >= 4 and sum(bool(_UNSAYABLE.search(word)) for word in words) > 0.3 * len(words)
