"""Each document's list of keyphrases, kept in step with curators' decisions and the block list."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, func, select

from keyx.curation.lists import arrange, doubt
from keyx.results import Keyphrase
from keyx.store import bulk, terms
from keyx.store.changes import note_changes
from keyx.store.database import clock
from keyx.store.labels import blocked, decided, texts
from keyx.store.locks import lock_rules
from keyx.store.tables import documents, findings, keyphrases, labels, results

Suggested = tuple[str | None, Sequence[Keyphrase], bool]  # Language, suggestions, and whether the authors list any


def write_lists(connection: Connection, found: Mapping[int, Suggested], now: datetime) -> None:
    """Replace the suggestions of locked documents."""
    if not found:
        return
    lock_rules(connection)
    blocks, decisions = blocked(connection), decided(connection, found)
    curated = texts(connection, decisions)
    first_labels = select(labels.c.document).where(bulk.among(labels.c.document, found), labels.c.position == 0)
    labelled = set(connection.scalars(first_labels))
    phrases, findable = [], []
    for number, (language, suggestions, has_declared) in found.items():
        made = decisions.get(number, ())
        if entries := arrange(suggestions, language, blocks, made, curated.get(number)):
            phrases += [(number, place, rank, *keyphrase) for place, rank, keyphrase, _ in entries]
            worth = doubt(entries, made, has_list=has_declared or number in labelled) if suggestions else None
            findable.append((number, language, worth, terms.cell([entry.key for entry in entries])))
    bulk.remove(connection, found, keyphrases, findings)
    bulk.append(connection, keyphrases, phrases)
    bulk.append(connection, findings, findable)
    note_changes(connection, found, now)


def rearrange(connection: Connection, numbers: Collection[int]) -> None:
    """Apply the present decisions and blocks to the stored suggestions of locked documents."""
    stored = suggestions(connection, numbers)
    found = {n: (language, stored.get(n, ()), has) for n, (language, has) in languages(connection, numbers).items()}
    write_lists(connection, found, clock(connection))


def languages(connection: Connection, numbers: Collection[int]) -> dict[int, tuple[str | None, bool]]:
    """Each document's language as far as it is known, and whether it declares keywords."""
    query = select(results.c.document, func.coalesce(results.c.language, documents.c.language), results.c.declared)
    query = query.where(bulk.among(results.c.document, numbers), documents.c.number == results.c.document)
    return {number: (language, bool(declared)) for number, language, declared in connection.execute(query)}


def suggestions(connection: Connection, numbers: Collection[int]) -> dict[int, list[Keyphrase]]:
    """What the model said, whatever became of it."""
    return _read(connection, numbers, keyphrases.c.place > 0)


def shown(connection: Connection, numbers: Collection[int], top: int | None) -> dict[int, list[Keyphrase]]:
    return _read(connection, numbers, keyphrases.c.rank.is_not(None) if top is None else keyphrases.c.rank <= top)


def _read(connection: Connection, numbers: Collection[int], which: ColumnElement[bool]) -> dict[int, list[Keyphrase]]:
    found = defaultdict(list)
    query = select(*keyphrases.c["document", *Keyphrase._fields]).order_by(*keyphrases.primary_key)
    for row in connection.execute(query.where(bulk.among(keyphrases.c.document, numbers), which)).all():
        found[row[0]].append(Keyphrase._make(row[1:]))
    return found
