"""Waiting for queued work to end, and doing that work where there is no broker."""

import time
from collections.abc import Generator
from contextlib import closing

from keyx.pipeline import local
from keyx.pipeline.chores import attend
from keyx.pipeline.devices import settle_device
from keyx.pipeline.runner import Runner
from keyx.pipeline.stages import CHORES, Stage, needed_stages
from keyx.pipeline.supervisor import Supervisor
from keyx.process import cores
from keyx.settings import Settings
from keyx.store import jobs, runs
from keyx.store.database import Database
from keyx.store.tables import BULK

# About two seconds of work: below it, starting processes costs more than they save.
_IN_PROCESS_CHARS = {"fast": 2_000_000, "full": 700_000}
_POLL_SECONDS = 0.05


def watch(database: Database, priority: int) -> Generator[jobs.Backlog, None, None]:
    """Yield what is left of the documents queued so far, at this priority or better, until none is."""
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


def work_off(database: Database, settings: Settings, runner: Runner) -> Generator[jobs.Backlog, None, None]:
    """Watch every queued document, while extracting them. `runner` works in this process, and on the CPU."""
    backlogs = watch(database, BULK)
    for backlog in backlogs:
        yield backlog
        stages = needed_stages(settings.mode, backlog.stages)
        if _fits_in_process(backlog, stages, settings):
            for stage in stages:
                runner.run(stage)
            continue
        settled = settle_device(settings, stages)
        with Supervisor(local.commands(stages, settled, cores()), settled) as supervisor:
            for backlog in backlogs:
                if not set(needed_stages(settings.mode, backlog.stages)) <= set(stages):
                    break  # A run in another mode shares the database.
                supervisor.tend()
                yield backlog


def watch_run(database: Database, settings: Settings, run: runs.Run) -> Generator[runs.Run, None, None]:
    """Yield a run as it goes on, and last as it ended. With no broker, do it here if no worker does."""
    while not run.finished_at:
        if not settings.broker_url:
            with closing(attend(database, settings, CHORES[run.kind])) as attending:
                yield from (runs.read(database, run.number) or run for _ in attending)
        time.sleep(_POLL_SECONDS)
        yield (run := runs.read(database, run.number) or run)


def _fits_in_process(backlog: jobs.Backlog, stages: list[Stage], settings: Settings) -> bool:
    # CUDA stays out of the caller's process, which may fork. So does a document that may have killed one.
    if backlog.suspects or (settings.device == "cuda" and any(stage.tags for stage in stages)):
        return False
    return backlog.chars <= _IN_PROCESS_CHARS[stages[-1].mode]
