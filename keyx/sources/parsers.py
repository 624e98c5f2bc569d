"""Child processes that parse files, each kept for the next file unless it has failed."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from keyx.errors import InvalidDocument
from keyx.process import cores
from keyx.sources.child import ITEMS_AT_ONCE, Job
from keyx.sources.formats import Format
from keyx.sources.source import Item, Source, too_large
from keyx.sources.streams import is_packed

MAX_SECONDS = 120  # For a document, or for the next few records of a file. A 1,000-page PDF takes a few.
MAX_MEMORY_BYTES = 2_000_000_000
_RETIRING_BYTES = 20_000_000  # After a larger file, the memory goes back to the system.


def files_at_once() -> int:
    """More than there are cores: files are handed on in order, so a child that is done may have to wait its turn."""
    return min(2 * cores(), cores() + 4)


class Parsers:
    """Threads may share one. Children start as they are needed, and none outlives this or the interpreter."""

    def __init__(self) -> None:
        self._idle: list[_Child] = []

    def start(self, source: Source, format: Format, cleanup: ExitStack) -> Iterator[Item]:
        """Begin to parse now. Closing `cleanup` stops that, if the items have not all been taken."""
        assert format.max_bytes is not None
        file = source.path if source.path and not is_packed(source.path) else _copied(source, format.max_bytes, cleanup)
        size = file.stat().st_size
        if size > format.max_bytes:
            raise too_large(format.max_bytes)
        child = self._child()
        cleanup.callback(self._release, child, size)
        described = source.name, source.path, source.head, source.options, source.origin
        child.send(Job(format, file, *described, MAX_SECONDS, MAX_MEMORY_BYTES))
        return child.answers(format)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().stop()

    def _child(self) -> "_Child":
        with suppress(IndexError):
            while (child := self._idle.pop()).process.poll() is not None:
                child.stop()
            return child
        return _Child()

    def _release(self, child: "_Child", size: int) -> None:
        if child.is_busy or size > _RETIRING_BYTES:
            child.stop()
        else:
            self._idle.append(child)


class _Child:
    def __init__(self) -> None:
        # -P and the path: it imports what this process would, and nothing else from the current folder.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from keyx.sources.child import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join(entry or "." for entry in sys.path), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent, which then stops its children.
        )
        self.stop = weakref.finalize(self, _stop, self.process)
        self.is_busy = False

    def send(self, job: Job) -> None:
        assert self.process.stdin
        self.is_busy = True
        with suppress(BrokenPipeError):  # The missing answer will tell.
            pickle.dump(job, self.process.stdin)
            self.process.stdin.flush()

    def answers(self, format: Format) -> Iterator[Item]:
        while self.is_busy:
            items = self._answer(format)
            self.is_busy = len(items) == ITEMS_AT_ONCE
            yield from items

    def _answer(self, format: Format) -> list[Item]:
        assert self.process.stdout
        began, timer = time.monotonic(), threading.Timer(MAX_SECONDS, self.process.kill)
        timer.daemon = True
        timer.start()
        try:
            items: list[Item] = pickle.load(self.process.stdout)
            return items
        except (EOFError, pickle.UnpicklingError):
            status = self.process.wait()
        finally:
            timer.cancel()
        if time.monotonic() - began >= MAX_SECONDS or (status < 0 and -status == signal.SIGALRM):
            raise InvalidDocument(f"the {format.name} parser took longer than the limit of {MAX_SECONDS} seconds")
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        raise InvalidDocument(f"the {format.name} parser crashed, or ran past its limit of memory ({how})")


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with suppress(BrokenPipeError), process:
        process.kill()


def _copied(source: Source, max_bytes: int, cleanup: ExitStack) -> Path:
    """The content in a file that a child can open and seek in."""
    file = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="keyx-"))) / "content"
    with file.open("wb") as copy:
        copy.writelines(source.pieces(max_bytes))
    return file
