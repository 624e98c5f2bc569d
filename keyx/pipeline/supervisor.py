"""Child processes that are restarted when they exit, and that never outlive their parent."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn, Self

from keyx import logs
from keyx.errors import KeyxError
from keyx.process import tune
from keyx.settings import Settings, load_settings

_CANNOT_WORK = 78  # An exit status that no restart would cure.
_RESTART_SECONDS = 1
# Finish the batch in hand; else hand it back; else die. All within the 10 seconds that `docker stop` allows.
_STOPPING = ((signal.SIGTERM, 5), (signal.SIGQUIT, 4), (signal.SIGKILL, 60))
# Each process would start pools as wide as the machine.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

log = logging.getLogger(__name__)


class Supervisor:
    """Runs `python -m MODULE ARGUMENT...` for each named command. The module calls `run_as_child`."""

    def __init__(self, commands: Mapping[str, Sequence[str]], settings: Settings) -> None:
        self._commands = commands
        self._settings = settings
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._started: dict[str, float] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for number, seconds in _STOPPING:
            deadline = time.monotonic() + seconds
            for child in self._children.values():
                child.send_signal(number)
            while any(child.poll() is None for child in self._children.values()) and time.monotonic() < deadline:
                time.sleep(0.01)
        for name in list(self._children):
            self._forget(name)

    def tend(self) -> None:
        """Start whatever is not running."""
        for name, command in self._commands.items():
            if child := self._children.get(name):
                if child.poll() is None or time.monotonic() < self._started[name] + _RESTART_SECONDS:
                    continue
                if child.returncode == _CANNOT_WORK:
                    raise KeyxError(f"the {name} worker cannot run, for the reason above")
                log.warning("the %s worker ended with status %d; starting another", name, child.returncode)
                self._forget(name)
            self._started[name] = time.monotonic()
            self._children[name] = spawn(command, self._settings)

    def _forget(self, name: str) -> None:
        if lifeline := self._children.pop(name).stdin:
            lifeline.close()


def spawn(command: Sequence[str], settings: Settings) -> subprocess.Popen[bytes]:
    # Its own session keeps the terminal's Ctrl-C for this process, which then stops each child in order.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", *command],
        env={**os.environ, **_ONE_THREAD, **settings.as_environment()},
        stdin=subprocess.PIPE,
        start_new_session=True,
    )


def run_as_child(work: Callable[[], object]) -> None:
    tune()
    threading.Thread(target=_exit_with_parent, args=[os.dup(0)], daemon=True).start()
    try:
        settings = load_settings()
        logs.configure(settings.log_format, settings.log_level)
        work()
    except KeyxError as error:
        log.critical("%s", error)
        sys.exit(_CANNOT_WORK)
    except ImportError:
        log.exception("keyx is not fully installed")
        sys.exit(_CANNOT_WORK)


def exit_on(*numbers: signal.Signals) -> None:
    """Make these signals unwind the stack as Ctrl-C does, so that a batch in hand is given back."""

    def leave(*_: object) -> NoReturn:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        sys.exit(0)

    for number in numbers:
        signal.signal(number, leave)


def _exit_with_parent(lifeline: int) -> NoReturn:
    # Nothing is ever written to this pipe. The read returns when the parent is gone, however it went.
    os.read(lifeline, 1)
    os._exit(1)
