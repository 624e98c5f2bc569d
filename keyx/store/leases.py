"""A job runs at least once and its result is committed once: only by the holder of its current token."""

import logging
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, Row, func, select, update

from keyx.documents import Document
from keyx.logs import log_document
from keyx.results import Mode, Result
from keyx.store import bulk
from keyx.store.activations import generation
from keyx.store.database import Database, clock
from keyx.store.labels import texts
from keyx.store.locks import lock_documents, lock_rules
from keyx.store.results import write_failure, write_results
from keyx.store.tables import batches, documents, job_is_leased, job_order, job_waits, jobs

MAX_ATTEMPTS = 3

_FREE = update(jobs).values(token=None, holder=None, leased_until=None)

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Lease:
    stage: str
    seconds: float
    holder: str | None = None  # Names the process, so that its death can be seen before the time is up.
    chars: float = math.inf  # How much text `seconds` is for.
    generation: int = 0  # Of the active models, when the holder loaded them.
    token: str = field(default_factory=lambda: uuid4().hex)

    def seconds_for(self, batch: Mapping[int, Document]) -> float:
        return self.seconds * max(1, sum(len(document.text) for document in batch.values()) / self.chars)


def claim(database: Database, lease: Lease, max_documents: int, max_chars: int) -> tuple[dict[int, Document], bool]:
    """Lease the next batch. Returns its documents by number, and whether more may be waiting."""
    head = select(jobs.c.document, jobs.c.priority, jobs.c.size, jobs.c.attempts)
    head = head.where(jobs.c.stage == lease.stage, job_waits).order_by(*job_order).limit(max_documents)
    with database.write() as connection:
        # Not a subquery of the update, where the planner may run it twice and pass the limit.
        waiting = connection.execute(head.with_for_update(skip_locked=True)).all()
        if not waiting:
            return {}, False
        numbers = _batch(waiting, max_chars)
        batch = texts(connection, numbers)
        until = clock(connection) + timedelta(seconds=lease.seconds_for(batch))
        # The attempt counts from now: a document that kills its process reaches no `except`.
        taken = update(jobs).values(
            token=lease.token, holder=lease.holder, leased_until=until, attempts=jobs.c.attempts + 1
        )
        connection.execute(taken.where(bulk.among(jobs.c.document, numbers)))
    return batch, len(waiting) > len(numbers) or len(waiting) == max_documents


def commit(
    database: Database,
    lease: Lease,
    found: Mapping[int, Result],
    mode: Mode,
    models: Mapping[str, str],
    next_stage: str | None,
) -> int:
    """Store the results whose jobs are still this lease's. A `scored` one moves on to the next stage."""
    with database.write() as connection:
        held = {number: found[number] for number in _held(connection, lease.token) if number in found}
        lock_rules(connection)
        # The pass that follows a change of model takes only finished documents, and would miss these.
        if not held or generation(connection) != lease.generation:
            _hand_back(connection, held)
            return 0
        now = clock(connection)
        _record_batch(connection, lease, now)
        write_results(connection, held, mode, models, now)
        onward = {number for number, result in held.items() if result.state == "scored"}
        if onward:
            connection.execute(_FREE.values(stage=next_stage, attempts=0).where(bulk.among(jobs.c.document, onward)))
        bulk.remove(connection, held.keys() - onward, jobs)
    return len(held)


def release(database: Database, lease: Lease) -> None:
    """Hand a batch back with its attempt uncounted: what stopped it was no document's fault."""
    with database.write() as connection:
        _hand_back(connection, _held(connection, lease.token))


def abandon(database: Database, lease: Lease, reason: str) -> None:
    """Hand a batch back with its attempt counted."""
    with database.write() as connection:
        _retry_or_fail(connection, _held(connection, lease.token), reason)


def sweep(database: Database, is_gone: Callable[[str], bool]) -> int:
    """Abandon the leases that ran out or whose holder died. Any number of sweepers may run at once."""
    leased = select(jobs.c.token, func.min(jobs.c.holder), func.min(jobs.c.leased_until))
    with database.read() as connection:
        now = clock(connection)
        leases = connection.execute(leased.where(job_is_leased).group_by(jobs.c.token)).all()
    count = 0
    for token, holder, until in leases:
        if until < now or (holder and is_gone(holder)):
            with database.write() as connection:
                # Waiting for a frozen process's locks would stop this worker too.
                held = _held(connection, token, wait=False)
                _retry_or_fail(connection, held, "its worker died or stopped answering")
            count += len(held)
    return count


def _batch(waiting: Sequence[Row[Any, Any, Any, Any]], max_chars: int) -> list[int]:
    first = waiting[0]
    numbers, chars = [first.document], first.size
    # A second attempt runs alone, so that one bad document cannot take others with it again.
    for job in () if first.attempts else waiting[1:]:
        chars += job.size
        if job.attempts or job.priority != first.priority or chars > max_chars:
            break
        numbers.append(job.document)
    return numbers


def _held(connection: Connection, token: str, *, wait: bool = True) -> Collection[int]:
    """Lock and list the documents whose jobs carry this token. A new revision or a deletion has taken it away."""
    mine = select(jobs.c.document).where(jobs.c.token == token)
    locked = lock_documents(connection, connection.scalars(mine).all(), wait=wait)
    return {row.number for row in locked}.intersection(connection.scalars(mine))


def _hand_back(connection: Connection, numbers: Collection[int]) -> None:
    connection.execute(_FREE.values(attempts=jobs.c.attempts - 1).where(bulk.among(jobs.c.document, numbers)))


def _record_batch(connection: Connection, lease: Lease, now: datetime) -> None:
    about = select(func.min(jobs.c.priority), func.count(), func.min(jobs.c.queued_at))
    priority, count, oldest = connection.execute(about.where(jobs.c.token == lease.token)).one()
    bulk.append(connection, batches, [(now, lease.stage, priority, count, (now - oldest).total_seconds())])


def _retry_or_fail(connection: Connection, numbers: Collection[int], reason: str) -> None:
    these = bulk.among(jobs.c.document, numbers)
    spent = connection.scalars(select(jobs.c.document).where(these, jobs.c.attempts >= MAX_ATTEMPTS)).all()
    write_failure(connection, spent, f"{reason} ({MAX_ATTEMPTS} attempts)")
    for identifier in connection.scalars(select(documents.c.id).where(bulk.among(documents.c.number, spent))):
        log_document(log, logging.ERROR, identifier, f"failed after {MAX_ATTEMPTS} attempts")
    bulk.remove(connection, spent, jobs)
    connection.execute(_FREE.where(these))
