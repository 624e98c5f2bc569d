"""Documents from the rows of a table, DSpace's metadata export among them, and from JSON objects."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from keyx.documents import Document, parse_document, parse_timestamp
from keyx.errors import InvalidDocument
from keyx.sources.dates import iso_date
from keyx.sources.descriptions import Value, describe
from keyx.sources.fields import FIELDS, Column, Role, find_columns, language_named
from keyx.sources.keywords import split_keywords
from keyx.sources.options import ReadOptions
from keyx.sources.source import Refusal, Source
from keyx.sources.tables import cell_id, named_columns, open_table

_AUTHORITY = re.compile(r"::(?:[^:]|:(?!:))*+::-?\d+$")  # DSpace's "value::authority::confidence"
_OWN_KEYS = frozenset(FIELDS)


def read_table(source: Source) -> Iterator[Document | Refusal]:
    """CSV, TSV or xlsx."""
    named = named_columns(source, FIELDS)

    def lacking(headings: list[str]) -> list[str]:
        roles = {column.role for column in find_columns(headings, named)}
        missing: list[str] = [field for field in FIELDS if field not in roles and (field == "id" or named.get(field))]
        return missing if roles & {*FIELDS["title"], *FIELDS["text"]} else list(dict.fromkeys([*missing, "text"]))

    with open_table(source, lacking) as (headings, rows):
        columns = find_columns(headings, named)
        for row in rows:
            if isinstance(row, Refusal):
                yield row
                continue
            try:
                record = _record(columns, row[1], source.options)
                if "id" not in record:
                    heading = next(headings[column.place] for column in columns if column.role == "id")
                    raise InvalidDocument(
                        f"a document needs an 'id', and {heading!r} is empty; --column id=HEADING names another column"
                    )
                yield parse_document(record)
            except InvalidDocument as error:
                yield Refusal(source.name, row[0], str(error))


def parse_object(record: object, options: ReadOptions) -> Document:
    """A JSON record. Where one of keyx's own keys is missing or empty, any heading of a table stands in."""
    if not isinstance(record, dict):
        return parse_document(record)
    own = record
    if options.columns or not _OWN_KEYS.issuperset(record):
        named = dict(options.columns)
        own = {key: record[key] for key in FIELDS if record.get(key) is not None and key not in named}
        filled = {key: value for key, value in own.items() if value != ""}
        columns = _other_keys(tuple(record), tuple(filled), options.columns)
        if options.columns or any(column.role != "language" or "language" not in filled for column in columns):
            found = _record(columns, list(record.values()), options)
            own |= {key: value for key, value in found.items() if value is not None} | filled
    if isinstance(identifier := own.get("id"), float) and identifier.is_integer() and abs(identifier) < 1e15:
        own["id"] = int(identifier)
    if isinstance(own.get("keyphrases"), str):
        own["keyphrases"] = split_keywords([own["keyphrases"]])
    if isinstance(language := own.get("language"), str) and len(language) <= 100:
        own["language"] = language_named(language)
    return parse_document(own)


@lru_cache(maxsize=64)
def _other_keys(keys: tuple[str, ...], filled: tuple[str, ...], named: tuple[tuple[str, str], ...]) -> list[Column]:
    """The keys to read besides keyx's own. A stray one must never be the reason why a record is refused."""
    headings = dict(named)
    unread = {
        role for field in FIELDS if field in (*filled, "modified") and field not in headings for role in FIELDS[field]
    }
    return [column for column in find_columns(keys, headings) if column.role not in unread - {"language"}]


def _record(columns: Sequence[Column], cells: Sequence[Any], options: ReadOptions) -> dict[str, Any]:
    values: dict[Role, list[Value]] = {}
    for place, role, language, is_dspace in columns:
        found, cell = values.setdefault(role, []), cells[place]
        if not isinstance(cell, str):
            found += [(text, language) for text in _json_texts(cell, role)]
        elif is_dspace and ("||" in cell or "::" in cell):
            found += [(text, language) for part in cell.split("||") if (text := _AUTHORITY.sub("", part).strip())]
        elif text := cell.strip():
            found.append((text, language))
    record = describe(values)
    if ids := values.get("id"):
        record["id"] = cell_id(ids[0][0])
    if dates := values.get("modified"):
        name = "the date of the last change (--column modified= leaves it out)"
        record["modified"] = parse_timestamp(iso_date(dates[0][0], options.date_order), name)
    return record


def _json_texts(value: object, role: Role) -> list[str]:
    if role == "id" and type(value) in (int, float):
        return [str(value)]
    return [text for item in value if isinstance(item, str) and (text := item.strip())] if type(value) is list else []
