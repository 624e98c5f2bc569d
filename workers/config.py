"""Celery's settings, chosen so that Redis may restart and workers may die."""

from typing import Any

from kombu import Exchange, Queue

from keyx.errors import InvalidOption
from keyx.pipeline.stages import BACKFILL, INGEST, INTAKE_QUEUES, QUEUED_ROLES
from keyx.settings import Settings

TIMEOUTS = {"socket_timeout": 4, "socket_connect_timeout": 4, "socket_keepalive": True}


def broker_url(settings: Settings) -> str:
    if not settings.broker_url:
        raise InvalidOption("Celery workers need KEYX_BROKER_URL, such as redis://localhost:6379/0")
    return settings.broker_url


def transport_options(settings: Settings, *, intake: bool) -> dict[str, Any]:
    return {
        **TIMEOUTS,
        "health_check_interval": 10,
        "queue_order_strategy": "priority",
        # Only intake messages are worth keeping. Kombu 5.7.0 can crash on them when Redis dies.
        "ack_emulation": intake,
        # For when no intake process takes a killed one's place: another has its message well within a lease.
        "visibility_timeout": settings.lease_seconds / 3,
        "unacked_restore_interval": 2,
        "unacked_restore_throttle": 1,
        "unacked_mutex_expire": 10,
        # With the default keys, that short timeout would also resend another application's running tasks.
        "unacked_key": "keyx.unacked",
        "unacked_index_key": "keyx.unacked_index",
        "unacked_mutex_key": "keyx.unacked_mutex",
    }


def celery_config(settings: Settings) -> dict[str, Any]:
    queues = [*INTAKE_QUEUES, *(role.queue for role in QUEUED_ROLES.values())]
    return {
        # These two outrank CELERY_BROKER_URL, which may be set for another application.
        "broker_read_url": broker_url(settings),
        "broker_write_url": broker_url(settings),
        "broker_url": broker_url(settings),
        "broker_transport_options": transport_options(settings, intake=True),
        "broker_connection_max_retries": None,
        "broker_connection_retry_on_startup": True,
        "broker_channel_error_retry": True,
        "accept_content": ["json"],
        "task_ignore_result": True,
        "task_queues": [Queue(name, Exchange(name), name) for name in queues],
        "task_default_queue": INGEST,
        "task_routes": {BACKFILL: {"queue": BACKFILL}},
        "beat_scheduler": "keyx.workers.beat:Scheduler",
        "worker_consumer": "keyx.workers.consumer:Consumer",
        "worker_prefetch_multiplier": 1,
        "worker_cancel_long_running_tasks_on_connection_loss": False,
        "worker_proc_alive_timeout": 30,
    }
