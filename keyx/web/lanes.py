"""Extraction inside a request. Short texts take a thread; long ones a process, since native code holds the GIL."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from dataclasses import replace
from functools import cache

from anyio import CapacityLimiter, to_thread

from keyx.curation.lists import Blocks, arrange
from keyx.documents import Document
from keyx.pipeline.curating import Curating
from keyx.pipeline.serving import follow
from keyx.results import Result, Top
from keyx.settings import Settings
from keyx.store.database import Database
from keyx.web.problems import Problem

SHORT_CHARS = 30_000  # Some tens of milliseconds
_CHARS_PER_DOCUMENT = 300  # What even an empty one costs
_MAX_LONG_REQUESTS = 16  # Each holds its text while it waits.
_SPARE_PHRASES = 50  # To take the place of blocked ones
_WARM_UP = {"en": "Water quality in mountain rivers.", "es": "La calidad del agua en los ríos andinos."}


class Suggester:
    """The active models and the block list, for one thread at a time."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings.model_copy(update={"device": "cpu"})  # A GPU is for its worker.
        self.database = Database(settings)
        self._serving = follow(None, self.database, self._settings, settings.mode)
        self._blocked: list[str] = []
        self._blocks = Blocks([])
        self._serving.extractor.devices()
        self.suggest([Document(code, text, text, code) for code, text in _WARM_UP.items()], 10)

    def suggest(self, documents: Sequence[Document], top: Top) -> list[Result]:
        self._serving = follow(self._serving, self.database, self._settings, self._settings.mode)
        if (blocked := [block.phrase for block in Curating(self.database).blocked()]) != self._blocked:
            self._blocked, self._blocks = blocked, Blocks(blocked)  # Kept, since it caches the phrases' keys.
        wanted = top if top == "auto" else top + min(len(blocked), _SPARE_PHRASES)
        return [self._unblocked(result, top) for result in self._serving.extractor.extract(documents, wanted)]

    def _unblocked(self, result: Result, top: Top) -> Result:
        shown = [entry.keyphrase for entry in arrange(result.keyphrases, result.language, self._blocks) if entry.rank]
        return replace(result, keyphrases=shown if top == "auto" else shown[:top])


class Lanes:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._suggester = Suggester(settings)
        self._short = CapacityLimiter(1)
        self._long = asyncio.Lock()
        self._n_long = 0
        self._pool: ProcessPoolExecutor | None = None

    async def extract(self, documents: Sequence[Document], top: Top) -> list[Result]:
        if sum(document.size + _CHARS_PER_DOCUMENT for document in documents) <= SHORT_CHARS:
            return await to_thread.run_sync(self._suggester.suggest, documents, top, limiter=self._short)
        if self._n_long >= _MAX_LONG_REQUESTS:
            raise Problem(503, "too many long texts are waiting; try again, or send them to /v1/documents")
        self._n_long += 1
        try:
            async with self._long:
                return await self._in_child(documents, top)
        finally:
            self._n_long -= 1

    def close(self) -> None:
        self._end_child()
        self._suggester.database.close()

    async def _in_child(self, documents: Sequence[Document], top: Top) -> list[Result]:
        self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare_child)
        try:
            work = asyncio.wrap_future(self._pool.submit(_suggest, self._settings, documents, top))
            return await asyncio.wait_for(work, self._settings.lease_seconds)
        except (BrokenProcessPool, TimeoutError) as error:
            self._end_child()
            cause = "took too long" if isinstance(error, TimeoutError) else "lost its process"
            raise Problem(503, f"the extraction {cause}; try again, or send the texts to /v1/documents") from None

    def _end_child(self) -> None:
        if self._pool:
            for child in multiprocessing.active_children():  # The pool would wait for the text in hand.
                child.kill()
            self._pool.shutdown()
            self._pool = None


def _prepare_child() -> None:
    def exit_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The terminal's Ctrl-C is for the server, which ends this process.
    threading.Thread(target=exit_with_parent, daemon=True).start()


_child_suggester = cache(Suggester)


def _suggest(settings: Settings, documents: Sequence[Document], top: Top) -> list[Result]:
    return _child_suggester(settings).suggest(documents, top)
