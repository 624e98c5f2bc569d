"""Transactions on the configured database, with its faults as one-line errors."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from sqlalchemy import URL, Connection, Engine, exc, func, make_url, select

from keyx.errors import Unavailable
from keyx.settings import Settings, address
from keyx.store import schema
from keyx.store.engines import READ_ONLY, STALL_SECONDS, open_engine

__all__ = ["Connection", "Database", "clock"]


class Database:
    """Connects on first use. Safe to share between threads and across a fork."""

    def __init__(self, settings: Settings) -> None:
        url = settings.database_url
        self._url = make_url(url) if url else URL.create("sqlite", database=str(settings.home / "keyx.db"))
        self._embedded = self._url.get_backend_name() == "sqlite"
        self.name = str(self._url.database) if self._embedded else address(str(url))
        self.stall_seconds = min(STALL_SECONDS, settings.lease_seconds)
        self._engine: Engine | None = None
        self._pid = os.getpid()
        self._checked = False

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction whose statements all see one snapshot."""
        self.check()
        with self.transaction(read_only=True) as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        self.check()
        with self.transaction(read_only=False) as connection:
            yield connection

    def check(self) -> None:
        """Make sure of the schema. SQLite gets it here; a shared server changes only when its operator says so."""
        if self._checked:
            return
        with self.transaction(read_only=True) as connection:
            current = schema.is_current(connection)
        if not current and not self._embedded:
            raise Unavailable(f"the database at {self.name} lacks this version's tables; run `keyx db upgrade`")
        if not current:
            self.upgrade()
        self._checked = True

    def upgrade(self) -> bool:
        with self.transaction(read_only=False) as connection:
            return schema.upgrade(connection)

    def now(self) -> datetime:
        with self.read() as connection:
            return clock(connection)

    def close(self) -> None:
        if self._engine:
            self._own_engine().dispose()

    @contextmanager
    def transaction(self, *, read_only: bool) -> Iterator[Connection]:
        """On whatever schema there is: for migrations."""
        try:
            engine = self._own_engine()
        except OSError as error:
            raise self._unavailable(error) from None
        try:
            with engine.connect() as connection:
                if read_only and self._embedded:
                    connection.execution_options(**{READ_ONLY: True})
                elif read_only:
                    connection.execution_options(isolation_level="REPEATABLE READ")
                with connection.begin():
                    yield connection
        except (exc.DBAPIError, exc.TimeoutError, sqlite3.Error, engine.dialect.loaded_dbapi.Error) as error:
            cause = getattr(error, "orig", error)
            # These two blame the values. Any other, such as a full disk or a lost grant, is worth waiting out.
            if isinstance(cause, engine.dialect.loaded_dbapi.DataError | engine.dialect.loaded_dbapi.IntegrityError):
                raise
            raise self._unavailable(cause) from None

    def _own_engine(self) -> Engine:
        if self._engine is None:
            self._engine = open_engine(self._url)
        elif self._pid != os.getpid():
            self._engine.dispose(close=False)  # Those connections are the parent's.
        self._pid = os.getpid()
        return self._engine

    def _unavailable(self, error: BaseException) -> Unavailable:
        cause = str(error).strip().partition("\n")[0].rpartition(" failed: ")[2]
        return Unavailable(f"cannot use the database at {self.name}: {' '.join(cause.split())}")


def clock(connection: Connection) -> datetime:
    """The database's time, so that machines whose clocks differ agree on when a lease ends."""
    if connection.dialect.name == "sqlite":
        return datetime.now(UTC)
    now: datetime = connection.execute(select(func.clock_timestamp())).scalar_one()
    return now
