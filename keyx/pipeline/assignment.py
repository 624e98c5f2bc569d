"""The process that does one run of a chore: `python -m keyx.pipeline.assignment CHORE TOKEN`."""

import logging
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

from keyx.errors import KeyxError, Unavailable
from keyx.pipeline.outages import patiently
from keyx.pipeline.stages import CHORES
from keyx.pipeline.supervisor import run_as_child
from keyx.settings import Settings, load_settings
from keyx.store import runs
from keyx.store.database import Database

_NICENESS = 10  # Extraction goes first on a machine that does both.

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Assignment:
    database: Database
    settings: Settings
    token: str

    def run(self) -> runs.Run:
        with self.database.write() as connection:
            return runs.held(connection, self.token)

    def report(self, line: str) -> None:
        """For whoever waits for the run. Not worth stopping for."""
        with suppress(Unavailable), self.database.write() as connection:
            runs.report(connection, self.token, line)


def _work() -> None:
    os.nice(_NICENESS)
    name, token = sys.argv[1:]
    settings = load_settings()
    assignment, failure = Assignment(Database(settings), settings, token), None
    try:
        import_module(CHORES[name].module).work(assignment)
    except runs.Superseded:
        return
    except KeyxError as error:
        failure = str(error)
    except Exception as error:
        log.exception("the %s run failed", name)
        failure = f"{type(error).__name__}: {error}".partition("\n")[0]
    patiently(lambda: runs.finish(assignment.database, token, failure))


if __name__ == "__main__":
    run_as_child(_work)
