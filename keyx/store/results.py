"""Writing and reading results."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, case, or_, select, update

from keyx.bundles import NEUTRAL
from keyx.documents import storable
from keyx.errors import InvalidOption
from keyx.results import Mode, Result
from keyx.store import bulk, keyphrases
from keyx.store.changes import note_changes, number_changes
from keyx.store.database import Database, clock
from keyx.store.tables import changes, documents, results

STORED_KEYPHRASES = 15
_PAGE = 500

is_finished = results.c.state.in_(("done", "skipped"))
_RESULTS = select(documents.c.id, results).join_from(results, documents, documents.c.number == results.c.document)


@dataclass(frozen=True, slots=True)
class Change:
    id: str
    at: datetime
    result: Result | None  # As it is now. None: deleted.


@dataclass(frozen=True, slots=True)
class Changes:
    changes: list[Change]
    cursor: int  # Where to go on from
    more: bool


def write_results(
    connection: Connection, found: Mapping[int, Result], mode: Mode, models: Mapping[str, str], now: datetime
) -> None:
    """`mode` and `models`, by language, are those of the extractor that made them."""
    if scored := [number for number, result in found.items() if result.state == "scored"]:
        # A reprocessed document keeps the tagger's keyphrases until the tagger replaces them.
        tagged = update(results).where(results.c.mode == "full", results.c.model.is_not(None))
        tagged = tagged.where(bulk.among(results.c.document, scored)).values(state="scored", changed_at=now)
        kept = set(connection.scalars(tagged.returning(results.c.document)))
        found = {number: result for number, result in found.items() if number not in kept}
    bulk.remove(connection, found, results)
    rows = [
        (
            number,
            r.state,
            r.reason,
            r.language,
            r.model,
            r.declared,
            now,
            mode,
            r.language and models.get(r.language, models.get(NEUTRAL)),
        )
        for number, r in found.items()
    ]
    bulk.append(connection, results, rows)
    keyphrases.write_lists(connection, {n: (r.language, r.keyphrases, bool(r.declared)) for n, r in found.items()}, now)


def is_stale(models: Mapping[str, str], tagged: Collection[str]) -> ColumnElement[bool]:
    """Whether a finished result would now get another model, or the tagger: `tagged` lists the languages that do."""
    offered = case(dict(models), value=results.c.language, else_=models.get(NEUTRAL))
    replaced = and_(results.c.language.is_not(None), results.c.offered_model.is_distinct_from(offered))
    untagged = and_(results.c.language.in_(tagged), results.c.mode == "fast", results.c.model.is_not(None))
    return and_(is_finished, or_(untagged, replaced))


def having(**wanted: object) -> list[ColumnElement[bool]]:
    """Conditions on results' columns. None is any value."""
    return [results.c[name] == value for name, value in wanted.items() if value is not None]


def write_failure(connection: Connection, numbers: Collection[int], reason: str) -> None:
    """Keyphrases from an earlier run stay: they are about this same revision."""
    now = clock(connection)
    failed = update(results).values(state="failed", reason=storable(reason), changed_at=now)
    connection.execute(failed.where(bulk.among(results.c.document, numbers)))
    note_changes(connection, numbers, now)


def read_result(database: Database, document_id: str, top: int | None) -> Result | None:
    with database.read() as connection:
        return next(iter(results_where(connection, documents.c.id == document_id, top).values()), None)


def read_results(database: Database, top: int | None, changed_since: datetime | None) -> Iterator[Result]:
    """Every result. Each page has its own transaction, so that a slow reader holds no snapshot open."""
    table, conditions = (changes, [changes.c.at >= changed_since]) if changed_since else (results, [])
    pages = select(table.c.document).where(*conditions).order_by(table.c.document).limit(_PAGE)
    last = 0
    while True:
        with database.read() as connection:
            if not (numbers := connection.scalars(pages.where(table.c.document > last)).all()):
                return
            page = numbered_results(connection, numbers, top)
        yield from (page[number] for number in numbers if number in page)
        last = numbers[-1]


def read_changes(database: Database, cursor: int, limit: int) -> Changes:
    """Each document comes once for any number of changes, and again if it changes after that."""
    if limit < 1:
        raise InvalidOption(f"the limit is a whole number from 1, not {limit!r}")
    length, is_behind = number_changes(database, limit)
    if not 0 <= cursor <= length:
        raise InvalidOption("the cursor is not one that this database gave; start again from 0")
    query = select(changes, documents.c.id).where(changes.c.position > cursor, documents.c.number == changes.c.document)
    with database.read() as connection:
        rows = connection.execute(query.order_by(changes.c.position).limit(limit)).all()
        found = numbered_results(connection, [row.document for row in rows], None)
    listed = [Change(row.id, row.at, found.get(row.document)) for row in rows]
    # A short page need not be the last: a writer may have taken back a position that was just given.
    return Changes(listed, rows[-1].position if rows else cursor, is_behind or len(rows) == limit)


def numbered_results(connection: Connection, numbers: Collection[int], top: int | None) -> dict[int, Result]:
    # Both sides of the join are bounded, or a merge join would walk one of them from its start.
    both = and_(bulk.among(results.c.document, numbers), bulk.among(documents.c.number, numbers))
    return results_where(connection, both, top)


def results_where(connection: Connection, which: ColumnElement[bool], top: int | None) -> dict[int, Result]:
    rows: Sequence[Row[Any]] = connection.execute(_RESULTS.where(which)).all()
    phrases = keyphrases.shown(connection, [row.document for row in rows], top)
    return {
        r.document: Result(r.id, r.state, r.reason, r.language, r.model, phrases[r.document], r.declared) for r in rows
    }
