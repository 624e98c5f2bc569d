"""Passes over the documents that a new block or a new model concerns.

A pass is recorded with the change that calls for it, and goes on a page at a time. Whoever made the change runs it,
and workers finish it if that process dies.
"""

from typing import Any, Literal

from sqlalchemy import Connection, Row, and_, delete, insert, select, update

from keyx.bundles import NEUTRAL
from keyx.store import terms
from keyx.store.database import Database
from keyx.store.jobs import requeue_numbers
from keyx.store.keyphrases import rearrange
from keyx.store.locks import lock_documents
from keyx.store.results import is_finished
from keyx.store.tables import findings, passes, results

Kind = Literal["block", "model"]  # The subject is a phrase, or a language.

_PAGE = 500


def begin(connection: Connection, kind: Kind, subject: str, model: str | None = None) -> None:
    connection.execute(insert(passes), {"kind": kind, "subject": subject, "model": model, "reached": 0})


def advance(database: Database, stage: str, kind: Kind | None = None, *, wait: bool = False) -> bool:
    """Do a page of the oldest pass, if there is one. `stage` is where stale documents are queued."""
    oldest = select(passes).where(*([passes.c.kind == kind] if kind else [])).order_by(passes.c.number).limit(1)
    with database.read() as connection:
        if not connection.execute(oldest).first():
            return False
    with database.write() as connection:
        if not (row := connection.execute(oldest.with_for_update(skip_locked=not wait)).first()):
            return wait
        this = passes.c.number == row.number
        if numbers := [] if _is_superseded(connection, row) else _page(connection, row):
            if row.kind == "block":
                lock_documents(connection, numbers)
                rearrange(connection, numbers)
            else:
                requeue_numbers(connection, numbers, stage)
            connection.execute(update(passes).where(this).values(reached=numbers[-1]))
        if len(numbers) < _PAGE:
            connection.execute(delete(passes).where(this))
    return True


def finish(database: Database, stage: str, kind: Kind | None = None) -> None:
    while advance(database, stage, kind, wait=True):
        pass


def _is_superseded(connection: Connection, row: Row[Any]) -> bool:
    later = and_(passes.c.kind == row.kind, passes.c.subject == row.subject, passes.c.number > row.number)
    return connection.scalar(select(passes.c.number).where(later).limit(1)) is not None


def _page(connection: Connection, row: Row[Any]) -> list[int]:
    if row.kind == "block":
        table, concerned = findings, terms.has_any(connection, findings.c.phrase_keys, terms.possible_keys(row.subject))
    else:
        offered = results.c.offered_model
        served = offered.startswith(f"{NEUTRAL}-") if row.subject == NEUTRAL else results.c.language == row.subject
        table, concerned = results, and_(served, offered != row.model, is_finished)
    query = select(table.c.document).where(concerned, table.c.document > row.reached)
    return list(connection.scalars(query.order_by(table.c.document).limit(_PAGE)))
