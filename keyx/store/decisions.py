"""Recording curators' decisions, and the block list."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from keyx.curation.decisions import Decision, is_news, listed
from keyx.documents import MAX_LABELS
from keyx.errors import InvalidLabel, NotFound
from keyx.store import bulk, passes, terms
from keyx.store.database import Database, clock
from keyx.store.keyphrases import languages, rearrange
from keyx.store.labels import decided
from keyx.store.locks import lock_documents, lock_rules, numbers_of
from keyx.store.tables import blocks, decisions

MAX_DECISIONS = 2 * MAX_LABELS  # For one document
MAX_BLOCKS = 10_000


@dataclass(slots=True)
class LabelReceipt:
    effects: Counter[str] = field(default_factory=Counter)  # Decisions by action, and those "unchanged"
    unknown: list[str] = field(default_factory=list)  # Ids that no document has
    refused: dict[str, str] = field(default_factory=dict)  # Causes, by id


@dataclass(frozen=True, slots=True)
class Block:
    phrase: str
    curator: str | None
    at: datetime


def record(database: Database, given: Mapping[str, Sequence[Decision]], receipt: LabelReceipt) -> None:
    """Store what is new among each document's decisions. A list replaces the document's earlier one."""
    with database.write() as connection:
        numbers = _lock(connection, list(given))
        receipt.unknown += [id_ for id_ in given if id_ not in numbers]
        earlier, known = decided(connection, numbers.values()), languages(connection, numbers.values())
        rows, relisted, now = [], [], clock(connection)
        for id_, number in numbers.items():
            before = earlier[number]
            if (
                len(given[id_]) > MAX_DECISIONS
                or len(before) + len(news := _news(given[id_], before, known[number][0])) > MAX_DECISIONS
            ):
                receipt.refused[id_] = f"the document would have more than the limit of {MAX_DECISIONS:,} decisions"
                continue
            relisted += [number] if listed(news) else []
            receipt.effects += Counter(decision.action for decision in news)
            receipt.effects += Counter(unchanged=len(given[id_]) - len(news))
            rows += [_row(number, decision, now) for decision in news]
        connection.execute(
            delete(decisions).where(bulk.among(decisions.c.document, relisted), decisions.c.action == "list")
        )
        if rows:
            connection.execute(insert(decisions), rows)
            rearrange(connection, {row["document"] for row in rows})


def undo(database: Database, document_id: str, number: int | None) -> Decision:
    """Take back one decision, by default the document's last."""
    with database.write() as connection:
        if (document := _lock(connection, [document_id]).get(document_id)) is None:
            raise no_document(document_id)
        made = [
            d for d in decided(connection, [document])[document] if d.action != "list" and number in (None, d.number)
        ]
        if not made:
            raise NotFound(f"the document {document_id!r} has no {'such ' * (number is not None)}decision to undo")
        connection.execute(delete(decisions).where(decisions.c.number == made[-1].number))
        rearrange(connection, [document])
    return made[-1]


def no_document(document_id: str) -> NotFound:
    return NotFound(f"no document has the id {document_id!r}")


def block(database: Database, phrases: Sequence[str], curator: str | None) -> list[str]:
    """Returns the phrases that were not blocked yet. Each gets a pass."""
    with database.write() as connection:
        lock_rules(connection, to_change=True)
        known = set(connection.scalars(select(blocks.c.phrase)))
        fresh = [phrase for phrase in dict.fromkeys(phrases) if phrase not in known]
        if len(known) + len(fresh) > MAX_BLOCKS:
            raise InvalidLabel(f"the block list would have more than the limit of {MAX_BLOCKS:,} phrases")
        for phrase in fresh:
            connection.execute(insert(blocks), {"phrase": phrase, "curator": curator, "at": clock(connection)})
            passes.begin(connection, "block", phrase)
    return fresh


def unblock(database: Database, phrases: Sequence[str]) -> list[str]:
    """Lift every block that stops one of these, however it is spelt. Returns the phrases that none stopped."""
    with database.write() as connection:
        lock_rules(connection, to_change=True)
        keys = {phrase: terms.possible_keys(phrase) for phrase in connection.scalars(select(blocks.c.phrase))}
        wanted = {phrase: terms.possible_keys(phrase) for phrase in phrases}
        every = set[str]().union(*wanted.values())
        lifted = [phrase for phrase, own in keys.items() if own & every]
        for phrase in lifted:
            connection.execute(delete(blocks).where(blocks.c.phrase == phrase))
            passes.begin(connection, "block", phrase)
    found = set[str]().union(*(keys[phrase] for phrase in lifted))
    return [phrase for phrase, own in wanted.items() if not own & found]


def read_blocks(database: Database) -> list[Block]:
    with database.read() as connection:
        return [Block(*row) for row in connection.execute(select(blocks).order_by(blocks.c.phrase))]


def _lock(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    return {row.id: row.number for row in lock_documents(connection, numbers_of(connection, ids)) if not row.deleted}


def _news(given: Sequence[Decision], earlier: Sequence[Decision], language: str | None) -> list[Decision]:
    news: list[Decision] = []
    for decision in given:
        if decision.action != "list" and is_news(decision, [*earlier, *news], language):
            news.append(decision)
    if listed(given) != listed(earlier):
        news += [decision for decision in given if decision.action == "list"]
    return news


def _row(document: int, decision: Decision, now: datetime) -> dict[str, Any]:
    # A time in the future would outrank every decision made until then.
    row = asdict(decision) | {"document": document, "at": min(decision.at or now, now)}
    del row["number"]
    return row
