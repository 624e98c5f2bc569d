"""Submit documents and read results from Python. The command line is built on this."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from keyx.documents import Deletion, Document, parse_id, parse_ids
from keyx.errors import InvalidOption
from keyx.pipeline import presence, waiting
from keyx.pipeline.curating import Curating
from keyx.pipeline.intake import Intake, Receipt, Selection
from keyx.pipeline.registry import Registry
from keyx.pipeline.runner import Runner
from keyx.pipeline.stages import CHORES, FIRST, STAGES, TRAIN, Role
from keyx.process import check_trainable
from keyx.results import Result, State
from keyx.settings import load_settings
from keyx.store import passes, runs
from keyx.store.database import Database
from keyx.store.jobs import Backlog
from keyx.store.results import Changes, read_changes, read_result, read_results
from keyx.store.runs import Run
from keyx.store.status import Status, failed_since, read_status
from keyx.store.tables import BULK, LIVE

if TYPE_CHECKING:
    from keyx.workers.broker import Broker

_STALL_SECONDS = 15

log = logging.getLogger(__name__)


class Client:
    """An argument that is left out comes from its `KEYX_*` variable."""

    def __init__(
        self, *, home: str | Path | None = None, database_url: str | None = None, broker_url: str | None = None
    ) -> None:
        given = {"home": home, "database_url": database_url, "broker_url": broker_url}
        self.settings = load_settings(**{name: value for name, value in given.items() if value is not None})
        self._database = Database(self.settings)
        self.intake = Intake(self._database, self.settings, self._wake)
        self.labels = Curating(self._database)
        self.models = Registry(self._database, self.settings, self._wake)
        self._runner = Runner(self._database, self.settings.model_copy(update={"device": "cpu"}), dedicated=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def submit(self, documents: Iterable[Mapping[str, Any] | Document | Deletion], *, bulk: bool = False) -> Receipt:
        """Store and queue documents. On return they are safe, except the malformed ones in the receipt's `refused`."""
        if isinstance(documents, str | bytes | Mapping | Document):
            raise InvalidOption("submit takes a list of documents; put a single one in a list")
        self._database.check()
        receipt = self.intake.submit(documents, bulk=bulk)
        for index, cause in receipt.refused.items():
            log.warning("refused document %d: %s", index, cause)
        return receipt

    def wait(
        self, timeout: float | None = None, *, bulk: bool = True, progress: Callable[[int], object] | None = None
    ) -> int:
        """Wait for what is queued now, and return how many documents failed meanwhile. With no broker, do the work.

        `bulk=False` does not wait for workers to finish bulk work. `progress` is told how many documents are left:
        one that is `scored` still is.
        """
        passes.finish(self._database, FIRST.name)
        started, began = time.monotonic(), self._database.now()
        if self._broker:
            backlogs = waiting.watch(self._database, BULK if bulk else LIVE)
        else:
            backlogs = waiting.work_off(self._database, self.settings, self._runner)
        last, moved = None, started
        with closing(backlogs):
            for backlog in backlogs:
                now, left = time.monotonic(), backlog.documents
                if progress:
                    progress(left)
                if timeout is not None and now - started > timeout:
                    raise TimeoutError(f"{left:,} documents are still queued after {timeout:g} seconds")
                if self._broker and (not last or now - moved > _STALL_SECONDS):
                    self._broker.check()
                    if last:
                        log.warning("no progress: %s. Left to do: %s", self._why_stalled(backlog), f"{left:,}")
                    moved = now
                if backlog.stages != last:
                    last, moved = backlog.stages, now
        return failed_since(self._database, began)

    def get(self, document_id: str | int, top: int | None = None) -> Result | None:
        """None for a document that was never stored, or was deleted."""
        return read_result(self._database, parse_id(document_id), top)

    def results(self, top: int | None = None, *, changed_since: datetime | None = None) -> Iterator[Result]:
        """Every document's result, as a stream."""
        self._database.check()
        return read_results(self._database, top, changed_since)

    def changes(self, cursor: int = 0, limit: int = 500) -> Changes:
        """The results that changed after a cursor, deletions included. Following the cursor misses none."""
        return read_changes(self._database, cursor, limit)

    def status(self) -> Status:
        live = presence.live_workers(self._database)
        unconsumed = presence.unconsumed_queues(self._database, self.settings, live)
        queues = {stage.queue: stage.name for stage in STAGES.values()}
        return read_status(self._database, queues, CHORES, live, unconsumed, self.models.active())

    def reprocess(self, ids: Iterable[str | int]) -> list[str]:
        """Queue documents again, and return the ids that no document has."""
        return self.intake.reprocess(parse_ids(ids))

    def reprocess_selection(
        self,
        selection: Selection = "all",
        *,
        model: str | None = None,
        language: str | None = None,
        state: State | None = None,
    ) -> int:
        """Queue the `stale`, the `failed` or `all` documents that pass the filters as bulk work, and count them."""
        return self.intake.reprocess_selection(selection, model=model, language=language, state=state)

    def retrain(self, *, force: bool = False, seed: int = 0) -> Run:
        """Queue a refit, or return the one that is queued or running. `force` asks for no new labels."""
        run = runs.request(self._database, TRAIN.name, {"force": force, "seed": seed} if force or seed else {})
        self._wake(TRAIN)
        return run

    def wait_for(self, run: Run, *, progress: Callable[[str], object] = lambda _: None) -> Run:
        """Wait for a refit, and return it as it ended. With no broker, do it. `progress` gets each of its lines."""
        if not self._broker:
            check_trainable()
        n_told, checked = 0, time.monotonic()
        with closing(waiting.watch_run(self._database, self.settings, run)) as states:
            for run in states:
                for line in run.progress[n_told:]:
                    progress(line)
                n_told = len(run.progress)
                if self._broker and run.state == "queued" and time.monotonic() - checked > _STALL_SECONDS:
                    self._broker.check()
                    log.warning("the refit has not started; is `keyx worker %s` running?", TRAIN.name)
                    checked = time.monotonic()
        return run

    def delete(self, ids: Iterable[str | int]) -> list[str]:
        """Remove documents' text, results and labels, and return the ids that were never stored."""
        return self.intake.delete(parse_ids(ids))

    @property
    def broker_failed(self) -> bool:
        """Whether workers could not be told of some work. It is stored, and they find it by themselves."""
        return bool(self._broker and self._broker.failed)

    def close(self) -> None:
        self._database.close()
        if broker := vars(self).get("_broker"):
            broker.close()

    @cached_property
    def _broker(self) -> "Broker | None":
        if not self.settings.broker_url:
            return None
        from keyx.workers.broker import Broker  # Reading needs no Celery, which is slow to import.

        return Broker(self.settings.broker_url)

    def _why_stalled(self, backlog: Backlog) -> str:
        unconsumed = presence.unconsumed_queues(self._database, self.settings, presence.live_workers(self._database))
        idle = [stage for stage in STAGES.values() if stage.name in backlog.stages and stage.queue in unconsumed]
        causes = [f"nobody consumes {stage.queue}; start `keyx worker {stage.name}`" for stage in idle]
        return ", and ".join(causes) or "the workers may be busy with long documents or earlier ones"

    def _wake(self, role: Role) -> None:
        if self._broker:
            self._broker.wake(role)
