"""What each message does. The work itself is the pipeline's."""

import logging
from collections.abc import Mapping
from typing import Any

from celery import Task

from keyx.documents import MAX_ID_BYTES, parse_id
from keyx.errors import InvalidDocument, InvalidOption, KeyxError
from keyx.logs import describe, log_document
from keyx.pipeline.outages import patiently
from keyx.pipeline.stages import CHORES, STAGES, TRAIN
from keyx.store import refusals, runs
from keyx.workers import redelivery, resources

_FILTERS = ("selection", "model", "language", "state")

log = logging.getLogger(__name__)


class IntakeTask(Task):  # type: ignore[misc]
    """Its message may be the only copy of a document, so it is acknowledged once that is stored."""

    acks_late = True
    reject_on_worker_lost = True
    Request = redelivery.Request
    throws = (InvalidDocument, InvalidOption)

    @property
    def source(self) -> str:
        return f"{self.name} message {self.request.id}"


def report_failure(sender: Task, task_id: str, exception: BaseException, **_: object) -> None:
    """For `task_failure`."""
    if isinstance(sender, IntakeTask) and sender.name != "keyx.refusal":
        cause = str(exception).partition("\n")[0]
        reason = cause if isinstance(exception, KeyxError) else describe(exception)
        resources.broker().report(f"{sender.name} message {task_id}", reason)


def ingest(task: IntakeTask, documents: object) -> None:
    _submit(task, documents, bulk=False)


def backfill(task: IntakeTask, documents: object) -> None:
    _submit(task, documents, bulk=True)


def reprocess(task: IntakeTask, ids: object) -> None:
    if isinstance(ids, Mapping):
        _reprocess_selection(ids)
        return
    positions, refused = {}, {}
    for index, value in enumerate(_listed(ids, "ids")):
        try:
            positions[parse_id(value)] = index
        except InvalidDocument as error:
            refused[index] = str(error)
    for unknown in patiently(lambda: resources.intake().reprocess(positions)):
        refused[positions[unknown]] = f"no document has the id {unknown!r}"
    _refuse(task, refused, {index: identifier for identifier, index in positions.items()})


def refusal(task: IntakeTask, reasons: Mapping[str, str], ids: Mapping[str, str] | None = None) -> None:
    for source, reason in reasons.items():
        log.warning("refused %s: %s", source, reason, extra={"document": ids and ids.get(source)})
    patiently(lambda: refusals.record(resources.database(), reasons))


def retrain(task: IntakeTask) -> None:
    patiently(lambda: runs.request(resources.database(), TRAIN.name, {}))
    resources.broker().wake(TRAIN)


def wake(name: str) -> None:
    if name in CHORES:
        resources.attendant(CHORES[name]).look()
        return
    for busy in resources.runner().run(STAGES[name]):
        resources.broker().wake(busy)


def _reprocess_selection(filters: Mapping[str, Any]) -> None:
    # An empty or misspelt filter must not come to mean every document.
    if not filters or None in filters.values() or not filters.keys() <= set(_FILTERS):
        raise InvalidOption(f"a selection gives a value for one or more of: {', '.join(_FILTERS)}")
    patiently(lambda: resources.intake().reprocess_selection(**filters))


def _submit(task: IntakeTask, documents: object, *, bulk: bool) -> None:
    records = [documents] if isinstance(documents, Mapping) else _listed(documents, "documents")
    refused = patiently(lambda: resources.intake().submit(records, bulk=bulk)).refused
    ids = {}
    for index in range(len(records)) if log.isEnabledFor(logging.DEBUG) else refused:
        if isinstance(record := records[index], Mapping) and isinstance(record.get("id"), str | int):
            ids[index] = str(record["id"])[:MAX_ID_BYTES]
            if index in refused:
                refused[index] += f" (id {ids[index][:100]!r})"
            else:
                log_document(log, logging.DEBUG, ids[index], f"accepted from {task.source}")
    _refuse(task, refused, ids)


def _listed(argument: object, what: str) -> list[Any]:
    if not isinstance(argument, list):
        raise InvalidDocument(f"its one argument must be a list of {what}")
    return argument


def _refuse(task: IntakeTask, refused: Mapping[int, str], ids: Mapping[int, str]) -> None:
    sources = {index: f"{task.source}, record {index + 1}" for index in sorted(refused)}
    reasons = {source: refused[index] for index, source in sources.items()}
    refusal(task, reasons, {source: ids[index] for index, source in sources.items() if index in ids})
