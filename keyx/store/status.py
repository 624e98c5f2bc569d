"""How the service is doing, from one snapshot of the ledger."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from sqlalchemy import Connection, func, select

from keyx.results import State
from keyx.store.database import Database, clock
from keyx.store.runs import Run, latest
from keyx.store.tables import BULK, LIVE, documents, has_failed, job_is_leased, job_waits, jobs, refusals, results
from keyx.store.workers import Worker

_LISTED = 10


@dataclass(frozen=True, slots=True)
class QueueStatus:
    live: int
    bulk: int
    running: int
    oldest_seconds: float | None  # Of the waiting jobs. It grows without end when nobody consumes the queue.


@dataclass(frozen=True, slots=True)
class Fault:
    subject: str  # A failed document's id, or where a refused record came from.
    reason: str
    at: datetime


@dataclass(frozen=True, slots=True)
class Status:
    database: str
    documents: int
    states: dict[str, int]
    models: dict[str, int]
    queues: dict[str, QueueStatus]
    workers: list[Worker]
    unconsumed: list[str]  # The queues that need a worker and have none.
    refused: int
    latest_failures: list[Fault]
    latest_refusals: list[Fault]
    active_models: dict[str, str]  # By language
    latest_runs: list[Run]  # The last refit, and the last scheduled harvest


def read_status(
    database: Database,
    queues: Mapping[str, str],
    chores: Iterable[str],
    workers: list[Worker],
    unconsumed: list[str],
    active_models: dict[str, str],
) -> Status:
    """`queues` gives the stage that each queue's name stands for."""
    counted = select(results.c.state, results.c.model, func.count()).group_by(results.c.state, results.c.model)
    failures = select(documents.c.id, results.c.reason, results.c.changed_at).where(
        has_failed, documents.c.number == results.c.document
    )
    failures = failures.order_by(results.c.changed_at.desc()).limit(_LISTED)
    refused = select(*refusals.c["source", "reason", "refused_at"]).order_by(refusals.c.number.desc()).limit(_LISTED)
    states = dict.fromkeys(get_args(State), 0)
    models: dict[str, int] = {}
    with database.read() as connection:
        for state, model, count in connection.execute(counted):
            states[state] += count
            if model:
                models[model] = models.get(model, 0) + count
        return Status(
            database=database.name,
            documents=sum(states.values()),
            states=states,
            models=models,
            queues={name: _queue(connection, stage) for name, stage in queues.items()},
            workers=workers,
            unconsumed=unconsumed,
            refused=connection.execute(select(func.count()).select_from(refusals)).scalar_one(),
            latest_failures=[Fault(*row) for row in connection.execute(failures)],
            latest_refusals=[Fault(*row) for row in connection.execute(refused)],
            active_models=active_models,
            latest_runs=[run for kind in chores if (run := latest(connection, kind))],
        )


def failed_since(database: Database, moment: datetime) -> int:
    with database.read() as connection:
        query = select(func.count()).where(has_failed, results.c.changed_at >= moment)
        return connection.execute(query).scalar_one()


def _queue(connection: Connection, stage: str) -> QueueStatus:
    query = select(
        func.count().filter(job_waits, jobs.c.priority == LIVE),
        func.count().filter(job_waits, jobs.c.priority == BULK),
        func.count().filter(job_is_leased),
        func.min(jobs.c.queued_at).filter(job_waits),
    )
    live, bulk, running, oldest = connection.execute(query.where(jobs.c.stage == stage)).one()
    return QueueStatus(live, bulk, running, oldest and round((clock(connection) - oldest).total_seconds(), 1))
