"""Recording curators' decisions, and the block list."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from keyx.curation.decisions import Decision, key_of, listed, news
from keyx.documents import MAX_LABELS
from keyx.errors import InvalidLabel, NotFound
from keyx.store import bulk, passes
from keyx.store.database import Database, clock
from keyx.store.keyphrases import languages, rearrange
from keyx.store.labels import decided
from keyx.store.locks import lock_documents, lock_rules, numbers_of
from keyx.store.tables import blocks, decisions
from keyx.text.keys import KEYED_LANGUAGES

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
            fresh = news(given[id_], before, known[number][0])
            if len(before) + len(fresh) > MAX_DECISIONS:
                receipt.refused[id_] = f"the document would have more than the limit of {MAX_DECISIONS:,} decisions"
                continue
            relisted += [number] if listed(fresh) else []
            receipt.effects += Counter(decision.action for decision in fresh)
            receipt.effects += Counter(unchanged=len(given[id_]) - len(fresh))
            rows += [_row(number, decision, now) for decision in fresh]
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
    """Returns the phrases that no block stopped.

    One that is on the list lifts its own entry. Only another spelling goes by some language's rules for number,
    since by those of Spanish "news" is the plural of "new".
    """
    with database.write() as connection:
        lock_rules(connection, to_change=True)
        entries = defaultdict(list)
        for entry in connection.scalars(select(blocks.c.phrase)):
            for language in (None, *KEYED_LANGUAGES):
                entries[language, key_of(entry, language)].append(entry)
        lifted = {
            phrase: entries[None, key_of(phrase, None)]
            or [entry for language in KEYED_LANGUAGES for entry in entries[language, key_of(phrase, language)]]
            for phrase in phrases
        }
        for entry in sorted(set[str]().union(*lifted.values())):
            connection.execute(delete(blocks).where(blocks.c.phrase == entry))
            passes.begin(connection, "block", entry)
    return [phrase for phrase, found in lifted.items() if not found]


def read_blocks(database: Database) -> list[Block]:
    with database.read() as connection:
        return [Block(*row) for row in connection.execute(select(blocks).order_by(blocks.c.phrase))]


def _lock(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    return {row.id: row.number for row in lock_documents(connection, numbers_of(connection, ids)) if not row.deleted}


def _row(document: int, decision: Decision, now: datetime) -> dict[str, Any]:
    # A time in the future would outrank every decision made until then.
    row = asdict(decision) | {"document": document, "at": min(decision.at or now, now)}
    del row["number"]
    return row
