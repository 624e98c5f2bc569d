"""Repairs for markup, wrong encodings and text copied out of PDFs.

Every repair keeps the text's length, padding with FILLER where it takes characters away. An offset into the cleaned
text is therefore an offset into the text as it was given.
"""

import re
import unicodedata

import ftfy

from keyx.text.characters import FILLER, LOST, padded
from keyx.text.markup import strip_markup

_MOJIBAKE = re.compile("(?:[ÃÂ][^\0-\x7f]|[âï][€¬\x80][^\0-\x7f])+")
_GLYPH_CODE = re.compile(r"\(cid:\d{1,5}\)")
_LINE_END = re.compile("[\r\f\v\x85\u2028\u2029](?!(?<=\r)\n)")

_ACCENTS = {"´": "\u0301", "˜": "\u0303", "¨": "\u0308"}
_VOWEL = "[aeiouıAEIOU]"
_CONSONANT = "[b-df-hj-np-tv-z]"
_ACCENT_BEFORE = re.compile(rf"(?P<accent>´(?= ?{_VOWEL})|˜(?= ?[nN])|¨(?= ?[aouAOU])) ?(?P<letter>.)")
_ACCENT_AFTER = re.compile(rf"(?P<letter>{_VOWEL}(?=´)|[nN](?=˜)|[aouAOU](?=¨))(?P<accent>.)")
_SURELY_BEFORE = re.compile(rf"(?<={_CONSONANT})´ ?{_VOWEL}|˜ ?n|´ ?ı")
_SURELY_AFTER = re.compile(rf"´(?<={_VOWEL}´)(?:{_CONSONANT}|\W)|n˜|ı´")

# Words that start with an accent keep the space before it.
_STARTS_A_WORD = (
    r"(?:algebra|ambito|angulo|arbol|area|el\b|epoca|est[aeo]s?\b|etic|exito|ındice|optim|organo|ultim|unic|util)"
)
_SPACED_ACCENT = re.compile(rf"(?<=[a-zA-Z]) (?=[´˜¨](?!{_STARTS_A_WORD})[aeiouın])")
_APOSTROPHE = re.compile(r"´(?<=\w´)(?=s\b|[B-DF-HJ-NP-TV-Z][a-z])")
_CELL_BORDER = re.compile(r"\t(?<=\w\t)(?=\w)")


def clean(text: str) -> str:
    """Repair a title or a text. The result has the same length."""
    text = strip_markup(text)
    if any(sign in text for sign in "ÃÂâï"):
        text = _MOJIBAKE.sub(lambda run: padded(ftfy.fix_encoding(f"a{run[0]}a")[1:-1], run), text)
    if any(accent in text for accent in _ACCENTS):
        text = _attach_accents(text)
    if "\t" in text and text.count("\t") < text.count(" "):  # Some PDFs give a tab for every space.
        text = _CELL_BORDER.sub("|", text)
    if "(cid:" in text:
        text = _GLYPH_CODE.sub(lambda code: LOST * len(code[0]), text)
    if any(line_end in text for line_end in "\r\f\v\x85\u2028\u2029"):
        text = _LINE_END.sub("\n", text)
    return text


def is_unreadable(cleaned: str) -> bool:
    """Whether most of a text was lost, as when a PDF's fonts have no character map."""
    return LOST in cleaned and 2 * cleaned.count(LOST) > len(cleaned) - cleaned.count(" ")


def _attach_accents(text: str) -> str:
    text = _APOSTROPHE.sub("'", text)
    # Some PDFs give "educaci´on" and others "educacio´n". The clear cases in a text settle the unclear ones.
    before = len(_SURELY_BEFORE.findall(text)) >= len(_SURELY_AFTER.findall(text))
    if before:
        return _ACCENT_BEFORE.sub(_accented, _SPACED_ACCENT.sub(FILLER, text))
    return _ACCENT_AFTER.sub(_accented, text)


def _accented(match: re.Match[str]) -> str:
    letter = match["letter"].replace("ı", "i")
    return padded(unicodedata.normalize("NFC", letter + _ACCENTS[match["accent"]]), match)
