"""Long jobs, such as a refit. However often one is asked for, a kind has one run open, and a run one holder."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, select, update

from keyx.documents import storable
from keyx.store import bulk
from keyx.store.database import Database, clock
from keyx.store.leases import MAX_ATTEMPTS, Lease
from keyx.store.tables import run_is_open, runs, schedules

_MAX_LINES = 1_000
_MAX_LINE_CHARS = 500
_FREE = {"token": None, "holder": None, "leased_until": None}


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a refit did for one language."""

    language: str | None
    verdict: Literal["promoted", "rejected", "skipped"]
    model: str | None
    reason: str

    def __str__(self) -> str:
        what = f"{self.verdict} {self.model}" if self.model else "no refit"
        return ": ".join(filter(None, (self.language, what, self.reason)))


@dataclass(frozen=True, slots=True)
class Run:
    number: int
    kind: str
    state: Literal["queued", "running", "done", "failed"]
    options: dict[str, Any]
    queued_at: datetime
    finished_at: datetime | None
    failure: str | None
    progress: list[str]
    outcomes: list[Outcome]


class Superseded(Exception):
    """The run is another holder's now."""


def request(database: Database, kind: str, options: Mapping[str, Any]) -> Run:
    """Queue a run, or return the one that is open. Until that starts, it takes any options that are given."""
    with database.write() as connection:
        return _request(connection, kind, options)


def request_if_due(database: Database, kind: str, is_due: Callable[[datetime], bool]) -> bool:
    """`is_due` is told when the schedule last fired. So two beats fire once, and one that was down catches up."""
    mine = schedules.c.kind == kind
    with database.write() as connection:
        connection.execute(bulk.insert_if_absent(connection, schedules), {"kind": kind, "fired_at": datetime.now(UTC)})
        if fires := is_due(connection.execute(select(schedules.c.fired_at).where(mine).with_for_update()).scalar_one()):
            # By the clock that `is_due` read, and after it did: an earlier time could leave the slot due again.
            connection.execute(update(schedules).where(mine).values(fired_at=datetime.now(UTC)))
            _request(connection, kind, {})
    return fires


def claim(database: Database, lease: Lease, is_gone: Callable[[str], bool]) -> bool:
    """Take the open run of the kind `lease.stage`, if it waits or its holder is dead."""
    query = select(runs).where(runs.c.kind == lease.stage, run_is_open)
    with database.read() as connection:
        if not connection.execute(query).first():
            return False
    with database.write() as connection:
        row, now = connection.execute(query.with_for_update(skip_locked=True)).first(), clock(connection)
        if not row or (row.token and row.leased_until > now and not is_gone(row.holder)):
            return False
        this = update(runs).where(runs.c.number == row.number)
        if row.attempts >= MAX_ATTEMPTS:
            failure = f"its process died or stopped answering ({MAX_ATTEMPTS} attempts)"
            connection.execute(this.values(finished_at=now, failure=failure, **_FREE))
            return False
        until = now + timedelta(seconds=lease.seconds)
        connection.execute(
            this.values(token=lease.token, holder=lease.holder, leased_until=until, attempts=row.attempts + 1)
        )
    return True


def renew(database: Database, lease: Lease) -> bool:
    with database.write() as connection:
        until = clock(connection) + timedelta(seconds=lease.seconds)
        return bool(
            connection.execute(update(runs).where(runs.c.token == lease.token).values(leased_until=until)).rowcount
        )


def release(database: Database, lease: Lease, *, is_charged: bool) -> None:
    with database.write() as connection:
        attempts = runs.c.attempts - int(not is_charged)
        connection.execute(update(runs).where(runs.c.token == lease.token).values(attempts=attempts, **_FREE))


def held(connection: Connection, token: str) -> Run:
    """Lock the run, so that what the transaction writes counts only while the token stands."""
    if not (row := connection.execute(select(runs).where(runs.c.token == token).with_for_update()).first()):
        raise Superseded
    return _run(row)


def report(connection: Connection, token: str, line: str, outcome: Outcome | None = None) -> None:
    run = held(connection, token)
    if outcome in run.outcomes:
        return  # An earlier try was committed, though its answer was lost.
    lines = [*run.progress[: _MAX_LINES - 1], storable(line[:_MAX_LINE_CHARS])]
    outcomes = [asdict(item) for item in (*run.outcomes, outcome) if item]
    connection.execute(update(runs).where(runs.c.number == run.number).values(progress=lines, outcomes=outcomes))


def finish(database: Database, token: str, failure: str | None) -> None:
    with database.write() as connection:
        ending = {"finished_at": clock(connection), "failure": failure and storable(failure[:_MAX_LINE_CHARS])}
        connection.execute(update(runs).where(runs.c.token == token).values(**ending, **_FREE))


def read(database: Database, number: int) -> Run | None:
    with database.read() as connection:
        return _last(connection, runs.c.number == number)


def latest(connection: Connection, kind: str) -> Run | None:
    return _last(connection, runs.c.kind == kind)


def _request(connection: Connection, kind: str, options: Mapping[str, Any]) -> Run:
    row = {"kind": kind, "options": {}, "queued_at": clock(connection), "attempts": 0, "progress": [], "outcomes": []}
    connection.execute(bulk.insert_if_absent(connection, runs), row)
    if options:
        waiting = update(runs).where(runs.c.kind == kind, run_is_open, runs.c.token.is_(None))
        connection.execute(waiting.values(options=dict(options)))
    run = latest(connection, kind)
    assert run
    return run


def _last(connection: Connection, which: ColumnElement[bool]) -> Run | None:
    row = connection.execute(select(runs).where(which).order_by(runs.c.number.desc()).limit(1)).first()
    return _run(row) if row else None


def _run(row: Row[Any]) -> Run:
    state: Literal["queued", "running", "done", "failed"]
    state = ("failed" if row.failure else "done") if row.finished_at else "running" if row.token else "queued"
    outcomes = [Outcome(**outcome) for outcome in row.outcomes]
    return Run(
        row.number, row.kind, state, row.options, row.queued_at, row.finished_at, row.failure, row.progress, outcomes
    )
