"""`keyx health`: whether this machine's workers are there, and whether their work is being taken.

Neither Celery's ping nor a worker's own report would do, since a process that has stopped consuming still gives both.
"""

import socket
import time
from collections.abc import Sequence
from contextlib import closing

from keyx.pipeline.presence import live_workers
from keyx.pipeline.stages import BEAT, CHORES, INTAKE, INTAKE_QUEUES, STAGES
from keyx.settings import Settings
from keyx.store import stalls
from keyx.store.database import Database
from keyx.workers.beat import timetable
from keyx.workers.broker import Broker
from keyx.workers.roles import check_roles

_POLL_SECONDS = 0.1


class _Queues(Broker):
    def next_messages(self) -> list[bytes]:
        """Kombu pushes on a list's left and pops on its right."""
        with self._connection() as connection:
            return list(filter(None, (connection.default_channel.client.lindex(queue, -1) for queue in INTAKE_QUEUES)))


def problems(settings: Settings, roles: Sequence[str], seconds: float) -> list[str]:
    """What is wrong and stays so for that long: any work waits a moment. Raises where a server cannot be used."""
    check_roles(settings, roles)
    with closing(Database(settings)) as database, closing(_Queues(settings.broker_url or "")) as queues:
        database.check()
        if settings.broker_url:
            queues.check()
        waiting = queues.next_messages() if INTAKE in roles else []

        def problem(role: str) -> str | None:
            if role == BEAT:
                return _missed_schedule(database, settings)
            if not any((w.role, w.host) == (role, socket.gethostname()) for w in live_workers(database)):
                return f"no {role} worker reports from this machine"
            if role == INTAKE and waiting and queues.next_messages() == waiting:
                return "messages wait for intake, and none is being taken"
            if role in STAGES and stalls.is_stage_unattended(database, role):
                return f"documents wait for the {role} stage, and none is being taken"
            if role in CHORES and stalls.is_chore_unattended(database, role):
                return f"a {role} run waits, and is not being taken"
            return None

        deadline = time.monotonic() + seconds
        while (found := {role: cause for role in roles if (cause := problem(role))}) and time.monotonic() < deadline:
            roles = list(found)
            time.sleep(_POLL_SECONDS)
        return list(found.values())


def _missed_schedule(database: Database, settings: Settings) -> str | None:
    fired = stalls.last_fired(database)
    for chore, schedule in timetable(settings).items():
        if chore not in fired or schedule.is_due(fired[chore]).is_due:
            return f"no beat is keeping the {chore} schedule"
    return None
