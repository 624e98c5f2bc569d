"""Signs that nobody is doing the work. Each reads a few rows, however long the queues are."""

from datetime import datetime

from sqlalchemy import select

from keyx.store.database import Database, clock
from keyx.store.jobs import any_waiting
from keyx.store.tables import job_is_leased, jobs, run_is_open, runs, schedules


def is_stage_unattended(database: Database, stage: str) -> bool:
    """Whether jobs wait, or have outlived their lease, while no worker holds a batch."""
    query = select(jobs.c.leased_until).where(job_is_leased, jobs.c.stage == stage)
    with database.read() as connection:
        now, ends = clock(connection), connection.scalars(query).all()
    return max(ends) < now if ends else any_waiting(database, stage)


def is_chore_unattended(database: Database, kind: str) -> bool:
    with database.read() as connection:
        run = connection.execute(select(runs.c.leased_until).where(runs.c.kind == kind, run_is_open)).first()
        return run is not None and (run.leased_until is None or run.leased_until < clock(connection))


def last_fired(database: Database) -> dict[str, datetime]:
    """By chore. One that no beat has looked at yet is missing."""
    with database.read() as connection:
        return {row.kind: row.fired_at for row in connection.execute(select(schedules))}
