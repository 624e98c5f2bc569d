"""A worker that needs no broker, because it asks the ledger itself: `python -m keyx.pipeline.local STAGE`."""

import signal
import sys
import time
from collections.abc import Iterable

from keyx.pipeline.runner import Runner
from keyx.pipeline.stages import STAGES, Stage
from keyx.pipeline.supervisor import exit_on, run_as_child
from keyx.settings import load_settings
from keyx.store.database import Database

_IDLE_SECONDS = 0.1


def commands(stages: Iterable[Stage], concurrency: int) -> dict[str, list[str]]:
    return {
        f"{stage.name} #{number + 1}": ["keyx.pipeline.local", stage.name]
        for stage in stages
        for number in range(stage.processes or concurrency)
    }


def _work() -> None:
    exit_on(signal.SIGTERM, signal.SIGQUIT, signal.SIGINT)
    settings = load_settings()
    runner = Runner(Database(settings), settings, dedicated=True)
    while True:
        if not runner.run(STAGES[sys.argv[1]]):
            time.sleep(_IDLE_SECONDS)


if __name__ == "__main__":
    run_as_child(_work)
