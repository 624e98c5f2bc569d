"""Writing and reading results."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, and_, case, or_, select, update

from keyx.bundles import NEUTRAL
from keyx.documents import storable
from keyx.results import Keyphrase, Mode, Result
from keyx.store import bulk
from keyx.store.database import Database, clock
from keyx.store.tables import documents, keyphrases, results

STORED_KEYPHRASES = 15
_PAGE = 500

_RESULTS = select(documents.c.id, results).join_from(results, documents, documents.c.number == results.c.document)


def write_results(connection: Connection, found: Mapping[int, Result], mode: Mode, models: Mapping[str, str]) -> None:
    """`mode` and `models`, by language, are those of the extractor that made them."""
    now = clock(connection)
    if scored := [number for number, result in found.items() if result.state == "scored"]:
        # A reprocessed document keeps the tagger's keyphrases until the tagger replaces them.
        tagged = update(results).where(results.c.mode == "full", results.c.model.is_not(None))
        tagged = tagged.where(results.c.document.in_(scored)).values(state="scored", changed_at=now)
        kept = set(connection.scalars(tagged.returning(results.c.document)))
        found = {number: result for number, result in found.items() if number not in kept}
    bulk.remove(connection, found, results, keyphrases)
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
    phrases = [(n, rank, *phrase) for n, result in found.items() for rank, phrase in enumerate(result.keyphrases, 1)]
    bulk.append(connection, keyphrases, phrases)


def is_stale(models: Mapping[str, str], tagged: Collection[str]) -> ColumnElement[bool]:
    """Whether a finished result would now get another model, or the tagger: `tagged` lists the languages that do."""
    offered = case(dict(models), value=results.c.language, else_=models.get(NEUTRAL))
    replaced = and_(results.c.language.is_not(None), results.c.offered_model.is_distinct_from(offered))
    untagged = and_(results.c.language.in_(tagged), results.c.mode == "fast", results.c.model.is_not(None))
    return and_(results.c.state.in_(("done", "skipped")), or_(untagged, replaced))


def write_failure(connection: Connection, numbers: Collection[int], reason: str) -> None:
    """Keyphrases from an earlier run stay: they are about this same revision."""
    failed = update(results).values(state="failed", reason=storable(reason), changed_at=clock(connection))
    connection.execute(failed.where(results.c.document.in_(numbers)))


def read_result(database: Database, document_id: str, top: int) -> Result | None:
    found = _read(database, _RESULTS.where(documents.c.id == document_id), top)
    return next(iter(found.values()), None)


def read_results(database: Database, top: int) -> Iterator[Result]:
    """Every result. Each page has its own transaction, so that a slow reader holds no snapshot open."""
    last = 0
    pages = _RESULTS.order_by(results.c.document).limit(_PAGE)
    # Both sides of the join are bounded, or a merge join would walk `documents` from its start for each page.
    while page := _read(database, pages.where(results.c.document > last, documents.c.number > last), top):
        yield from page.values()
        last = max(page)


def _read(database: Database, query: Select[Any], top: int) -> dict[int, Result]:
    phrases = defaultdict(list)
    with database.read() as connection:
        rows = connection.execute(query).all()
        ranked = select(*keyphrases.c["document", *Keyphrase._fields]).order_by(*keyphrases.primary_key)
        wanted = keyphrases.c.document.in_([row.document for row in rows])
        for phrase in connection.execute(ranked.where(wanted, keyphrases.c.rank <= top)).all():
            phrases[phrase[0]].append(Keyphrase._make(phrase[1:]))
    return {
        r.document: Result(r.id, r.state, r.reason, r.language, r.model, phrases[r.document], r.declared) for r in rows
    }
