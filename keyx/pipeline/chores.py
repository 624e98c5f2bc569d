"""Holding a chore's run. A child process does the work, since native code would starve a thread that renews a lease."""

import logging
import subprocess
import threading
import time
from collections.abc import Generator
from contextlib import closing, suppress

from keyx.errors import Unavailable
from keyx.pipeline import holders, presence
from keyx.pipeline.stages import Chore
from keyx.pipeline.supervisor import spawn
from keyx.settings import Settings
from keyx.store import runs
from keyx.store.database import Database
from keyx.store.leases import Lease

_POLL_SECONDS = 0.1
_LEAVING_SECONDS = 3

log = logging.getLogger(__name__)


def attend(database: Database, settings: Settings, chore: Chore) -> Generator[None, None, None]:
    """Do the open run if it is free, and yield now and then while it lasts. Closing this hands the run back."""
    lease = Lease(chore.name, settings.lease_seconds, holders.this_process())
    if not runs.claim(database, lease, holders.is_gone):
        return
    renewed = awake = time.monotonic()
    is_frozen = False
    with spawn(["keyx.pipeline.assignment", chore.name, lease.token], settings) as child:
        try:
            while child.poll() is None:
                yield
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_POLL_SECONDS)
                if not holders.is_stopped(child.pid):
                    awake = time.monotonic()
                elif is_frozen := time.monotonic() - awake > lease.seconds:
                    log.warning("the %s process has been stopped for longer than the lease", chore.name)
                    return  # Renewing its lease would keep every later run waiting.
                if time.monotonic() - renewed > lease.seconds / 4:
                    with suppress(Unavailable):
                        if not runs.renew(database, lease):
                            return  # It is finished, or another's.
                        renewed = time.monotonic()
        finally:
            if has_died := bool(child.poll()):
                log.warning("the %s process ended with status %d", chore.name, child.returncode)
            child.kill()
            with suppress(Unavailable):
                runs.release(database, lease, is_charged=has_died or is_frozen)


class Attendant:
    """A worker's side of a chore. The run has its own thread, so a worker that also extracts is never held up."""

    def __init__(self, database: Database, settings: Settings, chore: Chore) -> None:
        self._arguments = database, settings, chore
        self._thread = threading.Thread()
        self._is_leaving = False
        presence.announce(database, chore.name, [chore.queue])

    def look(self) -> None:
        if not self._thread.is_alive():
            self._thread = threading.Thread(target=self._attend, daemon=True)
            self._thread.start()

    def close(self) -> None:
        """Hand the run back, so that a shutdown does not count as one of its attempts."""
        self._is_leaving = True
        if self._thread.is_alive():
            self._thread.join(_LEAVING_SECONDS)

    def _attend(self) -> None:
        with suppress(Unavailable), closing(attend(*self._arguments)) as attending:
            for _ in attending:
                if self._is_leaving:
                    return
