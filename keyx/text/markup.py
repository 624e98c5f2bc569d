"""HTML, JATS and TeX in a text field. Like every repair, these keep the text's length."""

import html
import re
import unicodedata

from keyx.text.characters import padded

_BLOCKS = frozenset(
    "abstract article blockquote body br caption center dd div dl dt figcaption figure footer h1 h2 h3 h4 h5 h6 head "
    "header hr html img label li link list list-item main math meta nav ol p pre sec section table tbody td th thead "
    "title tr ul xref".split()
)
_INLINE = frozenset("a b em font i small span strong sub sup u".split())
# Possessive and bounded throughout, so that a tag which never closes costs only its own length.
_VALUE = r""""[^"<>]{0,2000}+"|'[^'<>]{0,2000}+'|&quot;.{0,2000}?&quot;|(?:(?!&[lg]t;)[^\s"'<>]){1,300}+"""
_ATTRIBUTE = rf"\s{{1,99}}+[\w:.-]{{1,50}}+(?>\s{{0,9}}=\s{{0,9}}(?:{_VALUE}))"
_TAG = re.compile(
    r"(?:<|&lt;)(?P<closes>/?)(?P<space>[a-z]{1,9}:)?(?P<name>[a-z][\w-]{0,30}+)"
    rf"(?P<attributes>(?:{_ATTRIBUTE}(?:\s[a-z]{{1,20}}+(?!\s*+=))?+){{0,30}}+)\s{{0,9}}/?(?:>|&gt;)",
    re.IGNORECASE,
)
_CLOSING_TAG = re.compile(r"(?:<|&lt;)/([a-zA-Z][\w-]{0,30})")
_HIDDEN = re.compile(
    r"<(script|style|tex-math)\b[^<>]*+>(?:[^<]|<(?!/?\1))*+</\1\s*>|<!--(?:[^<-]|-(?!->)|<(?!!--))*+-->"
    r"|<[!?][a-z][^<>]*+>",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(r"<sup>(?<=[a-zñáéíóú]{3}<sup>)[\d\s,*†–-]{1,20}</sup>")  # But not the 2 of m<sup>2</sup>
_ENTITY = re.compile(r"&(?:amp;){0,3}(#?\w{2,30};)")
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;]{0,30}[A-Za-z]")
_TEX_ACCENTS = {'"': "\u0308", "'": "\u0301", "`": "\u0300", "~": "\u0303", "^": "\u0302"}
# It opens with a set of characters, and not an optional brace, so that the search can skip to them.
_TEX_ACCENT = re.compile(r"""[{\\](?:(?<=\{)(\\)|(?<=\\))(["'`~^])(\{)?\\?([aeiounAEIOUN])(?(3)\})(?(1)\})""")
_TEX_LETTER = re.compile(r"\$(\w)\$(?=-)")  # $k$-means


def strip_markup(text: str) -> str:
    if "<" in text or "&lt;" in text:
        text = _HIDDEN.sub(_paragraph_break, text)
        text = _FOOTNOTE.sub(lambda note: " " * len(note[0]), text)
        closed = {name.lower() for name in _CLOSING_TAG.findall(text)}
        text = _TAG.sub(lambda tag: _without_tag(tag, closed), text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: padded(html.unescape(f"&{entity[1]}"), entity), text)
    if "\x1b" in text:
        text = _TERMINAL_CODE.sub(lambda code: padded("", code), text)
    if "\\" in text:
        text = _TEX_ACCENT.sub(lambda m: padded(unicodedata.normalize("NFC", m[4] + _TEX_ACCENTS[m[2]]), m), text)
    return _TEX_LETTER.sub(lambda letter: padded(letter[1], letter), text) if "$" in text else text


def is_footnote_mark(before: str, superscript: str) -> bool:
    return bool(_FOOTNOTE.search(f"{before[-3:]}<sup>{superscript}</sup>"))


def _without_tag(tag: re.Match[str], closed: set[str]) -> str:
    name = tag["name"].lower()
    if name in _BLOCKS:
        return _paragraph_break(tag)
    # Otherwise it is text, as in "List<T>".
    is_tag = name in _INLINE or name in closed or tag["space"] or tag["attributes"]
    return padded("", tag) if is_tag else tag[0]


def _paragraph_break(match: re.Match[str]) -> str:
    return "\n\n".ljust(len(match[0]))
