"""One batch through one stage: claim, extract, commit."""

import itertools
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import TypeVar

from keyx.documents import Document
from keyx.errors import InvalidModel, Unavailable
from keyx.logs import describe, log_document
from keyx.pipeline import holders, presence
from keyx.pipeline.devices import real_device
from keyx.pipeline.limits import TooSlow, time_limits
from keyx.pipeline.outages import patiently
from keyx.pipeline.serving import Serving, follow
from keyx.pipeline.stages import FIRST, STAGES, Stage
from keyx.results import Result
from keyx.settings import Settings
from keyx.store import jobs, leases, passes
from keyx.store.database import Database
from keyx.store.leases import Lease
from keyx.store.pruning import prune
from keyx.store.results import STORED_KEYPHRASES

T = TypeVar("T")
_SWEEP_SECONDS = 1
_PRUNE_SECONDS = 600
# After an outage, workers that waited with finished batches get this long to commit before their leases are judged.
_GRACE_SECONDS = 5
_MAX_REASON_CHARS = 300

log = logging.getLogger(__name__)


class Runner:
    """`dedicated` says that keyx owns the process: only then is it a worker, with patience and time limits."""

    def __init__(self, database: Database, settings: Settings, *, dedicated: bool) -> None:
        self._database = database
        self._settings = settings
        self._dedicated = dedicated
        self._serving: dict[str, Serving] = {}
        self._devices: dict[str, str] = {}
        self._next_sweep = self._next_pruning = 0.0

    def run(self, stage: Stage) -> list[Stage]:
        """Do one batch, if there is one. Returns the stages that may have work now."""
        self._insist(self._sweep)
        # A worker loads even with nothing to do, so that the first deposit does not wait for it.
        if not self._dedicated and not jobs.any_waiting(self._database, stage.name):
            return []
        serving = self._insist(lambda: self._load(stage))
        models, generation = serving.extractor.models, serving.catalog.generation
        lease = Lease(stage.name, self._settings.lease_seconds, holders.this_process(), stage.lease_chars, generation)
        try:
            batch, more = self._claim(stage, lease)
            if not batch:
                return []
            try:
                found = self._extract(stage, batch, lease.seconds_for(batch))
                if not self._insist(
                    lambda: leases.commit(self._database, lease, found, stage.mode, models, stage.then)
                ):
                    return [stage]  # The active model may have changed.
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

    def _load(self, stage: Stage) -> Serving:
        """Before any claim, so that no document is charged for a device that cannot be had."""
        before = self._serving.get(stage.name)
        serving = follow(before, self._database, self._settings, stage.mode)
        if serving is not before:
            self._devices[stage.name] = real_device(serving.extractor, self._settings.device) if stage.tags else "cpu"
            self._serving[stage.name] = serving
        if self._dedicated and not before:
            serving.extractor.devices()  # Or the first deposit in each language would wait for its model.
            presence.announce(self._database, stage.name, [stage.queue], self._devices[stage.name])
        return serving

    def _claim(self, stage: Stage, lease: Lease) -> tuple[dict[int, Document], bool]:
        tries = itertools.count()

        def attempt() -> tuple[dict[int, Document], bool]:
            if next(tries):
                leases.release(self._database, lease)  # The last try may have been committed, and its answer lost.
            return leases.claim(self._database, lease, stage.max_documents, stage.max_chars)

        return self._insist(attempt)

    def _extract(self, stage: Stage, batch: Mapping[int, Document], seconds: float) -> dict[int, Result]:
        serving = self._serving[stage.name]
        if is_traced := log.isEnabledFor(logging.DEBUG):
            for document in batch.values():
                log_document(log, logging.DEBUG, document.id, f"claimed by {stage.name} in a batch of {len(batch)}")
        with time_limits(seconds) if self._dedicated else nullcontext():
            results = serving.extractor.extract(list(batch.values()), top=STORED_KEYPHRASES)
        for result in results if is_traced else ():
            outcome = f"{len(result.keyphrases)} keyphrases from {result.model}" if result.model else result.state
            log_document(log, logging.DEBUG, result.id, f"extracted by {stage.name}: {outcome}")
        onward = serving.catalog.tagged if stage.then and self._settings.mode == "full" else ()
        return {
            # Also where the scorer found no phrase, since the tagger may.
            number: replace(result, state="scored") if result.model and result.language in onward else result
            for number, result in zip(batch, results, strict=True)
        }

    def _abandon(self, lease: Lease, batch: Mapping[int, Document], error: BaseException) -> None:
        cause = str(error).partition("\n")[0][:_MAX_REASON_CHARS]
        reason = cause if isinstance(error, TooSlow) else f"{type(error).__name__}: {cause}"
        if len(batch) == 1:
            log_document(log, logging.WARNING, next(iter(batch.values())).id, describe(error), trace=self._dedicated)
        else:
            log.warning("a batch of %d documents will be tried one at a time: %s", len(batch), describe(error))
        self._insist(lambda: leases.abandon(self._database, lease, reason))

    def _sweep(self) -> None:
        if time.monotonic() >= self._next_sweep:
            if count := leases.sweep(self._database, holders.is_gone):
                log.warning("took back %d documents from a worker that died or stopped answering", count)
            passes.advance(self._database, FIRST.name)
            self._next_sweep = time.monotonic() + _SWEEP_SECONDS
        if time.monotonic() >= self._next_pruning:
            prune(self._database)
            self._next_pruning = time.monotonic() + _PRUNE_SECONDS

    def _insist(self, action: Callable[[], T]) -> T:
        def attempt() -> T:
            try:
                return action()
            except Unavailable:
                self._next_sweep = time.monotonic() + _GRACE_SECONDS
                raise

        return patiently(attempt) if self._dedicated else attempt()
