"""Celery beat, with its memory in the ledger: `python -m keyx.workers.beat`, or `celery -A keyx.workers.app beat`.

It records a run there, where a message could be lost, and the chore's worker finds it within a second. So it needs no
broker, any number of beats may run, and one that was down catches up.
"""

import logging
import signal
from datetime import UTC, datetime
from functools import partial
from typing import Any

from celery import Celery, beat, schedules

from keyx.errors import InvalidOption, Unavailable
from keyx.pipeline.stages import HARVEST, TRAIN
from keyx.pipeline.supervisor import exit_on, run_as_child
from keyx.settings import Settings
from keyx.store import runs
from keyx.workers import resources

_TICK_SECONDS = 1
_OUTAGE_SECONDS = 10
_MAX_SECONDS = 366 * 86_400

log = logging.getLogger("keyx.workers.beat")  # `__name__` is "__main__" under `keyx worker`.


def timetable(settings: Settings) -> dict[str, schedules.BaseSchedule]:
    """The schedule of each chore that has one."""
    app = Celery(set_as_current=False)  # For its clock, which is in UTC.
    given = {TRAIN.name: "refit_schedule", HARVEST.name: "harvest_schedule"}
    values = {chore: getattr(settings, name).strip().lower() for chore, name in given.items()}
    return {chore: _parse(value, given[chore], app) for chore, value in values.items() if value != "off"}


def _parse(value: str, name: str, app: Celery) -> schedules.BaseSchedule:
    try:
        if len(fields := value.split()) > 1:
            minute, hour, day_of_month, month, day_of_week = fields
            cron = schedules.crontab(minute, hour, day_of_week, day_of_month, month, app=app)
            cron.is_due(datetime.now(UTC))  # Refuses a day that never comes.
            return cron
        if 1 <= float(value) <= _MAX_SECONDS:
            return schedules.schedule(float(value), app=app)
    except (ValueError, RuntimeError, OverflowError, schedules.ParseException):
        pass
    raise InvalidOption(f"KEYX_{name.upper()}: must be a cron line such as '0 3 * * *', a number of seconds, or off")


class Scheduler(beat.Scheduler):  # type: ignore[misc]
    def setup_schedule(self) -> None:
        self._timetable = timetable(resources.settings())

    def tick(self, *_: Any, **__: Any) -> float:
        try:
            for chore, schedule in self._timetable.items():
                if runs.request_if_due(resources.database(), chore, partial(_is_due, schedule)):
                    log.info("queued a %s run", chore)
        except Unavailable as error:
            log.warning("%s; waiting for it", error)
            return _OUTAGE_SECONDS
        return _TICK_SECONDS


def _is_due(schedule: schedules.BaseSchedule, fired_at: datetime) -> bool:
    return bool(schedule.is_due(fired_at).is_due)


def _work() -> None:
    exit_on(signal.SIGTERM, signal.SIGQUIT, signal.SIGINT)
    beat.Service(Celery(set_as_current=False), scheduler_cls=Scheduler).start()


if __name__ == "__main__":
    run_as_child(_work)
