"""A worker's main process: it keeps its queues awake, and reports messages that reach no task.

It never opens the database, whose connections its forked children would inherit.
"""

import logging
from collections.abc import Callable
from typing import Any
from uuid import uuid4

from celery import bootsteps
from celery.worker import consumer, loops
from kombu import Message

from keyx.errors import Unavailable
from keyx.pipeline.stages import QUEUED_ROLES
from keyx.workers import redelivery, resources

_TICK_SECONDS = 1
_MALFORMED = (TypeError, ValueError, LookupError, AttributeError)  # What Celery raises on data of the wrong shape.

log = logging.getLogger(__name__)


class Ticker(bootsteps.StartStopStep):  # type: ignore[misc]
    """Puts a message in each empty queue but intake's. Its task sweeps and claims, so Redis may lose all the others."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    _timer: Any = None

    def start(self, parent: consumer.Consumer) -> None:
        self.stop(parent)
        self._timer = parent.timer.call_repeatedly(_TICK_SECONDS, self._tick, (parent,))

    def stop(self, parent: consumer.Consumer) -> None:
        if self._timer:
            self._timer.cancel()

    def _tick(self, parent: consumer.Consumer) -> None:
        for role in QUEUED_ROLES.values():
            if parent.task_consumer.consuming_from(role.queue):
                resources.broker().wake(role, window=1)


class Consumer(consumer.Consumer):  # type: ignore[misc]
    """Celery would only log these messages, with their documents' text, and drop them."""

    def __init__(self, *args: Any, app: Any, **kwargs: Any) -> None:
        app.steps["consumer"].update([Ticker, redelivery.Restorer])
        super().__init__(*args, app=app, **kwargs)

    def loop(self, *args: Any) -> None:
        try:
            loops.asynloop(*args)
        except _MALFORMED as error:
            # Kombu has taken something off the queue that it cannot unwrap. Celery carries on only after this error.
            self._report(uuid4(), f"it is not a Celery message: {type(error).__name__}: {error}")
            raise ConnectionError("an unreadable message") from error

    def create_task_handler(self, *args: Any) -> Callable[[Message], None]:
        handle = super().create_task_handler(*args)

        def guarded(message: Message) -> None:
            if redelivery.is_spent(message):
                self._refuse(message, f"intake was cut off {redelivery.MAX_DELIVERIES} times while it held it")
                return
            try:
                handle(message)
            except _MALFORMED as error:
                # Unhandled, it would stop this process, and then each one that gets the message back.
                self.on_invalid_task(None, message, error)

        return guarded

    def on_unknown_message(self, body: object, message: Message) -> None:
        self._refuse(message, "it is not a Celery task")

    def on_unknown_task(self, body: object, message: Message, exc: Exception) -> None:
        self._refuse(message, f"there is no task named {exc}")

    def on_invalid_task(self, body: object, message: Message, exc: Exception) -> None:
        self._refuse(message, f"it is not a Celery task in JSON: {exc}")

    def on_decode_error(self, message: Message, exc: Exception) -> None:
        self.on_invalid_task(None, message, exc)

    def _refuse(self, message: Message, reason: str) -> None:
        self._report(message.properties.get("correlation_id") or uuid4(), reason)
        message.reject_log_error(log, self.connection_errors)

    def _report(self, identifier: object, reason: str) -> None:
        try:
            resources.broker().report(f"message {identifier}", reason)
        except Unavailable as error:
            log.warning("refused message %s: %s; %s", identifier, reason, error)
