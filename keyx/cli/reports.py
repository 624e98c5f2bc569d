"""Commands that read what is stored."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

import keyx
from keyx.cli.submissions import exit_if_unknown, stored_id
from keyx.exports import Format, printable, write_results

if TYPE_CHECKING:
    from keyx.store.status import Status

Top = Annotated[int, typer.Option(min=1, max=15, metavar="K", help="Phrases a document, of the 15 that are stored.")]


def show(document_id: Annotated[str, typer.Argument(metavar="ID")], format: Format = "table", top: Top = 15) -> None:
    """Print one document's state and keyphrases."""
    with keyx.Client() as client:
        result = client.get(stored_id(client, document_id), top)
    exit_if_unknown([] if result else [document_id])
    write_results([result] if result else [], format, sys.stdout)


def status(as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False) -> None:
    """Show documents by state, the queues, the workers, and the latest failures and refusals."""
    with keyx.Client() as client:
        report = client.status()
    for line in [json.dumps(asdict(report), default=datetime.isoformat)] if as_json else _lines(report):
        typer.echo(printable(line))


def _lines(report: "Status") -> Iterator[str]:
    yield f"Database: {report.database}"
    yield f"Documents: {report.documents:,} ({', '.join(f'{n:,} {state}' for state, n in report.states.items())})"
    for model, count in sorted(report.models.items()):
        yield f"Model {model}: {count:,}"
    yield f"Active models: {', '.join(report.active_models.values())}"
    for run in report.latest_runs:
        yield f"Last {run.kind} run: {run.state}, queued {run.queued_at:%Y-%m-%d %H:%M:%S} UTC"
        notes = [*run.outcomes, run.failure, *(run.progress[-1:] if run.state == "running" else ())]
        yield from (f"  {note}" for note in notes if note)
    for name, queue in report.queues.items():
        oldest = "" if queue.oldest_seconds is None else f"; the oldest has waited {queue.oldest_seconds:,.0f} s"
        yield f"Queue {name}: {queue.live:,} live and {queue.bulk:,} bulk waiting, {queue.running:,} running{oldest}"
    for (role, device, host), count in Counter((w.role, w.device, w.host) for w in report.workers).items():
        yield f"Worker {role} at {host}: {count} process{'es' if count > 1 else ''}, device {device}"
    for name in report.unconsumed:
        yield f"Nobody consumes {name}"
    for heading, total, faults in (
        ("Failed", report.states["failed"], report.latest_failures),
        ("Refused", report.refused, report.latest_refusals),
    ):
        if faults:
            yield f"{heading}: {total:,}, latest first"
        for fault in faults:
            yield f"  {fault.at:%Y-%m-%d %H:%M:%S} UTC  {fault.subject}: {fault.reason}"
