"""The process that runs parsers, so that a file which crashes one, hangs it or fills memory fails alone.

It takes a Job at a time on standard input, answers with lists of items until one is not full, and ends with its input.
"""

import os
import pickle
import signal
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from keyx.sources.formats import Format
from keyx.sources.options import ReadOptions
from keyx.sources.refusals import refusing
from keyx.sources.source import Item, Source

ITEMS_AT_ONCE = 256


@dataclass(frozen=True, slots=True)
class Job:
    format: Format
    file: Path  # What to open: the file itself, or a copy of what came packed or through a pipe.
    name: str
    path: Path | None
    head: bytes
    options: ReadOptions
    origin: str
    seconds: int
    memory_bytes: int


def serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not pass for an answer.
    jobs = os.fdopen(0, "rb")
    while jobs.peek(1):
        job: Job = pickle.load(jobs)
        items = refusing(job.name, _read(job))
        while True:
            _limit(job.seconds, job.memory_bytes)
            some = list(islice(items, ITEMS_AT_ONCE))
            _limit(0, job.memory_bytes)  # The parent may take its time over the answer.
            pickle.dump(some, answers)
            answers.flush()
            if len(some) < ITEMS_AT_ONCE:
                break


def _read(job: Job) -> Iterator[Item]:
    with job.file.open("rb") as stream:
        yield from job.format.load()(Source(job.name, job.path, job.head, stream, job.options, job.origin))


def _limit(seconds: int, memory_bytes: int) -> None:
    """The alarm ends even native code, and even if the parent has been killed meanwhile."""
    if sys.platform != "win32":
        import resource

        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(seconds)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        most = resource.getrlimit(resource.RLIMIT_AS)[1]
        if sys.platform == "linux" and (most == resource.RLIM_INFINITY or most > memory_bytes):
            resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, most))
