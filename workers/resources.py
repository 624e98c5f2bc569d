"""What a worker process keeps between tasks. Each is made on first use, and so after the fork."""

from contextlib import ExitStack, closing
from functools import cache

from keyx.pipeline.chores import Attendant
from keyx.pipeline.intake import Intake
from keyx.pipeline.runner import Runner
from keyx.pipeline.stages import Chore
from keyx.settings import load_settings
from keyx.store.database import Database
from keyx.workers.broker import Broker
from keyx.workers.config import broker_url

settings = cache(load_settings)
_open = ExitStack()


@cache
def broker() -> Broker:
    return Broker(broker_url(settings()))


@cache
def database() -> Database:
    return Database(settings())


@cache
def intake() -> Intake:
    return Intake(database(), settings(), broker().wake)


@cache
def runner() -> Runner:
    return Runner(database(), settings(), dedicated=True)


@cache
def attendant(chore: Chore) -> Attendant:
    return _open.enter_context(closing(Attendant(database(), settings(), chore)))


def close(**_: object) -> None:
    """For `worker_process_shutdown`."""
    _open.close()
