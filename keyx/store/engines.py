"""Connections to each dialect, set up so that both give the same guarantees."""

import json
import sqlite3
import time
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event

READ_ONLY = "keyx_read_only"
STALL_SECONDS = 30  # The longest that a process which froze or vanished may keep its locks.
_BUSY_SECONDS = 60

# Unescaped, so that a PostgreSQL database in SQL_ASCII takes it too.
to_json = partial(json.dumps, ensure_ascii=False)

_LIBPQ_DEFAULTS = {
    "application_name": "keyx",
    "connect_timeout": "4",
    # Without these, a server that vanishes is noticed after hours.
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "4",
    "tcp_user_timeout": "30000",
}
_SESSION = {
    "timezone": "UTC",
    "idle_in_transaction_session_timeout": f"{STALL_SECONDS}s",
    # A backfill outruns the planner's statistics, and each claim would then read and sort the whole queue.
    "enable_seqscan": "off",
    "enable_sort": "off",
    "jit": "off",  # Those two work by inflating costs, which would set it off.
}


def open_engine(url: URL) -> Engine:
    return _sqlite(url) if url.get_backend_name() == "sqlite" else _postgresql(url)


def _postgresql(url: URL) -> Engine:
    engine = create_engine(
        url.set(query={**_LIBPQ_DEFAULTS, **url.query}),
        client_encoding="utf8",
        isolation_level="READ COMMITTED",
        executemany_mode="values_plus_batch",
        pool_pre_ping=True,
        hide_parameters=True,
        json_serializer=to_json,
    )

    @event.listens_for(engine, "connect")
    def prepare(connection: Any, _: object) -> None:
        with connection, connection.cursor() as cursor:
            cursor.execute("; ".join(f"SET {name} = '{value}'" for name, value in _SESSION.items()))

    return engine


def _sqlite(url: URL) -> Engine:
    Path(url.database or "").parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    engine = create_engine(
        url,
        connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
        hide_parameters=True,
        json_serializer=to_json,
    )

    @event.listens_for(engine, "connect")
    def prepare(connection: sqlite3.Connection, _: object) -> None:
        _use_write_ahead_log(connection)
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA secure_delete = ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A writer takes the one lock at once. That stands in for row locks, and unlike a late upgrade it can wait.
        read_only = connection.get_execution_options().get(READ_ONLY)
        connection.exec_driver_sql("BEGIN" if read_only else "BEGIN IMMEDIATE")

    return engine


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    # Two processes that switch a new file at once get SQLITE_BUSY without the usual wait.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
