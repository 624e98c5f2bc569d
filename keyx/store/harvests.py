"""The repositories that are harvested, and how far each has got."""

import uuid
from dataclasses import asdict, dataclass, field, replace

from sqlalchemy import Connection, delete, select, update

from keyx.store import bulk
from keyx.store.database import Database, clock
from keyx.store.tables import harvests


@dataclass(frozen=True, slots=True)
class Harvest:
    """Times are in ISO 8601, by the repository's clock."""

    source: str  # The key. It holds no password, and is safe to print.
    url: str = field(repr=False)
    set: str | None = None
    prefix: str = "oai_dc"
    since: str | None = None  # Whatever changed before this is stored. None: nothing is known to be.
    token: str | None = None  # Of the next page of the list that starts at `since`.
    began: str | None = None  # When that list's first page was made.
    finished: str | None = None  # When the last complete list's was.
    failure: str | None = None
    revision: str | None = None  # None: not remembered yet.


def read_all(database: Database) -> list[Harvest]:
    with database.read() as connection:
        return [Harvest(**state) for state in connection.scalars(select(harvests.c.state).order_by(harvests.c.source))]


def advance(database: Database, harvest: Harvest) -> Harvest | None:
    """Save progress, unless another run has saved some since this one last did, or the source was forgotten."""
    saved = replace(harvest, failure=None, revision=uuid.uuid4().hex)
    with database.write() as connection:
        if harvest.revision is None:
            row = {"source": saved.source, "state": asdict(saved), "changed_at": clock(connection)}
            insert = bulk.insert_if_absent(connection, harvests).values(row).returning(harvests.c.source)
            return saved if connection.scalar(insert) else None
        if not _locked(connection, harvest):
            return None
        _write(connection, saved)
    return saved


def note_failure(database: Database, harvest: Harvest, cause: str) -> None:
    with database.write() as connection:
        if stored := _locked(connection, harvest):
            _write(connection, replace(stored, failure=cause))


def forget(database: Database, source: str) -> bool:
    with database.write() as connection:
        return bool(connection.execute(delete(harvests).where(harvests.c.source == source)).rowcount)


def _locked(connection: Connection, harvest: Harvest) -> Harvest | None:
    """What is stored, if it is still the revision that `harvest` started from."""
    state = connection.scalar(select(harvests.c.state).where(harvests.c.source == harvest.source).with_for_update())
    return Harvest(**state) if state and state["revision"] == harvest.revision else None


def _write(connection: Connection, harvest: Harvest) -> None:
    row = update(harvests).where(harvests.c.source == harvest.source)
    connection.execute(row.values(state=asdict(harvest), changed_at=clock(connection)))
