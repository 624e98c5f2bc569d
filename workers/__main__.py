"""One role's Celery process, as `keyx worker` starts it: `python -m keyx.workers ROLE PROCESSES`."""

import logging
import os
import sys

from keyx.pipeline.stages import INTAKE, INTAKE_QUEUES, QUEUED_ROLES
from keyx.pipeline.supervisor import run_as_child
from keyx.workers import resources
from keyx.workers.app import app
from keyx.workers.config import transport_options


def _work() -> None:
    role, processes = sys.argv[1:]
    app.conf.broker_transport_options = transport_options(resources.settings(), intake=role == INTAKE)
    # Celery announces a shutdown there, past the log and its format.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    worker = app.Worker(
        hostname=f"keyx-{role}-{os.getpid()}@{os.uname().nodename}",
        queues=INTAKE_QUEUES if role == INTAKE else [QUEUED_ROLES[role].queue],
        pool_cls="prefork",
        concurrency=int(processes),
        loglevel=logging.getLogger().level,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    sys.exit(worker.exitcode)


if __name__ == "__main__":
    run_as_child(_work)
