"""Which version of the schema a database has, and bringing it up to this one."""

import threading
from typing import TYPE_CHECKING

from sqlalchemy import Connection, column, inspect, select, table

from keyx.errors import Unavailable

if TYPE_CHECKING:
    from alembic.config import Config

# The newest migration. Written out so that an ordinary start need not import Alembic; a test keeps it true.
VERSION = "0001"
VERSION_TABLE = "keyx_version"
_MIGRATION_LOCK = int.from_bytes(b"keyx")
_alembic_in_use = threading.Lock()  # Alembic keeps the running migration in module globals.


def is_current(connection: Connection) -> bool:
    if not inspect(connection).has_table(VERSION_TABLE):
        return False
    found: str | None = connection.scalar(select(column("version_num")).select_from(table(VERSION_TABLE)))
    if found is not None and found > VERSION:
        raise Unavailable(f"the database has schema {found}, newer than this keyx's {VERSION}; upgrade keyx")
    return found == VERSION


def upgrade(connection: Connection) -> bool:
    """Run the missing migrations in the caller's transaction, and say whether there were any."""
    from alembic import command

    if connection.dialect.name == "postgresql":
        encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding not in ("UTF8", "SQL_ASCII"):
            raise Unavailable(f"the database's encoding is {encoding}; keyx needs one created with ENCODING 'UTF8'")
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
        # A migration that queues for a busy table would hold up every query behind it.
        connection.exec_driver_sql("SET LOCAL lock_timeout = '10s'")
    if is_current(connection):
        return False
    with _alembic_in_use:
        command.upgrade(alembic_config(connection), "head")
    return True


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "keyx:migrations")
    return config
