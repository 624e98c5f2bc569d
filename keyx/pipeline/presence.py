"""Which workers are alive, and which queues have none."""

import logging
import os
import socket
import threading
import time
from contextlib import suppress
from typing import NoReturn

from keyx.errors import Unavailable
from keyx.pipeline import holders
from keyx.pipeline.stages import CHORES, INTAKE_QUEUES, needed_stages
from keyx.settings import Settings
from keyx.store import jobs, runs, sessions, workers
from keyx.store.database import Database
from keyx.store.workers import Worker

_REPORT_SECONDS = workers.SILENT_SECONDS / 4

log = logging.getLogger(__name__)


def announce(database: Database, role: str, queues: list[str], device: str = "cpu") -> None:
    """Report this process as a worker for as long as it lives: from a thread, so that work does not delay it."""
    worker = Worker(role, device, socket.gethostname(), os.getpid(), queues)

    def keep_reporting() -> NoReturn:
        while True:
            with suppress(Unavailable):
                # Here and not in the sweep, since every worker's main thread may be waiting for those locks.
                if count := sessions.end_stalled(database):
                    log.warning("ended %d transactions whose process had stopped answering", count)
                workers.report(database, holders.this_process(), worker)
            time.sleep(_REPORT_SECONDS)

    threading.Thread(target=keep_reporting, daemon=True).start()


def live_workers(database: Database) -> list[Worker]:
    return workers.live(database, holders.is_gone)


def unconsumed_queues(database: Database, settings: Settings, live: list[Worker]) -> list[str]:
    """The queues that these settings need and none of these workers reads."""
    needed = [stage.queue for stage in needed_stages(settings.mode, jobs.occupied_stages(database))]
    with database.read() as connection:
        latest = {chore.queue: runs.latest(connection, chore.name) for chore in CHORES.values()}
    needed += [queue for queue, run in latest.items() if run and run.state == "queued"]
    consumed = {queue for worker in live for queue in worker.queues}
    return [queue for queue in (INTAKE_QUEUES if settings.broker_url else []) + needed if queue not in consumed]
