"""The Celery application and its tasks."""

import logging
from typing import Any

from celery import Celery, signals
from celery.app.log import Logging
from celery.loaders.app import AppLoader

from keyx import logs
from keyx.pipeline import presence
from keyx.pipeline.stages import INTAKE, INTAKE_QUEUES
from keyx.workers import resources, tasks
from keyx.workers.config import celery_config


class Loader(AppLoader):  # type: ignore[misc]
    """Unlike Celery's signals, its hook runs for this application alone."""

    def on_worker_process_init(self) -> None:
        # A stage announces itself later, when its models are loaded and its device is known.
        if queues := [queue for queue in INTAKE_QUEUES if queue in self.app.amqp.queues.consume_from]:
            presence.announce(resources.database(), INTAKE, queues)


class Log(Logging):  # type: ignore[misc]
    """Whatever handlers Celery adds, also under its own command, write as keyx does."""

    def setup_handlers(self, logger: logging.Logger, *args: Any, **kwargs: Any) -> logging.Logger:
        for handler in super().setup_handlers(logger, *args, **kwargs).handlers:
            handler.setFormatter(logs.Formatter(resources.settings().log_format))
        return logger


# Neither current nor shared, so that importing keyx changes nothing for a host's own Celery application.
app = Celery("keyx", loader=Loader, log=Log, set_as_current=False)
app.add_defaults(lambda: celery_config(resources.settings()))

for _name, _function in {
    "keyx.ingest": tasks.ingest,
    "keyx.backfill": tasks.backfill,
    "keyx.reprocess": tasks.reprocess,
    "keyx.retrain": tasks.retrain,
    "keyx.refusal": tasks.refusal,
}.items():
    app.task(name=_name, base=tasks.IntakeTask, bind=True, shared=False)(_function)
app.task(name="keyx.wake", shared=False)(tasks.wake)
signals.task_failure.connect(tasks.report_failure)
signals.worker_process_shutdown.connect(resources.close)
