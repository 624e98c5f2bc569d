"""Alembic's entry point: on the connection that keyx passes, or on the configured database for `alembic revision`."""

from alembic import context
from sqlalchemy import Connection

from keyx.settings import load_settings
from keyx.store.database import Database
from keyx.store.schema import VERSION_TABLE
from keyx.store.tables import metadata


def migrate(connection: Connection) -> None:
    context.configure(
        connection=connection,
        target_metadata=metadata,
        version_table=VERSION_TABLE,
        transactional_ddl=True,
        render_as_batch=True,  # SQLite alters a table by copying it.
    )
    context.run_migrations()


if given := context.config.attributes.get("connection"):
    migrate(given)
else:
    with Database(load_settings()).transaction(read_only=False) as opened:
        migrate(opened)
