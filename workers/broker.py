"""Sending keyx's own messages.

A stage message names no documents: it tells a worker to claim the best batch that the ledger has at that moment.
So a deposit overtakes a backfill however much of that was announced, and a lost or doubled message does no harm.
"""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from celery import Celery
from kombu import Connection
from kombu.exceptions import KombuError
from redis import RedisError

from keyx.errors import Unavailable
from keyx.pipeline.stages import INGEST, Role
from keyx.settings import address
from keyx.workers.config import TIMEOUTS

WINDOW = 16  # The most messages that a sender lets a stage's queue hold.
_MIN_PAUSE_SECONDS = 1

log = logging.getLogger(__name__)


class Broker:
    """Connects on first use. Safe to share between threads and across a fork."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._sender = Celery(set_as_current=False)
        self._connections: dict[int, Connection] = {}
        self._lock = threading.Lock()
        self._paused_until = 0.0
        self.failed = False  # Whether a wake-up has gone unsent.

    def wake(self, role: Role, window: int = WINDOW) -> None:
        """Never raises: the jobs are safe in the ledger, and each worker also wakes itself on a timer."""
        if (started := time.monotonic()) < self._paused_until:
            return
        try:
            with self._connection() as connection:
                waiting = connection.default_channel.queue_declare(role.queue).message_count
                # Two for one, so that the number of busy workers doubles with each round of batches.
                for _ in range(min(2, window - waiting)):
                    self._send(connection, "keyx.wake", role.name, role.queue)
            self._paused_until = 0.0
        except Unavailable as error:
            if not self._paused_until:
                log.warning("%s; what is stored will be extracted when it is back", error)
            self.failed = True
            # Or a frozen Redis would cost every batch a timeout. One that refuses at once is soon tried again.
            self._paused_until = time.monotonic() + max(_MIN_PAUSE_SECONDS, 2 * (time.monotonic() - started))

    def report(self, source: str, reason: str) -> None:
        """Have a refusal recorded, from a process that must not open the database."""
        with self._connection() as connection:
            self._send(connection, "keyx.refusal", {source: reason}, INGEST)

    def check(self) -> None:
        with self._connection() as connection:
            connection.default_channel.queue_declare(INGEST)

    def close(self) -> None:
        if connection := self._connections.pop(os.getpid(), None):
            connection.collect()

    def _send(self, connection: Connection, task: str, argument: Any, queue: str) -> None:
        self._sender.send_task(task, [argument], queue=queue, connection=connection, retry=False, ignore_result=True)

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        with self._lock:
            try:
                if os.getpid() not in self._connections:
                    options = {**TIMEOUTS, "max_retries": 0, "ack_emulation": False}
                    self._connections[os.getpid()] = Connection(self._url, transport_options=options)
                yield self._connections[os.getpid()]
            except (KombuError, RedisError, OSError, ValueError) as error:
                self.close()
                raise Unavailable(f"cannot use the broker at {address(self._url)}: {str(error).rstrip('.')}") from None
