"""Naming the process that holds a lease, so that a neighbour can see it die and need not wait for the lease to end."""

import os
import socket
from functools import cache
from pathlib import Path


def this_process() -> str:
    return f"{_pid_space() or socket.gethostname()} {os.getpid()}"


def is_gone(holder: str) -> bool:
    """False wherever it cannot be known: the lease's end then decides."""
    space, _, pid = holder.rpartition(" ")
    if space != _pid_space():
        return False
    try:
        os.kill(int(pid), 0)
        # In a container with no init, nobody reaps an orphan.
        return _state(int(pid)) == "Z"
    except OSError as error:
        return isinstance(error, ProcessLookupError)


def is_stopped(pid: int) -> bool:
    """As by SIGSTOP. False wherever it cannot be known."""
    try:
        return _state(pid) == "T"
    except OSError:
        return False


def _state(pid: int) -> str:
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2][1:2].decode()


@cache
def _pid_space() -> str | None:
    """Linux only. A host name would not do: containers can share one without sharing process ids."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {Path('/proc/self/ns/pid').readlink()}"
    except OSError:
        return None
