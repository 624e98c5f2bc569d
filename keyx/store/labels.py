"""Reading what people have said about documents."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import fields

from sqlalchemy import Connection, select

from keyx.curation.decisions import Decision
from keyx.curation.lists import Blocks, Labels
from keyx.documents import Document
from keyx.store import bulk
from keyx.store.tables import blocks, decisions, documents, labels, results

_DECISIONS = select(decisions.c.document, *(decisions.c[field.name] for field in fields(Decision)))


def supplied(connection: Connection, numbers: Collection[int]) -> dict[int, list[str]]:
    found = defaultdict(list)
    query = select(labels.c.document, labels.c.phrase).where(bulk.among(labels.c.document, numbers))
    for number, phrase in connection.execute(query.order_by(*labels.primary_key)) if numbers else ():
        found[number].append(phrase)
    return found


def decided(connection: Connection, numbers: Collection[int]) -> dict[int, list[Decision]]:
    """Oldest first. An imported decision keeps its own time, and so does not outrank a later one."""
    found = defaultdict(list)
    query = _DECISIONS.where(bulk.among(decisions.c.document, numbers))
    for number, *values in connection.execute(query.order_by(decisions.c.at, decisions.c.number)):
        found[number].append(Decision(*values))
    return found


def all_labels(connection: Connection, numbers: Collection[int]) -> dict[int, Labels]:
    given, made = supplied(connection, numbers), decided(connection, numbers)
    declared = select(results.c.document, results.c.declared).where(bulk.among(results.c.document, numbers))
    return {n: Labels(given.get(n, ()), phrases, made.get(n, ())) for n, phrases in connection.execute(declared)}


def blocked(connection: Connection) -> Blocks:
    return Blocks(connection.scalars(select(blocks.c.phrase)))


def texts(connection: Connection, numbers: Collection[int]) -> dict[int, Document]:
    query = select(*documents.c["number", "id", "title", "text", "language", "note"])
    rows = connection.execute(query.where(bulk.among(documents.c.number, numbers))) if numbers else ()
    return {n: Document(id_, title, text, language, note=note) for n, id_, title, text, language, note in rows}
