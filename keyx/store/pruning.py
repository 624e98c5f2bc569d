"""Forgetting work that is long done. A document's job goes as soon as its result is in."""

from datetime import timedelta

from sqlalchemy import delete

from keyx.store.database import Database, clock
from keyx.store.tables import batches, runs

_BATCHES_KEPT = timedelta(hours=1)
_RUNS_KEPT = timedelta(days=90)


def prune(database: Database) -> None:
    with database.write() as connection:
        now = clock(connection)
        connection.execute(delete(batches).where(batches.c.at < now - _BATCHES_KEPT))
        connection.execute(delete(runs).where(runs.c.finished_at < now - _RUNS_KEPT))
