"""`keyx worker`: the processes that each role needs, kept running."""

import logging
import signal
import time
from collections.abc import Sequence

from keyx.bundles import model_names
from keyx.errors import InvalidOption
from keyx.pipeline import local
from keyx.pipeline.devices import on_gpu, settle_device
from keyx.pipeline.stages import BEAT, CHORES, HARVEST, INTAKE, STAGES, TRAIN, Stage, needed_stages
from keyx.pipeline.supervisor import Supervisor, exit_on
from keyx.process import can_train, check_trainable, cores
from keyx.settings import Settings
from keyx.store import jobs
from keyx.store.database import Database
from keyx.workers.beat import timetable
from keyx.workers.broker import Broker

ROLES = (INTAKE, *STAGES, *CHORES, BEAT)

log = logging.getLogger(__name__)


def run_workers(settings: Settings, roles: Sequence[str], concurrency: int | None) -> None:
    """Run until a signal says to stop. With no roles, run all that these settings need."""
    check_roles(settings, roles)
    # Once running, workers wait for a server that is down. At the start it is more likely a wrong setting.
    database = Database(settings)
    needed = needed_stages(settings.mode, jobs.occupied_stages(database))
    database.close()
    if settings.broker_url:
        broker = Broker(settings.broker_url)
        broker.check()
        broker.close()
    model_names(settings.model)
    stages = [stage for stage in STAGES.values() if stage.name in roles] if roles else needed
    settled = settle_device(settings, stages)
    commands = role_commands(settled, stages, INTAKE in roles or not roles, concurrency or cores())
    commands |= _chore_commands(settings, roles or _default_chores(settings))
    exit_on(signal.SIGTERM, signal.SIGINT, signal.SIGQUIT)
    with Supervisor(commands, settled) as supervisor:
        log.info("running %s on %s", ", ".join(commands), database.name)
        while True:
            supervisor.tend()
            time.sleep(0.2)


def check_roles(settings: Settings, roles: Sequence[str]) -> None:
    for role in roles:
        if role not in ROLES:
            raise InvalidOption(f"there is no role {role!r}; the roles are {', '.join(ROLES)}")
    if INTAKE in roles and not settings.broker_url:
        raise InvalidOption("the intake role reads Celery messages, and so needs KEYX_BROKER_URL")
    if TRAIN.name in roles:
        check_trainable()
    timetable(settings)


def _default_chores(settings: Settings) -> list[str]:
    scheduled = timetable(settings)
    if not (trains := can_train()):
        log.warning("no train role here, so no refits: it needs torch, from pip install '.[train]'")
    wanted = {TRAIN.name: trains, HARVEST.name: HARVEST.name in scheduled}
    chores = [name for name, is_wanted in wanted.items() if is_wanted]
    return chores + [BEAT] * any(name in scheduled for name in chores)


def _chore_commands(settings: Settings, roles: Sequence[str]) -> dict[str, list[str]]:
    commands = {
        name: ["keyx.workers", name, "1"] if settings.broker_url else ["keyx.pipeline.local", name]
        for name in CHORES
        if name in roles
    }
    return commands | ({BEAT: ["keyx.workers.beat"]} if BEAT in roles else {})


def role_commands(settled: Settings, stages: Sequence[Stage], intake: bool, concurrency: int) -> dict[str, list[str]]:
    if not settled.broker_url:
        return local.commands(stages, settled, concurrency)
    # One intake process stores messages in the order they were sent.
    processes = {INTAKE: 1} if intake else {}
    processes |= {stage.name: 1 if on_gpu(stage, settled) else concurrency for stage in stages}
    return {role: ["keyx.workers", role, str(count)] for role, count in processes.items()}
