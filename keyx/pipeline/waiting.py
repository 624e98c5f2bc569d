"""Waiting for queued work to end, and doing that work where there is no broker."""

import time
from collections.abc import Generator, Iterator

from keyx.pipeline import local
from keyx.pipeline.runner import Runner
from keyx.pipeline.stages import STAGES
from keyx.pipeline.supervisor import Supervisor, cores
from keyx.settings import Settings
from keyx.store import jobs
from keyx.store.database import Database
from keyx.store.tables import BULK

# About two seconds of work: below it, starting processes costs more than they save.
_IN_PROCESS_CHARS = 2_000_000
_POLL_SECONDS = 0.05


def watch(database: Database, priority: int) -> Generator[int, None, None]:
    """Yield how many are left of the documents queued so far, at this priority or better, until none is."""
    return (backlog.documents for backlog in _backlogs(database, priority))


def work_off(database: Database, settings: Settings, runner: Runner) -> Generator[int, None, None]:
    """The same for every queued document, while extracting them."""
    backlogs = _backlogs(database, BULK)
    for backlog in backlogs:
        yield backlog.documents
        # A document that may have killed a process is kept out of the caller's.
        if backlog.chars > _IN_PROCESS_CHARS or backlog.suspects:
            break
        for stage in STAGES.values():
            runner.run(stage)
    with Supervisor(local.commands(STAGES.values(), cores()), settings) as supervisor:
        for backlog in backlogs:
            supervisor.tend()
            yield backlog.documents


def _backlogs(database: Database, priority: int) -> Iterator[jobs.Backlog]:
    until = database.now()
    while True:
        started = time.monotonic()
        backlog = jobs.backlog(database, until, priority)
        # Counting a long queue takes a while, and must stay a small share of the database's work.
        due = started + max(_POLL_SECONDS, 20 * (time.monotonic() - started))
        if not backlog.documents:
            return
        yield backlog
        time.sleep(max(0, due - time.monotonic()))
