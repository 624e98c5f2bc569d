"""Keywords as people pack them into a cell or an element."""

import html
import re
from collections.abc import Iterable

from keyx.documents import MAX_LABEL_CHARS, MAX_LABELS

_TAG = re.compile(r"</?[a-zA-Z][\w:]{0,20}(?:\s[^<>]{0,200})?/?>")
_BLOCK_END = re.compile(r"<br\s*/?>|</(?:p|li|div)>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{2,30};")
_LABEL = re.compile(r"\s*(?:key[ -]?words?|pala[bv]ras?[ -]c[lh]aves?|descriptores)\s*:", re.IGNORECASE)
# A list as Python, JSON or PostgreSQL prints it.
_PRINTED_LIST = re.compile(r"""\s*[\[{]\s*(?:["'].*["']\s*)?[\]}]\s*""", re.DOTALL)
_QUOTED = re.compile(r"""(["'])((?:\\.|(?!\1)[^\\]){0,1000}+)\1""")
# Not the dot of Catalan's "col·lecció", nor the line break of indented XML.
_SEPARATOR = re.compile(r"[;|•]|\s·|·\s|\n(?![ \t]{2})")
_OUTSIDE_BRACKETS = r"(?![^()]{0,80}\))"
_COMMA = re.compile(rf",(?!(?<=\d,)\d|(?<=\b[NO],)[NO]\b){_OUTSIDE_BRACKETS}")  # Not "1,2-" or "N,N-"
_RARE_SEPARATORS = (re.compile(r" [-–—/] "), re.compile(r"(?<=\w{4})\. (?=[A-ZÁÉÍÓÚ])"))
# A cataloguer's heading: "Water quality -- Lima, Peru", "Neruda, Pablo, 1904-1973", "Diabetes Mellitus, Type 2".
_HEADING = re.compile(r"--|, \d{4}-(?:\d{4})?\.?$|^[^,]*, (?i:type|tipo) \w{1,3}$")
_ABBREVIATION = re.compile(r"(?:\b\w|\b(?:spp?|etc|Inc|Ltd|Jr))\.$")
# Addresses of classes, Dewey's numbers and licences.
_CLASS = re.compile(r"info:|https?://|ddc:|\d{3}(?:\.\d+)?(?:$| - )|cc-(?:by|zero)")
_PLACEHOLDERS = frozenset(["n/a", "#n/a", "none", "null", "nan", "ninguna", "no aplica"])


def split_keywords(values: Iterable[str]) -> list[str]:
    """The distinct keywords in all the values that one record gives for one language, in order."""
    return _distinct([piece for value in values for piece in _pieces(value)])


def catalogued_keywords(values: Iterable[str]) -> list[str]:
    """As `split_keywords`, less the classes that catalogues file among them, and any abstract that was pasted in."""
    pieces = [piece for value in values for piece in _pieces(value) if "::" not in piece and not _CLASS.match(piece)]
    return [keyword for keyword in _distinct(pieces) if len(keyword) <= MAX_LABEL_CHARS][:MAX_LABELS]


def _distinct(pieces: list[str]) -> list[str]:
    keywords: dict[str, str] = {}
    if len(pieces) == 1 or "," in "".join(pieces):
        pieces = [keyword for piece in pieces for keyword in _unpacked(piece, len(pieces))]
    for keyword in map(_trimmed, pieces):
        folded = keyword.casefold()
        if folded not in _PLACEHOLDERS and (keyword[:1].isalnum() or any(map(str.isalnum, keyword))):
            keywords.setdefault(folded, keyword)
    return list(keywords.values())


def _pieces(value: str) -> list[str]:
    """Cut at the marks that never stand inside a keyword."""
    if "&" in value:
        value = _ENTITY.sub(lambda entity: html.unescape(entity[0]), value)
    if "</" in value or "<br" in value:
        value = _TAG.sub("", _BLOCK_END.sub(";", value))
    if ":" in value and (label := _LABEL.match(value)):
        value = value[label.end() :]
    if _PRINTED_LIST.fullmatch(value):
        value = ";".join(quoted[2] for quoted in _QUOTED.finditer(value))
    return [piece for part in _SEPARATOR.split(value) if (piece := " ".join(part.split()))]


def _unpacked(piece: str, n_pieces: int) -> list[str]:
    """Where a record sets its keywords apart already, a comma is likelier to be that of "term, qualifier"."""
    if "," in piece:
        parts = _COMMA.split(piece)
        is_list = len(parts) > min(n_pieces, 3) and not _HEADING.search(piece)
        return parts if is_list else [piece]
    if n_pieces == 1 and not _HEADING.search(piece):
        for separator in _RARE_SEPARATORS:
            if len(parts := separator.split(piece)) > 2:
                return parts
    return [piece]


def _trimmed(keyword: str) -> str:
    keyword = keyword.strip(' ,:*"“”«»').removeprefix("- ")
    if keyword.endswith(".") and not _ABBREVIATION.search(keyword[-5:]):
        keyword = keyword.rstrip('. "”»')
    return keyword
