"""Columns of search terms. PostgreSQL indexes them as a `tsvector`; SQLite reads through them."""

from collections.abc import Collection, Iterable

from sqlalchemy import ColumnElement, Connection, and_, cast, or_
from sqlalchemy.dialects.postgresql import TSQUERY

from keyx.curation.decisions import key_of
from keyx.text.keys import KEYED_LANGUAGES

_MAX_CHARS = 100  # A lexeme holds 2,046 bytes.


def possible_keys(phrase: str) -> set[str]:
    """The phrase's key in whichever language a document has."""
    return {key_of(phrase, language) for language in (*KEYED_LANGUAGES, None)} - {""}


def cell(terms: Iterable[str]) -> str:
    """Words and keys hold no space, quote, colon or backslash, so this is also a `tsvector`'s text."""
    return f" {' '.join([term[:_MAX_CHARS] for term in terms])} "


def has_any(connection: Connection, column: ColumnElement[str], terms: Collection[str]) -> ColumnElement[bool]:
    if connection.dialect.name == "postgresql":
        return column.bool_op("@@")(cast(" | ".join(map(_quoted, terms)), TSQUERY))
    return or_(*(column.contains(cell([term]), autoescape=True) for term in terms))


def has_all(connection: Connection, column: ColumnElement[str], terms: Collection[str]) -> ColumnElement[bool]:
    return and_(*(has_any(connection, column, [term]) for term in terms))


def _quoted(term: str) -> str:
    return f"'{term[:_MAX_CHARS]}'"
