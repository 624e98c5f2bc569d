"""The feed of changed results.

Writers commit in no fixed order, so a number that a writer took could appear behind a reader's cursor. Here readers
number the changes instead, one reader at a time, and only those that are committed.
"""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, bindparam, select, update

from keyx.store import bulk
from keyx.store.database import Database
from keyx.store.tables import changes, feed

_NUMBER = update(changes).where(changes.c.document == bindparam("key"))


def note_changes(connection: Connection, numbers: Collection[int], now: datetime) -> None:
    """Of locked documents."""
    bulk.remove(connection, numbers, changes)
    bulk.append(connection, changes, [(number, None, now) for number in numbers])


def number_changes(database: Database, limit: int) -> tuple[int, bool]:
    """Give some new changes their positions. Returns the last position there is, and whether more may lack one."""
    fresh = select(changes.c.document).where(changes.c.position.is_(None)).limit(limit)
    with database.write() as connection:
        length: int = connection.execute(select(feed.c.length).with_for_update()).scalar_one()
        if numbers := connection.scalars(fresh.with_for_update(skip_locked=True)).all():
            connection.execute(_NUMBER, [{"key": n, "position": p} for p, n in enumerate(numbers, length + 1)])
            connection.execute(update(feed).values(length=length + len(numbers)))
    return length + len(numbers), len(numbers) == limit
