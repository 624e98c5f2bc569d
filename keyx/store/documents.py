"""Storing and deleting documents."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select, update

from keyx.documents import Document
from keyx.store import bulk
from keyx.store.database import Database, clock
from keyx.store.deliveries import Effect, Version, deliver
from keyx.store.jobs import enqueue, hasten
from keyx.store.locks import lock_documents
from keyx.store.tables import documents, jobs, keyphrases, labels, results

_UPDATE = update(documents).where(documents.c.number == bindparam("key"))


def save(database: Database, batch: Sequence[Document], stage: str, priority: int) -> Counter[Effect]:
    """Store documents, each with a job if it needs one, in one transaction."""
    deliveries: dict[str, list[Document]] = defaultdict(list)
    for document in batch:
        deliveries[document.id].append(document)
    effects: Counter[Effect] = Counter({"repeated": len(batch) - len(deliveries)})
    with database.write() as connection:
        # New rows go in before any lock is taken; the other way round, two batches could wait for each other.
        fresh = _insert_unknown(connection, deliveries)
        effects["new"] = len(fresh)
        revised, relabelled, same = _update_known(connection, deliveries, effects)
        # An old result's offsets would point into text that is gone.
        bulk.remove(connection, revised, results, keyphrases)
        bulk.remove(connection, relabelled, labels)
        rows = [(n, *label) for n, version in (fresh | relabelled).items() for label in enumerate(version.labels)]
        bulk.append(connection, labels, rows)
        sizes = {number: _size(version) for number, version in (fresh | revised).items()}
        now = clock(connection)
        bulk.append(connection, results, [(n, "queued", None, None, None, [], now, None, None) for n in sizes])
        enqueue(connection, sizes, stage, priority, now)
        hasten(connection, same, priority)
    return +effects


def delete(database: Database, ids: Collection[str]) -> set[str]:
    """Keep only the id and the time of each document. Returns the ids that were ever stored."""
    with database.write() as connection:
        known = lock_documents(connection, documents.c.id.in_(ids))
        now = clock(connection)
        blank = {"deleted": True, "digest": None, "size": 0, "language": None, "title": "", "text": ""}
        # A source whose clock runs ahead must not bring the document back by sending it again.
        rows = [{"key": r.number, "modified": max(now, r.modified or now), **blank} for r in known if not r.deleted]
        if rows:
            connection.execute(_UPDATE, rows)
        bulk.remove(connection, [row["key"] for row in rows], jobs, results, keyphrases, labels)
    return {row.id for row in known}


def _insert_unknown(connection: Connection, deliveries: dict[str, list[Document]]) -> dict[int, Version]:
    """Insert the ids not seen before and take them out of `deliveries`. One that another writer wins stays in."""
    known = set(connection.scalars(select(documents.c.id).where(documents.c.id.in_(deliveries))))
    # Sorted, since an insert waits for an uncommitted one of the same id.
    versions = {id_: deliver(Version(), deliveries[id_])[0] for id_ in sorted(deliveries.keys() - known)}
    fresh = {}
    if versions:
        insert = bulk.insert_if_absent(connection, documents).returning(documents.c.number, documents.c.id)
        rows = [{"id": id_, "revision": 1, **_content(version)} for id_, version in versions.items()]
        for number, id_ in connection.execute(insert, rows):
            fresh[number] = versions[id_]
            del deliveries[id_]
    return fresh


def _update_known(
    connection: Connection, deliveries: Mapping[str, list[Document]], effects: Counter[Effect]
) -> tuple[dict[int, Version], dict[int, Version], list[int]]:
    """Returns, by number, the documents with a new revision, those with new labels, and those with the same text."""
    revised, relabelled, same = {}, {}, []
    rewritten, restamped = [], []
    known = lock_documents(connection, documents.c.id.in_(deliveries)) if deliveries else []
    stored_labels = _labels(connection, [row.number for row in known])
    for row in known:
        stored = Version(row.digest, row.modified, tuple(stored_labels[row.number]))
        version, effect = deliver(stored, deliveries[row.id])
        effects[effect] += 1
        if version.labels != stored.labels:
            relabelled[row.number] = version
        if version.digest != stored.digest:
            revised[row.number] = version
            rewritten.append({"key": row.number, "revision": row.revision + 1, **_content(version)})
            continue
        same.append(row.number)
        if version.modified != stored.modified:
            restamped.append({"key": row.number, "modified": version.modified})
    for rows in filter(None, (rewritten, restamped)):
        connection.execute(_UPDATE, rows)
    return revised, relabelled, same


def _labels(connection: Connection, numbers: Collection[int]) -> dict[int, list[str]]:
    found = defaultdict(list)
    query = select(labels.c.document, labels.c.phrase).where(labels.c.document.in_(numbers))
    for number, phrase in connection.execute(query.order_by(labels.c.document, labels.c.position)) if numbers else ():
        found[number].append(phrase)
    return found


def _content(version: Version) -> dict[str, Any]:
    assert version.source
    return {
        "digest": version.digest,
        "modified": version.modified,
        "deleted": False,
        "size": _size(version),
        "language": version.source.language,
        "title": version.source.title,
        "text": version.source.text,
    }


def _size(version: Version) -> int:
    assert version.source
    return len(version.source.title) + len(version.source.text)
