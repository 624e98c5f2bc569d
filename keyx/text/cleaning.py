"""Repairs for markup, wrong encodings and text copied out of PDFs.

Every repair keeps the text's length, padding with FILLER where it takes characters away. An offset into the cleaned
text is therefore an offset into the text as it was given.
"""

import html
import re
import unicodedata

import ftfy

FILLER = "\u00ad"  # The soft hyphen, which is invisible anyway.
LOST = "\ufffd"  # Stands for a character that could not be read.
INVISIBLE = FILLER + "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"

_INLINE_TAGS = (
    "a|abbr|b|big|bold|cite|code|em|ext-link|font|i|inf|italic|mark|s|sc|small|span|strong|sub|sup|tt|u|underline|var"
)
_BLOCK_TAGS = (
    "abstract|article|blockquote|body|br|caption|center|dd|div|dl|dt|figcaption|figure|footer|h[1-6]|head|header|hr|"
    "html|img|li|link|list|list-item|main|math|meta|nav|ol|p|pre|sec|section|table|tbody|td|th|thead|title|tr|ul|xref"
)
_ATTRIBUTES = r"""(?:\s+[\w:.-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|&quot;[^<>]{0,300}?&quot;|[^\s"'<>]{1,300}))*"""
# A tag needs a known name, a namespace or attributes: "x<y and y>z" and "List<T>" are text.
_TAG = re.compile(
    rf"(?:<|&lt;)/?(?:(?:\w+:)?(?P<inline>{_INLINE_TAGS})|{_BLOCK_TAGS}|\w+:[\w-]+|[\w-]+(?=\s+[\w:-]+=[\"']))"
    rf"{_ATTRIBUTES}\s*/?(?:>|&gt;)",
    re.IGNORECASE,
)
_HIDDEN = re.compile(
    r"<(script|style)\b[^<>]*>(?:[^<]|<(?!/?\1))*+</\1\s*>|<!--(?:[^<-]|-(?!->)|<(?!!--))*+-->|<[!?][a-z][^<>]*>",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:amp;){0,3}(#?\w{2,30};)")
_MOJIBAKE = re.compile("(?:[ÃÂ][^\0-\x7f]|[âï][€¬\x80][^\0-\x7f])+")
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_GLYPH_CODE = re.compile(r"\(cid:\d{1,5}\)")
_LINE_END = re.compile("[\r\f\v\x85\u2028\u2029](?!(?<=\r)\n)")

_COMBINING = {"´": "\u0301", "˜": "\u0303", "¨": "\u0308"}
_VOWEL = "[aeiouıAEIOU]"
_CONSONANT = "[b-df-hj-np-tv-z]"
_ACCENT_BEFORE = re.compile(rf"(?P<accent>´(?= ?{_VOWEL})|˜(?= ?[nN])|¨(?= ?[aouAOU])) ?(?P<letter>.)")
_ACCENT_AFTER = re.compile(rf"(?P<letter>{_VOWEL}(?=´)|[nN](?=˜)|[aouAOU](?=¨))(?P<accent>.)")
_SURELY_BEFORE = re.compile(rf"(?<={_CONSONANT})´ ?{_VOWEL}|˜ ?n|´ ?ı")
_SURELY_AFTER = re.compile(rf"´(?<={_VOWEL}´)(?:{_CONSONANT}|\W)|n˜|ı´")

_BEYOND_LATIN_1 = re.compile(f"[{FILLER}\u0100-\U0010ffff]")
_UNSEEN = dict.fromkeys(map(ord, INVISIBLE))


def clean(text: str) -> str:
    """Repair a title or a text. The result has the same length."""
    if "<" in text or "&lt;" in text:
        text = _HIDDEN.sub(_paragraph_break, text)
        text = _TAG.sub(lambda tag: _padded("", tag) if tag["inline"] else _paragraph_break(tag), text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: _padded(html.unescape(f"&{entity[1]}"), entity), text)
    if any(sign in text for sign in "ÃÂâï"):
        text = _MOJIBAKE.sub(lambda run: _padded(ftfy.fix_encoding(f"a{run[0]}a")[1:-1], run), text)
    if any(accent in text for accent in _COMBINING):
        text = _attach_accents(text)
    if "\x1b" in text:
        text = _TERMINAL_CODE.sub(lambda code: _padded("", code), text)
    if "(cid:" in text:
        text = _GLYPH_CODE.sub(lambda code: LOST * len(code[0]), text)
    if any(line_end in text for line_end in "\r\f\v\x85\u2028\u2029"):
        text = _LINE_END.sub("\n", text)
    return text


def is_unreadable(cleaned: str) -> bool:
    """Whether most of a text was lost, as when a PDF's fonts have no character map."""
    return LOST in cleaned and 2 * cleaned.count(LOST) > len(cleaned) - cleaned.count(" ")


def spelling(cleaned: str) -> str:
    """A stretch of cleaned text as a reader sees it."""
    if not cleaned.isascii() and _BEYOND_LATIN_1.search(cleaned):
        cleaned = unicodedata.normalize("NFC", ftfy.fixes.fix_latin_ligatures(cleaned.translate(_UNSEEN)))
    return " ".join(cleaned.split())


def _padded(replacement: str, match: re.Match[str]) -> str:
    return replacement.ljust(len(match[0]), FILLER) if len(replacement) <= len(match[0]) else match[0]


def _paragraph_break(match: re.Match[str]) -> str:
    return "\n\n".ljust(len(match[0]))


def _attach_accents(text: str) -> str:
    # Some PDFs give "educaci´on" and others "educacio´n". The clear cases in a text settle the unclear ones.
    before = len(_SURELY_BEFORE.findall(text)) >= len(_SURELY_AFTER.findall(text))
    return (_ACCENT_BEFORE if before else _ACCENT_AFTER).sub(_accented, text)


def _accented(match: re.Match[str]) -> str:
    letter = match["letter"].replace("ı", "i")
    return _padded(unicodedata.normalize("NFC", letter + _COMBINING[match["accent"]]), match)
