"""A document as keyx accepts it. Every interface checks its records here."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache

import langcodes

from keyx.errors import InvalidDocument, InvalidOption

MAX_ID_BYTES = 2_000  # A PostgreSQL index entry holds 2,704.
MAX_TITLE_CHARS = 10_000
MAX_TEXT_CHARS = 10_000_000  # A 1,000-page thesis has about three million.
MAX_LABELS = 1_000
MAX_LABEL_CHARS = 1_000

_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    title: str = ""
    text: str = ""
    language: str | None = None
    keyphrases: tuple[str, ...] | None = None  # None: the record says nothing about labels.
    modified: datetime | None = None
    note: str | None = None  # Why its file gave no text, or only some. It becomes part of the result's reason.

    @property
    def size(self) -> int:
        return len(self.title) + len(self.text)


@dataclass(frozen=True, slots=True)
class Deletion:
    """A source's word that it no longer has a document."""

    id: str
    modified: datetime | None = None

    @property
    def size(self) -> int:
        return 0


@dataclass(frozen=True, slots=True)
class Example:
    """A labelled document, whose `keyphrases` are the phrases that people chose."""

    document: Document
    rejected: tuple[str, ...] = ()
    is_complete: bool = True  # Otherwise a phrase that nobody judged is neither right nor wrong.
    listed: tuple[str, ...] = ()  # The phrases of lists that were made without seeing keyx's suggestions


def parse_document(record: object) -> Document:
    """Check a record and make it safe to store. A `Document` has been through this already."""
    if isinstance(record, Document):
        return record
    if not isinstance(record, Mapping):
        raise InvalidDocument(f"a document is an object with an id and a title or text, not {_kind(record)}")
    identifier = parse_id(record.get("id"))
    if record.get("title") is None and record.get("text") is None:
        raise InvalidDocument("a document needs a 'title' or a 'text'")
    return Document(
        id=identifier,
        title=_string(record.get("title"), "'title'", MAX_TITLE_CHARS),
        text=_string(record.get("text"), "'text'", MAX_TEXT_CHARS),
        language=language_code(_string(record.get("language"), "'language'", 100)),
        keyphrases=_labels(record.get("keyphrases")),
        modified=parse_timestamp(record.get("modified")),
    )


def parse_id(value: object) -> str:
    if isinstance(value, int) and not isinstance(value, bool):
        value = str(value)
    if value is None or (isinstance(value, str) and not value.strip()):
        raise InvalidDocument("a document needs an 'id'")
    if not isinstance(value, str):
        raise InvalidDocument(f"'id' must be a string or a whole number, not {_kind(value)}")
    # Repairing an id could make two documents one.
    if storable(value) != value:
        raise InvalidDocument("'id' holds a NUL or a lone surrogate")
    if len(value.encode()) > MAX_ID_BYTES:
        raise InvalidDocument(f"'id' is longer than the limit of {MAX_ID_BYTES:,} bytes")
    return value


def parse_ids(values: Iterable[object]) -> list[str]:
    if isinstance(values, str):
        raise InvalidOption("give a list of ids; put a single one in a list")
    return list(dict.fromkeys(map(parse_id, values)))


def storable(text: str) -> str:
    """Replace what PostgreSQL and spaCy refuse, one character for one so that offsets hold."""
    text = text.replace("\0", " ")
    try:
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


@lru_cache(maxsize=256)
def language_code(tag: str) -> str | None:
    """'es' for 'es', 'ES', 'es_ES' or 'spa'; None for a tag that names no language, so that the text decides."""
    try:
        code = langcodes.Language.get(tag.strip()).language
    except ValueError:
        return None
    code = "nb" if code == "no" else code  # Written Norwegian is Bokmål unless it says otherwise.
    return code if code and len(code) <= 3 and code not in ("mis", "mul", "zxx") else None


def parse_language(option: object) -> str | None:
    """A language that the user names, which must be one. None where none is named."""
    code = language_code(option) if isinstance(option, str) else None
    if option is not None and not code:
        raise InvalidOption(f"{option!r} is not a language code such as en or es")
    return code


def _string(value: object, name: str, limit: int) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise InvalidDocument(f"{name} must be a string, not {_kind(value)}")
    if len(value) > limit:
        raise InvalidDocument(f"{name} has {len(value):,} characters; the limit is {limit:,}")
    return storable(value)


def _labels(value: object) -> tuple[str, ...] | None:
    if value is None:
        return None
    if not isinstance(value, list | tuple):
        raise InvalidDocument(f"'keyphrases' must be a list of strings, not {_kind(value)}")
    if len(value) > MAX_LABELS:
        raise InvalidDocument(f"'keyphrases' has {len(value):,} entries; the limit is {MAX_LABELS:,}")
    labels = (_string(label, "each of 'keyphrases'", MAX_LABEL_CHARS).strip() for label in value)
    return tuple(dict.fromkeys(filter(None, labels)))


def parse_timestamp(value: object, name: str = "'modified'") -> datetime | None:
    if value is None or value == "":
        return None
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(str(value).strip())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InvalidDocument(
            f"{name} must be an ISO 8601 date or time such as 2024-05-31T09:30:00Z, not {str(value)[:40]!r}"
        ) from None


def _kind(value: object) -> str:
    names = {dict: "an object", list: "a list", str: "a string", bool: "true or false", type(None): "null"}
    return "a number" if type(value) in (int, float) else names.get(type(value), type(value).__name__)
