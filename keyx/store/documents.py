"""Storing and deleting documents."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, select, update

from keyx.documents import Deletion, Document
from keyx.store import bulk, terms
from keyx.store.database import Database, clock
from keyx.store.deliveries import Effect, Version, deliver
from keyx.store.jobs import enqueue, hasten
from keyx.store.keyphrases import write_lists
from keyx.store.labels import supplied
from keyx.store.locks import lock_documents, numbers_of
from keyx.store.tables import decisions, documents, jobs, labels, results
from keyx.text.keys import plain_words

Deliveries = dict[str, list[Document | Deletion]]

_UPDATE = update(documents).where(documents.c.number == bindparam("key"))
_GONE = Document("")


def save(database: Database, batch: Sequence[Document | Deletion], stage: str, priority: int) -> Counter[Effect]:
    """Store documents, each with a job if it needs one, in one transaction. A deletion keeps only the id and time."""
    deliveries: Deliveries = defaultdict(list)
    for item in batch:
        deliveries[item.id].append(item)
    effects: Counter[Effect] = Counter({"repeated": len(batch) - len(deliveries)})
    with database.write() as connection:
        now = clock(connection)
        # New rows go in before any lock is taken; the other way round, two batches could wait for each other.
        fresh = _insert_unknown(connection, deliveries, effects, now)
        revised, relabelled, same = _update_known(connection, deliveries, effects, now)
        bulk.remove(connection, [n for n, version in revised.items() if not version.source], jobs, decisions)
        bulk.remove(connection, relabelled, labels)
        rows = [(n, *label) for n, version in (fresh | relabelled).items() for label in enumerate(version.labels)]
        bulk.append(connection, labels, rows)
        # An old result's offsets would point into text that is gone. Curators' phrases stay.
        bulk.remove(connection, revised, results)
        write_lists(connection, {n: ((v.source or _GONE).language, (), False) for n, v in revised.items()}, now)
        sizes = {number: version.source.size for number, version in (fresh | revised).items() if version.source}
        bulk.append(connection, results, [(n, "queued", None, None, None, [], now, None, None) for n in sizes])
        enqueue(connection, sizes, stage, priority, now)
        hasten(connection, same, priority)
    return +effects


def ever_stored(database: Database, ids: Collection[str]) -> set[str]:
    with database.read() as connection:
        return _known(connection, ids)


def _known(connection: Connection, ids: Collection[str]) -> set[str]:
    return set(connection.scalars(select(documents.c.id).where(documents.c.id.in_(ids))))


def _insert_unknown(
    connection: Connection, deliveries: Deliveries, effects: Counter[Effect], now: datetime
) -> dict[int, Version]:
    """Insert the ids not seen before and take them out of `deliveries`. One that another writer wins stays in."""
    # Sorted, since an insert waits for an uncommitted one of the same id.
    unknown = sorted(deliveries.keys() - _known(connection, deliveries))
    delivered = {id_: deliver(Version(), deliveries[id_], now) for id_ in unknown}
    fresh = {}
    if delivered:
        insert = bulk.insert_if_absent(connection, documents).returning(documents.c.number, documents.c.id)
        rows = [{"id": id_, "revision": 1, **_content(version)} for id_, (version, _) in delivered.items()]
        for number, id_ in connection.execute(insert, rows):
            fresh[number], effect = delivered[id_]
            effects[effect] += 1
            del deliveries[id_]
    return fresh


def _update_known(
    connection: Connection, deliveries: Mapping[str, list[Document | Deletion]], effects: Counter[Effect], now: datetime
) -> tuple[dict[int, Version], dict[int, Version], list[int]]:
    """Returns, by number, the documents with a new revision, those with new labels, and those with the same text."""
    revised, relabelled, same = {}, {}, []
    rewritten, restamped = [], []
    known = lock_documents(connection, numbers_of(connection, deliveries)) if deliveries else []
    stored_labels = supplied(connection, [row.number for row in known])
    for row in known:
        stored = Version(row.digest, row.modified, tuple(stored_labels[row.number]))
        version, effect = deliver(stored, deliveries[row.id], now)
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


def _content(version: Version) -> dict[str, Any]:
    document = version.source or _GONE
    return {
        "digest": version.digest,
        "modified": version.modified,
        "deleted": document is _GONE,
        "size": document.size,
        "language": document.language,
        "note": document.note,
        "title_words": terms.cell(plain_words(document.title)),
        "title": document.title,
        "text": document.text,
    }
