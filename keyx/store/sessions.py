"""Freeing the locks of a process that froze, or whose machine vanished, in the middle of a transaction.

PostgreSQL's own timeouts end an idle transaction, but not a COPY that waits for its rows, nor a query whose rows are
not read. Those would keep their documents locked, and with them every change of a model or of the block list.
"""

from sqlalchemy import text

from keyx.store.database import Database

# Only keyx's own sessions on this database, and only those that have written or locked something.
_END_STALLED = text("""
    SELECT count(*) FILTER (WHERE pg_terminate_backend(pid)) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = session_user
      AND application_name = current_setting('application_name')
      AND backend_xid IS NOT NULL AND wait_event IN ('ClientRead', 'ClientWrite')
      AND state_change < clock_timestamp() - make_interval(secs => :seconds)
""")


def end_stalled(database: Database) -> int:
    """Roll such transactions back, and count them."""
    with database.read() as connection:
        if connection.dialect.name != "postgresql":
            return 0
        count: int = connection.execute(_END_STALLED, {"seconds": database.stall_seconds}).scalar_one()
    return count
