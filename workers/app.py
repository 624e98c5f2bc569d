"""The Celery application and its tasks."""

from celery import Celery, signals

from keyx.workers import resources, tasks
from keyx.workers.config import celery_config

# Neither current nor shared, so that importing keyx changes nothing for a host's own Celery application.
app = Celery("keyx", set_as_current=False)
app.add_defaults(lambda: celery_config(resources.settings()))

for _name, _function in {
    "keyx.ingest": tasks.ingest,
    "keyx.backfill": tasks.backfill,
    "keyx.reprocess": tasks.reprocess,
    "keyx.refusal": tasks.refusal,
}.items():
    app.task(name=_name, base=tasks.IntakeTask, bind=True, shared=False)(_function)
app.task(name="keyx.stage", shared=False)(tasks.stage)
signals.task_failure.connect(tasks.report_failure)
