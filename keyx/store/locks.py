"""The lock that every writer takes first."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select

from keyx.store.tables import documents


def lock_documents(connection: Connection, which: ColumnElement[bool], *, wait: bool = True) -> Sequence[Row[Any]]:
    """Lock documents in one order for all, and return their rows without the text."""
    columns = (column for column in documents.columns if column.name not in ("title", "text"))
    query = select(*columns).where(which).order_by(documents.c.number)
    return connection.execute(query.with_for_update(key_share=True, skip_locked=not wait)).all()
