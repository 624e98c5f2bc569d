"""The labelled documents that a refit learns from, and which of them the last refit saw."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, delete, insert, select

from keyx.documents import Document, Example
from keyx.store import bulk
from keyx.store.database import Database
from keyx.store.keyphrases import languages
from keyx.store.labels import all_labels, blocked, texts
from keyx.store.reviews import numbers_after
from keyx.store.tables import documents, refitted

_PAGE = 500
_FINGERPRINT_BYTES = 8


@dataclass(frozen=True, slots=True)
class Labelled:
    number: int
    size: int
    is_curated: bool
    fingerprint: bytes  # Changes with the document or with what it would teach.
    example: Example  # Without its title and text


def labelled_documents(database: Database) -> dict[str | None, list[Labelled]]:
    """By language. A page at a time, so that no snapshot stays open."""
    found: dict[str | None, list[Labelled]] = defaultdict(list)
    with database.read() as connection:
        blocks = blocked(connection)
    last = 0
    while True:
        with database.read() as connection:
            if not (numbers := numbers_after(connection, last, _PAGE)):
                return found
            labels, known = all_labels(connection, numbers), languages(connection, numbers)
            about = select(*documents.c["number", "id", "digest", "size"]).where(
                bulk.among(documents.c.number, numbers)
            )
            rows = connection.execute(about.order_by(documents.c.number)).all()
        for number, id_, digest, size in rows:
            language = known[number][0]
            if example := labels[number].example(Document(id_, language=language), blocks):
                fingerprint = hashlib.blake2b(f"{digest} {example}".encode(), digest_size=_FINGERPRINT_BYTES).digest()
                found[language].append(Labelled(number, size, bool(labels[number].decisions), fingerprint, example))
        last = numbers[-1]


def with_texts(database: Database, labelled: Sequence[Labelled]) -> list[Example]:
    """A document deleted meanwhile is left out."""
    examples = []
    for start in range(0, len(labelled), _PAGE):
        page = labelled[start : start + _PAGE]
        with database.read() as connection:
            content = texts(connection, [item.number for item in page])
        for item in page:
            if (stored := content[item.number]).size:
                document = replace(item.example.document, title=stored.title, text=stored.text)
                examples.append(replace(item.example, document=document))
    return examples


def count_new(database: Database, language: str, labelled: Collection[Labelled]) -> int:
    with database.read() as connection:
        seen = connection.scalar(select(refitted.c.fingerprints).where(refitted.c.language == language)) or b""
    known = {seen[start : start + _FINGERPRINT_BYTES] for start in range(0, len(seen), _FINGERPRINT_BYTES)}
    return sum(item.fingerprint not in known for item in labelled)


def mark_seen(connection: Connection, language: str, labelled: Collection[Labelled]) -> None:
    connection.execute(delete(refitted).where(refitted.c.language == language))
    seen = b"".join(item.fingerprint for item in labelled)
    connection.execute(insert(refitted), {"language": language, "fingerprints": seen})
