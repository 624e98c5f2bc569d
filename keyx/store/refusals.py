"""A record of what intake refused, since a Celery producer gets no answer."""

from collections.abc import Mapping

from sqlalchemy import delete, func, select

from keyx.documents import storable
from keyx.store import bulk
from keyx.store.database import Database, clock
from keyx.store.tables import refusals

KEPT = 10_000
_MAX_CHARS = 500  # At four bytes each, this still fits an index entry.


def record(database: Database, reasons: Mapping[str, str]) -> None:
    """Keep a reason for each source, once however often its message is delivered."""
    if not reasons:
        return
    with database.write() as connection:
        now = clock(connection)
        rows = [
            {"source": storable(source[:_MAX_CHARS]), "reason": storable(reason[:_MAX_CHARS]), "refused_at": now}
            for source, reason in list(reasons.items())[-KEPT:]
        ]
        connection.execute(bulk.insert_if_absent(connection, refusals), rows)
        newest = select(func.max(refusals.c.number)).scalar_subquery()
        connection.execute(delete(refusals).where(refusals.c.number <= newest - KEPT))
