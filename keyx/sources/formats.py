"""Which reader takes a file. A new format is a reader and its rows in these tables."""

import json
import re
from pathlib import PurePath

from keyx.errors import InvalidDocument
from keyx.sources.jsonl import read_jsonl
from keyx.sources.plain import is_binary, read_plain
from keyx.sources.source import Reader, Source

_TEXT, _JSON_LINES, _BINARY = "plain text", "JSON Lines", "binary data"

_READERS: dict[str, Reader] = {_TEXT: read_plain, _JSON_LINES: read_jsonl}

_SUFFIXES = {
    "": _TEXT,
    ".txt": _TEXT,
    ".text": _TEXT,
    ".jsonl": _JSON_LINES,
    ".ndjson": _JSON_LINES,
}

# A signature outranks the name, which may be wrong or missing.
_SIGNATURES = {
    "PDF": re.compile(rb"\s*%PDF-"),
    "PostScript": re.compile(rb"%!PS"),
    "RTF": re.compile(rb"\{\\rtf"),
    "ZIP (or DOCX, xlsx, ODT, EPUB)": re.compile(rb"PK\x03\x04"),
    "Word or Excel 97-2003": re.compile(rb"\xd0\xcf\x11\xe0"),
    "tar": re.compile(rb".{257}ustar(\x00|  \x00)", re.DOTALL),
}
_OPENINGS = {
    "HTML": re.compile(r"\s*<(!doctype html|html[\s>])", re.IGNORECASE),
    "XML": re.compile(r"\s*<\?xml\s"),
    "JSON": re.compile(r'\s*\[\s*\{\s*"'),
    # Within the first three lines, so that a bad first record does not turn the file into one text.
    _JSON_LINES: re.compile(r"""\s*+([^\r\n]++\s++){0,2}\{\s*["']"""),
}


def reader_for(source: Source) -> Reader:
    name = _format(source)
    if name not in _READERS:
        raise InvalidDocument(
            f"{name} is not a format that keyx reads; give it plain text (.txt) or JSON Lines (.jsonl)"
        )
    return _READERS[name]


def _format(source: Source) -> str:
    for name, signature in _SIGNATURES.items():
        if signature.match(source.head):
            return name
    suffix = PurePath(source.name.lower().removesuffix(".gz")).suffix
    if suffix not in _SUFFIXES:
        return suffix
    opening = source.head.decode(json.detect_encoding(source.head), errors="replace")
    for name, pattern in _OPENINGS.items():
        if pattern.match(opening):
            return name
    return _BINARY if is_binary(opening) else _SUFFIXES[suffix]
