"""One batch through one stage: claim, extract, commit."""

import logging
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from keyx.documents import Document
from keyx.errors import InvalidModel, Unavailable
from keyx.pipeline import holders
from keyx.pipeline.limits import TooSlow, time_limits
from keyx.pipeline.outages import patiently
from keyx.pipeline.stages import STAGES, Stage
from keyx.results import Mode, Result
from keyx.settings import Settings
from keyx.store import jobs, leases
from keyx.store.database import Database
from keyx.store.leases import Lease
from keyx.store.results import STORED_KEYPHRASES

if TYPE_CHECKING:
    from keyx.extractor import Extractor

T = TypeVar("T")
_SWEEP_SECONDS = 1
# After an outage, workers that waited with finished batches get this long to commit before their leases are judged.
_GRACE_SECONDS = 5
_MAX_REASON_CHARS = 300

log = logging.getLogger(__name__)


def load_extractor(settings: Settings, mode: Mode) -> "Extractor":
    from keyx.extractor import Extractor

    return Extractor.load(settings.model, mode)


class Runner:
    """`dedicated` says that keyx owns the process: only then does it wait out outages and enforce time limits."""

    def __init__(self, database: Database, settings: Settings, *, dedicated: bool) -> None:
        self._database = database
        self._settings = settings
        self._dedicated = dedicated
        self._extractors: dict[str, Extractor] = {}
        self._onward: dict[str, set[str]] = {}
        self._next_sweep = 0.0

    def load(self, stage: Stage) -> None:
        from keyx.bundles import tagger_languages

        if stage.name not in self._extractors:
            goes_on = stage.then and self._settings.mode == "full"
            self._onward[stage.name] = tagger_languages(self._settings.model) if goes_on else set()
            self._extractors[stage.name] = load_extractor(self._settings, stage.mode)

    def run(self, stage: Stage) -> list[Stage]:
        """Do one batch, if there is one. Returns the stages that may have work now."""
        self._insist(self._sweep)
        if stage.name not in self._extractors and not self._insist(
            lambda: jobs.any_waiting(self._database, stage.name)
        ):
            return []
        self.load(stage)
        lease = Lease(stage.name, self._settings.lease_seconds, holders.this_process())
        try:
            batch, more = self._insist(
                lambda: leases.claim(self._database, lease, stage.max_documents, stage.max_chars)
            )
            if not batch:
                return []
            try:
                found = self._extract(stage, batch)
                self._insist(lambda: leases.commit(self._database, lease, found, stage.then))
            except (InvalidModel, Unavailable):
                raise
            except (Exception, TooSlow) as error:
                self._abandon(lease, batch, error)
                return [stage]
        except BaseException:
            # A shutdown, an outage or a damaged model: no document is to blame.
            with suppress(Unavailable):
                leases.release(self._database, lease)
            raise
        scored = any(result.state == "scored" for result in found.values())
        return ([stage] if more else []) + ([STAGES[stage.then]] if stage.then and scored else [])

    def _extract(self, stage: Stage, batch: Mapping[int, Document]) -> dict[int, Result]:
        with time_limits(self._settings.lease_seconds) if self._dedicated else nullcontext():
            results = self._extractors[stage.name].extract(list(batch.values()), top=STORED_KEYPHRASES)
        onward = self._onward[stage.name]
        return {
            number: replace(result, state="scored") if result.state == "done" and result.language in onward else result
            for number, result in zip(batch, results, strict=True)
        }

    def _abandon(self, lease: Lease, batch: Mapping[int, Document], error: BaseException) -> None:
        cause = str(error).partition("\n")[0][:_MAX_REASON_CHARS]
        reason = cause if isinstance(error, TooSlow) else f"{type(error).__name__}: {cause}"
        if len(batch) == 1:
            log.warning("document %r: %s", next(iter(batch.values())).id, reason, exc_info=self._dedicated)
        else:
            log.warning("a batch of %d documents will be tried one at a time: %s", len(batch), reason)
        self._insist(lambda: leases.abandon(self._database, lease, reason))

    def _sweep(self) -> None:
        if time.monotonic() >= self._next_sweep:
            if count := leases.sweep(self._database, holders.is_gone):
                log.warning("took back %d documents from a worker that died or stopped answering", count)
            self._next_sweep = time.monotonic() + _SWEEP_SECONDS

    def _insist(self, action: Callable[[], T]) -> T:
        def attempt() -> T:
            try:
                return action()
            except Unavailable:
                self._next_sweep = time.monotonic() + _GRACE_SECONDS
                raise

        return patiently(attempt) if self._dedicated else attempt()
