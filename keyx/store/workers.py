"""The worker processes that have reported lately."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, delete, insert, or_, select, tuple_

from keyx.store.database import Database, clock
from keyx.store.tables import job_is_leased, jobs, workers

SILENT_SECONDS = 20  # After this long without a report, a worker that holds no lease counts as dead.


@dataclass(frozen=True, slots=True)
class Worker:
    """One process in one role."""

    role: str
    device: str  # Where it really runs, whatever was asked: "cpu" or "cuda".
    host: str
    pid: int
    queues: list[str]


def report(database: Database, holder: str, worker: Worker) -> None:
    """Renew this worker's row, and remove those of the dead."""
    with database.write() as connection:
        now = clock(connection)
        connection.execute(delete(workers).where(workers.c.holder == holder, workers.c.role == worker.role))
        connection.execute(insert(workers).values(holder=holder, seen_at=now, **asdict(worker)))
        # Skipping locked rows keeps two reports from waiting for each other.
        dead = select(*workers.primary_key).where(~_is_alive(now)).with_for_update(skip_locked=True)
        connection.execute(delete(workers).where(tuple_(*workers.primary_key).in_(dead)))


def live(database: Database, is_gone: Callable[[str], bool]) -> list[Worker]:
    query = select(workers.c.holder, *(workers.c[field.name] for field in fields(Worker)))
    with database.read() as connection:
        query = query.where(_is_alive(clock(connection))).order_by(*workers.c["role", "device", "host", "pid"])
        return [Worker(*row) for holder, *row in connection.execute(query) if not is_gone(holder)]


def _is_alive(now: datetime) -> ColumnElement[bool]:
    # Native code can keep a busy process's reporting thread from running, but not past its lease.
    busy = select(jobs.c.holder).where(job_is_leased, jobs.c.leased_until > now, jobs.c.holder.is_not(None))
    return or_(workers.c.seen_at > now - timedelta(seconds=SILENT_SECONDS), workers.c.holder.in_(busy))
