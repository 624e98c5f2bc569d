"""The lock that every writer takes first, and the one on the rules for results."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Row, func, select

from keyx.store import bulk
from keyx.store.tables import documents

_RULES = int.from_bytes(b"keyxrule")


def numbers_of(connection: Connection, ids: Collection[str]) -> Sequence[int]:
    """A query of its own: one that also ordered by number would walk the whole table to spare itself a sort."""
    return connection.scalars(select(documents.c.number).where(documents.c.id.in_(ids))).all()


def lock_documents(connection: Connection, numbers: Collection[int], *, wait: bool = True) -> Sequence[Row[Any]]:
    """Lock documents in one order for all, and return their rows without the text."""
    columns = (column for column in documents.columns if column.name not in ("title_words", "title", "text"))
    query = select(*columns).where(bulk.among(documents.c.number, numbers)).order_by(documents.c.number)
    return connection.execute(query.with_for_update(key_share=True, skip_locked=not wait)).all()


def lock_rules(connection: Connection, *, to_change: bool = False) -> None:
    """Keep the block list and the active models as they are, or wait until no result rests on the old ones.

    A pass that starts after a change therefore misses no result. Take it after any document's lock.
    """
    if connection.dialect.name == "postgresql":
        connection.execute(
            select((func.pg_advisory_xact_lock if to_change else func.pg_advisory_xact_lock_shared)(_RULES))
        )
