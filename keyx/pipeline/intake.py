"""Accepting work. Every interface comes through here."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, get_args

from keyx.batching import batches, chunks
from keyx.documents import Deletion, Document, parse_document, parse_language, storable
from keyx.errors import InvalidDocument, InvalidOption
from keyx.pipeline.catalog import Catalog
from keyx.pipeline.stages import FIRST, Role
from keyx.results import State
from keyx.settings import Settings
from keyx.store import documents, jobs
from keyx.store.database import Database
from keyx.store.deliveries import Effect
from keyx.store.results import having, is_stale
from keyx.store.tables import BULK, LIVE, has_failed

Selection = Literal["stale", "failed", "all"]

# One transaction's worth: short enough that SQLite's other writers and a waiting deposit hardly notice.
_BATCH_DOCUMENTS = 500
_BATCH_CHARS = 4_000_000


@dataclass(slots=True)
class Receipt:
    """What became of the records in one submission."""

    effects: Counter[Effect] = field(default_factory=Counter)
    refused: dict[int, str] = field(default_factory=dict)  # The cause, by the record's index.


@dataclass(frozen=True, slots=True)
class Intake:
    database: Database
    settings: Settings
    wake: Callable[[Role], None]  # Called after each commit that made jobs. It must not raise.

    def submit(self, records: Iterable[object], *, bulk: bool) -> Receipt:
        receipt = Receipt()
        for batch in batches(_parse(records, receipt.refused), _BATCH_DOCUMENTS, _BATCH_CHARS):
            effects = documents.save(self.database, batch, FIRST.name, BULK if bulk else LIVE)
            receipt.effects.update(effects)
            if effects["new"] or effects["changed"]:
                self.wake(FIRST)
        return receipt

    def reprocess(self, ids: Iterable[str]) -> list[str]:
        """Queue documents again as live work. Returns the ids that no document has."""
        unknown = []
        for chunk in chunks(ids, _BATCH_DOCUMENTS):
            found = jobs.requeue_ids(self.database, chunk, FIRST.name, LIVE)
            unknown += [id_ for id_ in chunk if id_ not in found]
            if found:
                self.wake(FIRST)
        return unknown

    def reprocess_selection(
        self, selection: object = "all", *, model: object = None, language: object = None, state: object = None
    ) -> int:
        """Queue documents again as bulk work, and count them. Each filter narrows the selection."""
        if selection not in get_args(Selection):
            raise InvalidOption(f"the selection is 'stale', 'failed' or 'all', not {selection!r}")
        if state is not None and state not in get_args(State):
            raise InvalidOption(f"the state is one of {', '.join(get_args(State))}, not {state!r}")
        if model is not None and (not isinstance(model, str) or storable(model) != model):
            raise InvalidOption(f"the model is a name such as `keyx models list` shows, not {model!r}")
        code = parse_language(language)
        conditions = having(model=model, language=code, state=state) + [has_failed] * (selection == "failed")
        if selection == "stale":
            catalog = Catalog.read(self.database, self.settings)
            conditions.append(is_stale(catalog.names, catalog.tagged if self.settings.mode == "full" else ()))
        total = 0
        for count in jobs.requeue_all(self.database, FIRST.name, *conditions):
            total += count
            self.wake(FIRST)
        return total

    def delete(self, ids: Iterable[str]) -> list[str]:
        """Returns the ids that no document ever had."""
        unknown = []
        for chunk in chunks(ids, _BATCH_DOCUMENTS):
            found = documents.ever_stored(self.database, chunk)
            documents.save(self.database, [Deletion(id_) for id_ in found], FIRST.name, LIVE)
            unknown += [id_ for id_ in chunk if id_ not in found]
        return unknown


def _parse(records: Iterable[object], refused: dict[int, str]) -> Iterator[Document | Deletion]:
    for index, record in enumerate(records):
        try:
            yield record if isinstance(record, Deletion) else parse_document(record)
        except InvalidDocument as error:
            refused[index] = str(error)
