"""Which reader takes a file. A new format is a reader and its rows in these tables."""

import json
import re
from dataclasses import dataclass
from pathlib import PurePath
from pkgutil import resolve_name
from typing import cast

from keyx.errors import InvalidDocument
from keyx.sources.archives import ZIP
from keyx.sources.options import ReadOptions
from keyx.sources.plain import MAX_FILE_BYTES, is_binary
from keyx.sources.source import Reader, Source


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    reader: str  # By name, so that a library is imported only where it is used.
    is_one_document: bool = False
    max_bytes: int | None = None  # Set for the formats that a child process parses, and checked before it starts.

    def load(self) -> Reader:
        return cast(Reader, resolve_name(self.reader))


TEXT = Format("plain text", "keyx.sources.plain:read_plain", True)
MARKDOWN = Format("Markdown", "keyx.sources.markdown:read_markdown", True, MAX_FILE_BYTES)
PDF = Format("PDF", "keyx.sources.pdf:read_pdf", True, 1_000_000_000)
DOCX = Format("DOCX", "keyx.sources.word:read_docx", True, 500_000_000)
HTML = Format("HTML", "keyx.sources.pages:read_html", True, 100_000_000)
JATS = Format("JATS", "keyx.sources.jats:read_jats", True, 100_000_000)
OAI = Format("OAI-PMH", "keyx.sources.oai:read_oai", False, 10_000_000_000)
XLSX = Format("xlsx", "keyx.sources.records:read_table", False, 1_000_000_000)
TABLE = Format("CSV", "keyx.sources.records:read_table")
JSON = Format("JSON", "keyx.sources.json_records:read_json")
JSON_LINES = Format("JSON Lines", "keyx.sources.jsonl:read_jsonl")

_SUFFIXES = {
    suffix: format
    for format, suffixes in {
        TEXT: ["", ".txt", ".text"],
        MARKDOWN: [".md", ".markdown"],
        PDF: [".pdf"],
        DOCX: [".docx"],
        HTML: [".html", ".htm", ".xhtml"],
        JATS: [".xml", ".nxml", ".jats"],
        XLSX: [".xlsx", ".xlsm"],
        TABLE: [".csv", ".tsv", ".tab"],
        JSON: [".json"],
        JSON_LINES: [".jsonl", ".ndjson"],
    }.items()
    for suffix in suffixes
}

# A signature outranks the name, which may be wrong or missing. A string is a format that keyx does not read.
_SIGNATURES: list[tuple[bytes, Format | str]] = [
    (rb"\s*%PDF-", PDF),
    (rb"%!PS", "PostScript"),
    (rb"\{\\rtf", "RTF"),
    (rb"\xd0\xcf\x11\xe0", "Word or Excel 97-2003, or an Office file with a password,"),
    (rb"(?s).{257}ustar(\x00|  \x00)", "tar"),
]
_OFFICE_PART = re.compile(rb"PK\x03\x04.{26}(word|xl)/", re.DOTALL)
_ROOT = re.compile(
    r"\s*+(?P<prolog>(?>(?:<\?.*?>|<!--.*?-->|<!doctype[^\[>]*+(?:\[.*?\]\s*+)?>)\s*+)*+)<(?:\w+:)?(?P<tag>[\w.-]+)[\s>/]",
    re.IGNORECASE | re.DOTALL,
)
_ROOTS = {"html": HTML, "oai-pmh": OAI, "pmc-articleset": JATS}
_JATS_FRONT = re.compile(r"<front[\s>]|dtd-version|article-type|<processing-meta|//NLM//")
_JSON = re.compile(r'\s*(\[\s*\{\s*"|\{[ \t]*[\r\n]\s*")')
# Within the first three lines, so that a bad first record does not turn the file into one text.
_JSON_LINES = re.compile(r"""\s*+([^\r\n]++\s++){0,2}\{\s*["']""")
_LINES_TO_HEADINGS = 6


def format_of(source: Source) -> Format:
    format = _format(source.head, PurePath(source.name.lower().removesuffix(".gz")).suffix, source.options)
    if isinstance(format, str):
        known = ", ".join(dict.fromkeys(known.name for known in [*_SUFFIXES.values(), OAI]))
        raise InvalidDocument(f"{format} is not a format that keyx reads; it reads {known}")
    return format


def _format(head: bytes, suffix: str, options: ReadOptions) -> Format | str:
    named = _SUFFIXES.get(suffix)
    if not head and named in (PDF, DOCX, XLSX, JATS):
        raise InvalidDocument("the file is empty")
    for signature, format in _SIGNATURES:
        if re.match(signature, head):
            return format
    if head.startswith(ZIP):
        if part := _OFFICE_PART.search(head):
            return DOCX if part[1] == b"word" else XLSX
        return named if named in (DOCX, XLSX) else "ZIP (or ODT, EPUB, PPTX)"
    opening = head.decode(json.detect_encoding(head), errors="replace")
    if marked_up := _marked_up(opening, named):
        if marked_up == HTML and named in (PDF, DOCX, XLSX, TABLE, JSON, JSON_LINES):
            raise InvalidDocument(f"a web page, not {named.name}; was a login or error page saved in the file's place?")
        return marked_up
    if named not in (TEXT, JSON_LINES):
        return named or suffix
    if _JSON.match(opening):
        return JSON
    if _JSON_LINES.match(opening):
        return JSON_LINES
    if is_binary(opening):
        return "binary data"
    return TABLE if named == TEXT and _has_headings(opening, options) else named


def _has_headings(opening: str, options: ReadOptions) -> bool:
    """Excel names its tab-separated files .txt, and a piped table has no name at all."""
    for line in opening.lstrip("\ufeff").splitlines()[:_LINES_TO_HEADINGS]:
        cells = [cell.strip(' "') for cell in re.split("[\t;,]", line)]
        # Headings are a few words each. In prose, a comma has a space after it.
        if len(cells) > 1 and ", " not in line and all(len(cell) < 60 for cell in cells):
            from keyx.sources.fields import find_columns

            roles = {column.role for column in find_columns(cells, dict(options.columns))}
            if "id" in roles and roles & {"title", "text", "abstract", "description"}:
                return True
    return False


def _marked_up(opening: str, named: Format | None) -> Format | str | None:
    if not (root := _ROOT.match(opening)):
        return None
    tag, prolog = root["tag"].lower(), root["prolog"].lower()
    if tag in _ROOTS:
        return _ROOTS[tag]
    if tag == "article" and (named == JATS or _JATS_FRONT.search(opening)):
        return JATS
    if "<!doctype html" in prolog or named == HTML:
        return HTML
    return f"XML whose root is <{root['tag'][:50]}>" if named == JATS or "<?xml" in prolog else None
