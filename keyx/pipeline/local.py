"""A worker that needs no broker, because it asks the ledger itself: `python -m keyx.pipeline.local ROLE...`."""

import signal
import sys
import time
from collections.abc import Sequence
from contextlib import closing

from keyx.pipeline.chores import Attendant
from keyx.pipeline.devices import on_gpu
from keyx.pipeline.runner import Runner
from keyx.pipeline.stages import CHORES, STAGES, Stage
from keyx.pipeline.supervisor import exit_on, run_as_child
from keyx.settings import Settings, load_settings
from keyx.store.database import Database

_IDLE_SECONDS = 0.1
_CHORE_SECONDS = 1


def commands(stages: Sequence[Stage], settled: Settings, concurrency: int) -> dict[str, list[str]]:
    """The stages on the CPU share their processes, so that every core works whichever stage is behind."""
    shared = [stage.name for stage in stages if not on_gpu(stage, settled)]
    names = {f"{'+'.join(shared)} #{number + 1}": shared for number in range(concurrency) if shared}
    names |= {stage.name: [stage.name] for stage in stages if on_gpu(stage, settled)}
    return {name: ["keyx.pipeline.local", *served] for name, served in names.items()}


def _work() -> None:
    exit_on(signal.SIGTERM, signal.SIGQUIT, signal.SIGINT)
    settings = load_settings()
    if chore := CHORES.get(sys.argv[1]):
        with closing(Attendant(Database(settings), settings, chore)) as attendant:
            while True:
                attendant.look()
                time.sleep(_CHORE_SECONDS)
    runner = Runner(Database(settings), settings, dedicated=True)
    stages = [STAGES[name] for name in sys.argv[1:]]
    while True:
        # A batch of each in turn, or a backfill in one stage would hold up a deposit in the other.
        if not [busy for stage in stages for busy in runner.run(stage)]:
            time.sleep(_IDLE_SECONDS)


if __name__ == "__main__":
    run_as_child(_work)
