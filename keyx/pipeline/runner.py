"""One batch through one stage: claim, extract, commit."""

import logging
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from keyx.documents import Document
from keyx.errors import InvalidModel, Unavailable
from keyx.pipeline import holders, presence
from keyx.pipeline.devices import real_device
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

    return Extractor.load(settings.model, mode, settings.device, vocabulary=settings.vocabulary)


class Runner:
    """`dedicated` says that keyx owns the process: only then is it a worker, with patience and time limits."""

    def __init__(self, database: Database, settings: Settings, *, dedicated: bool) -> None:
        self._database = database
        self._settings = settings
        self._dedicated = dedicated
        self._extractors: dict[str, Extractor] = {}
        self._onward: dict[str, set[str]] = {}
        self._devices: dict[str, str] = {}
        self._next_sweep = 0.0

    def run(self, stage: Stage) -> list[Stage]:
        """Do one batch, if there is one. Returns the stages that may have work now."""
        self._insist(self._sweep)
        if stage.name not in self._extractors:
            # A worker loads even with nothing to do, so that the first deposit does not wait for it.
            if not self._dedicated and not jobs.any_waiting(self._database, stage.name):
                return []
            self._load(stage)
        models = self._extractors[stage.name].models
        lease = Lease(stage.name, self._settings.lease_seconds, holders.this_process(), stage.lease_chars)
        try:
            batch, more = self._insist(
                lambda: leases.claim(self._database, lease, stage.max_documents, stage.max_chars)
            )
            if not batch:
                return []
            try:
                found = self._extract(stage, batch, lease.seconds_for(batch))
                self._insist(lambda: leases.commit(self._database, lease, found, stage.mode, models, stage.then))
            except (InvalidModel, Unavailable):
                raise
            except (Exception, TooSlow) as error:
                self._abandon(lease, batch, error)
                if self._devices[stage.name] == "cuda":
                    # A CUDA fault can last as long as the process, and would then fail every document.
                    raise SystemExit(1) from None
                return [stage]
        except BaseException:
            # A shutdown, an outage or a damaged model: no document is to blame.
            with suppress(Unavailable):
                leases.release(self._database, lease)
            raise
        scored = any(result.state == "scored" for result in found.values())
        return ([stage] if more else []) + ([STAGES[stage.then]] if stage.then and scored else [])

    def _load(self, stage: Stage) -> None:
        """Before any claim, so that no document is charged for a device that cannot be had."""
        from keyx.bundles import tagger_languages

        goes_on = stage.then and self._settings.mode == "full"
        self._onward[stage.name] = tagger_languages(self._settings.model) if goes_on else set()
        extractor = load_extractor(self._settings, stage.mode)
        self._devices[stage.name] = real_device(extractor, self._settings.device) if stage.tags else "cpu"
        self._extractors[stage.name] = extractor
        if self._dedicated:
            presence.announce(self._database, stage.name, [stage.queue], self._devices[stage.name])

    def _extract(self, stage: Stage, batch: Mapping[int, Document], seconds: float) -> dict[int, Result]:
        with time_limits(seconds) if self._dedicated else nullcontext():
            results = self._extractors[stage.name].extract(list(batch.values()), top=STORED_KEYPHRASES)
        onward = self._onward[stage.name]
        return {
            # Also where the scorer found no phrase, since the tagger may.
            number: replace(result, state="scored") if result.model and result.language in onward else result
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
