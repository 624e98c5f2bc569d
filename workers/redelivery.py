"""Delivering an intake message again after its process died, ahead of the messages that were sent after it.

Left to Celery, it would come after them, and put an old version of a document in place of a new one.
"""

from contextlib import suppress
from typing import Any

from celery import bootsteps
from celery.worker import consumer, request
from kombu import Message
from redis import RedisError

MAX_DELIVERIES = 6  # At the head of its queue, a message that kills its process would hold up all others.
_COUNT_SECONDS = 86_400


class Restorer(bootsteps.StartStopStep):  # type: ignore[misc]
    """Before intake reads a queue, puts back what an earlier process or connection left unacknowledged."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def start(self, parent: consumer.Consumer) -> None:
        channel = parent.task_consumer.channel
        if channel.ack_emulation:
            with channel.conn_or_acquire() as client:
                newest_first = client.zrange(channel.unacked_index_key, 0, -1, desc=True)
            for tag in map(bytes.decode, newest_first):
                _put_back(channel, tag)


class Request(request.Request):  # type: ignore[misc]
    def reject(self, requeue: bool = False) -> None:
        """Celery calls this with `requeue` when the task's process has died."""
        if requeue and not self.acknowledged:
            with suppress(RedisError):
                _put_back(self.message.channel, self.message.delivery_tag)
                requeue = False
        super().reject(requeue)


def is_spent(message: Message) -> bool:
    """Whether its process was cut off so often that it must be refused."""
    if not message.delivery_info.get("redelivered"):
        return False
    with message.channel.conn_or_acquire() as client:
        return int(client.get(_count_key(message.delivery_tag)) or 0) >= MAX_DELIVERIES


def _put_back(channel: Any, tag: str) -> None:
    with channel.conn_or_acquire() as client:
        client.pipeline().incr(_count_key(tag)).expire(_count_key(tag), _COUNT_SECONDS).execute()
    channel.qos.restore_by_tag(tag)


def _count_key(tag: str) -> str:
    return f"keyx.deliveries.{tag}"
