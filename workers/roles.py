"""`keyx worker`: the processes that each role needs, kept running."""

import logging
import signal
import time
from collections.abc import Sequence

from keyx.bundles import model_names
from keyx.errors import InvalidOption
from keyx.pipeline import local
from keyx.pipeline.stages import STAGES
from keyx.pipeline.supervisor import Supervisor, cores, exit_on
from keyx.settings import Settings
from keyx.store.database import Database
from keyx.workers.broker import Broker

INTAKE = "intake"
ROLES = (INTAKE, *STAGES)

log = logging.getLogger(__name__)


def run_workers(settings: Settings, roles: Sequence[str], concurrency: int | None) -> None:
    """Run until a signal says to stop. With no roles, run all that these settings allow."""
    commands = _commands(settings, roles, concurrency or cores())
    # Once running, workers wait for a server that is down. At the start it is more likely a wrong setting.
    database = Database(settings)
    database.check()
    database.close()
    if settings.broker_url:
        broker = Broker(settings.broker_url)
        broker.check()
        broker.close()
    model_names(settings.model)
    exit_on(signal.SIGTERM, signal.SIGINT, signal.SIGQUIT)
    with Supervisor(commands, settings) as supervisor:
        log.info("running %s on %s", ", ".join(commands), database.name)
        while True:
            supervisor.tend()
            time.sleep(0.2)


def _commands(settings: Settings, roles: Sequence[str], concurrency: int) -> dict[str, list[str]]:
    for role in roles:
        if role not in ROLES:
            raise InvalidOption(f"there is no role {role!r}; the roles are {', '.join(ROLES)}")
    stages = [stage for stage in STAGES.values() if stage.name in roles or not roles]
    if not settings.broker_url:
        if INTAKE in roles:
            raise InvalidOption("the intake role reads Celery messages, and so needs KEYX_BROKER_URL")
        return local.commands(stages, concurrency)
    # One intake process stores messages in the order they were sent.
    processes = {INTAKE: 1} if INTAKE in roles or not roles else {}
    processes |= {stage.name: stage.processes or concurrency for stage in stages}
    return {role: ["keyx.workers", role, str(count)] for role, count in processes.items()}
