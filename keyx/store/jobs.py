"""Putting documents in the queue, and measuring it."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from keyx.store import bulk
from keyx.store.database import Database, clock
from keyx.store.locks import lock_documents, numbers_of
from keyx.store.tables import BULK, job_waits, jobs, results

_PAGE = 1_000


@dataclass(frozen=True, slots=True)
class Backlog:
    stages: dict[str, int]  # Documents, in each stage that has any.
    chars: int
    suspects: int  # Documents that were in a batch which did not finish.

    @property
    def documents(self) -> int:
        return sum(self.stages.values())


def enqueue(connection: Connection, sizes: Mapping[int, int], stage: str, priority: int, now: datetime) -> None:
    """Give locked documents a new job. It voids any lease on the old one, and keeps that one's place if better."""
    if not sizes:
        return
    old = (
        delete(jobs)
        .where(bulk.among(jobs.c.document, sizes))
        .returning(jobs.c.document, jobs.c.priority, jobs.c.queued_at)
    )
    places = {number: (min(was, priority), since) for number, was, since in connection.execute(old)}
    rows = [(n, stage, *places.get(n, (priority, now)), size, 0, None, None, None) for n, size in sizes.items()]
    bulk.append(connection, jobs, rows)


def hasten(connection: Connection, numbers: Collection[int], priority: int) -> None:
    """A deposit does not wait behind a backfill just because the backfill holds it too."""
    if numbers and priority < BULK:
        later = update(jobs).where(bulk.among(jobs.c.document, numbers), jobs.c.priority > priority)
        connection.execute(later.values(priority=priority))


def requeue_ids(database: Database, ids: Collection[str], stage: str, priority: int) -> set[str]:
    """Queue documents again, and return the ids of those that exist."""
    with database.write() as connection:
        return _requeue(connection, numbers_of(connection, ids), stage, priority)


def requeue_all(database: Database, stage: str, *conditions: ColumnElement[bool]) -> Iterator[int]:
    """Queue as bulk work every document whose result meets the conditions.

    Works a page at a time, so that no lock is held for long, and yields the count of each.
    """
    chosen = select(results.c.document).where(*conditions).order_by(results.c.document).limit(_PAGE)
    last = 0
    while True:
        with database.write() as connection:
            numbers = connection.scalars(chosen.where(results.c.document > last)).all()
            if not numbers:
                return
            count = requeue_numbers(connection, numbers, stage)
        last = numbers[-1]
        yield count


def requeue_numbers(connection: Connection, numbers: Collection[int], stage: str) -> int:
    return len(_requeue(connection, numbers, stage, BULK))


def backlog(database: Database, until: datetime, priority: int) -> Backlog:
    """The unfinished work that was queued by a given time, at this priority or a better one."""
    suspects = func.count().filter(jobs.c.attempts > 0)
    query = select(jobs.c.stage, func.count(), func.sum(jobs.c.size), suspects).group_by(jobs.c.stage)
    with database.read() as connection:
        rows = connection.execute(query.where(jobs.c.queued_at <= until, jobs.c.priority <= priority)).all()
    return Backlog({row[0]: row[1] for row in rows}, sum(row[2] for row in rows), sum(row[3] for row in rows))


def occupied_stages(database: Database) -> set[str]:
    with database.read() as connection:
        return set(connection.scalars(select(jobs.c.stage).distinct()))


def any_waiting(database: Database, stage: str) -> bool:
    with database.read() as connection:
        return connection.scalar(select(jobs.c.document).where(jobs.c.stage == stage, job_waits).limit(1)) is not None


def _requeue(connection: Connection, numbers: Collection[int], stage: str, priority: int) -> set[str]:
    rows = [row for row in lock_documents(connection, numbers) if not row.deleted]
    sizes = {row.number: row.size for row in rows}
    now = clock(connection)
    # The keyphrases stay, and are readable until new ones replace them.
    queued = update(results).values(state="queued", reason=None, changed_at=now)
    connection.execute(queued.where(bulk.among(results.c.document, sizes)))
    enqueue(connection, sizes, stage, priority, now)
    return {row.id for row in rows}
