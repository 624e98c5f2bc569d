"""Time limits on a batch: soft < hard < lease, counted from the claim so that loading a model is not part of it."""

import faulthandler
import signal
from collections.abc import Iterator
from contextlib import contextmanager

_SOFT, _HARD = 0.75, 0.9
_STDERR = 2  # Celery replaces sys.stderr with something that is no file.


class TooSlow(BaseException):
    """Not an `Exception`, which the interrupted code might catch."""


@contextmanager
def time_limits(lease_seconds: float) -> Iterator[None]:
    """For the main thread of a process that keyx started: at the hard limit the process ends."""

    def interrupt(*_: object) -> None:
        raise TooSlow(f"extraction took longer than {_SOFT * lease_seconds:g} seconds")

    previous = signal.signal(signal.SIGALRM, interrupt)
    # This watchdog needs no GIL, so it stops native code too, and it prints where that was stuck.
    faulthandler.dump_traceback_later(_HARD * lease_seconds, exit=True, file=_STDERR)
    signal.setitimer(signal.ITIMER_REAL, _SOFT * lease_seconds)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
