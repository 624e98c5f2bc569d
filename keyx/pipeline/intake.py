"""Accepting work. Every interface comes through here."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from keyx.batching import batches
from keyx.documents import Document, parse_document
from keyx.errors import InvalidDocument, InvalidOption
from keyx.pipeline.stages import FIRST, Stage
from keyx.settings import Settings
from keyx.store import documents, jobs
from keyx.store.database import Database
from keyx.store.deliveries import Effect
from keyx.store.results import is_stale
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
    wake: Callable[[Stage], None]  # Called after each commit that made jobs. It must not raise.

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
        for chunk in _chunks(ids):
            found = jobs.requeue_ids(self.database, chunk, FIRST.name, LIVE)
            unknown += [id_ for id_ in chunk if id_ not in found]
            if found:
                self.wake(FIRST)
        return unknown

    def reprocess_selection(self, selection: Selection) -> int:
        """Queue documents again as bulk work, and count them."""
        from keyx.bundles import model_names, tagger_languages

        if selection not in ("stale", "failed", "all"):
            raise InvalidOption(f"the selection is 'stale', 'failed' or 'all', not {selection!r}")
        conditions = [has_failed] if selection == "failed" else []
        if selection == "stale":
            tagged = tagger_languages(self.settings.model) if self.settings.mode == "full" else set()
            conditions = [is_stale(model_names(self.settings.model), tagged)]
        total = 0
        for count in jobs.requeue_all(self.database, FIRST.name, *conditions):
            total += count
            self.wake(FIRST)
        return total

    def delete(self, ids: Iterable[str]) -> list[str]:
        """Returns the ids that no document ever had."""
        unknown = []
        for chunk in _chunks(ids):
            found = documents.delete(self.database, chunk)
            unknown += [id_ for id_ in chunk if id_ not in found]
        return unknown


def _parse(records: Iterable[object], refused: dict[int, str]) -> Iterator[Document]:
    for index, record in enumerate(records):
        try:
            yield parse_document(record)
        except InvalidDocument as error:
            refused[index] = str(error)


def _chunks(ids: Iterable[str]) -> Iterator[list[str]]:
    remaining = iter(ids)
    while chunk := list(islice(remaining, _BATCH_DOCUMENTS)):
        yield chunk
