"""`keyx retrain` and `keyx models`: the learning loop's commands."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import keyx
from keyx.cli.messages import tell
from keyx.cli.progress import wait_for_documents
from keyx.errors import TrainingError
from keyx.exports import printable

if TYPE_CHECKING:
    from keyx.store.models import ModelVersion

app = typer.Typer(no_args_is_help=True, help="Look after model versions.", rich_markup_mode=None)

Name = Annotated[str, typer.Argument(metavar="NAME", help="As `keyx models list` shows it.")]
Wait = Annotated[bool, typer.Option("--wait", help="Wait for the reprocessing. With no broker, do the work.")]


def retrain(
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the end. With no broker, do the work.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Refit even with few new labels, or none.")] = False,
    seed: Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Fixes the random choices.")] = 0,
) -> None:
    """Refit on the stored labels, and promote a model that does better."""
    with keyx.Client() as client:
        if wait and not client.settings.broker_url:
            wait_for_documents(client)  # A document's language and its authors' keywords come with its result.
        run = client.retrain(force=force, seed=seed)
        tell(f"Refit {run.number} is {run.state}")
        if not wait:
            return
        run = client.wait_for(run, progress=tell)
        if any(outcome.verdict == "promoted" for outcome in run.outcomes):
            wait_for_documents(client)
        if run.failure:
            raise TrainingError(f"the refit failed: {run.failure}")


@app.command("list")
def list_models(as_json: Annotated[bool, typer.Option("--json", help="Print one JSON list.")] = False) -> None:
    """Show each version's data, figures and fate."""
    with keyx.Client() as client:
        versions = client.models.versions()
    if as_json:
        typer.echo(printable(json.dumps([asdict(version) for version in versions], default=datetime.isoformat)))
        return
    for line in (line for version in versions for line in _lines(version)):
        typer.echo(printable(line))


@app.command("import")
def import_models(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Written by `keyx train` or `keyx models export`.")],
    activate: Annotated[bool, typer.Option("--activate", help="Make them serve, with no test of quality.")] = False,
) -> None:
    """Store the bundles in a folder, and print their names."""
    with keyx.Client() as client:
        for name in client.models.add(folder):
            typer.echo(printable(name))
            if activate:
                client.models.activate(name)
    tell("Imported and active" if activate else "Imported; `keyx models activate NAME` makes one serve")


@app.command()
def export(name: Name, folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write a model to a folder, for `--model` or for another installation."""
    with keyx.Client() as client:
        client.models.export(name, folder)
    tell(f"Wrote {name} to {folder}")


@app.command()
def activate(name: Name, wait: Wait = False) -> None:
    """Make a model serve its language, with no test of its quality."""
    with keyx.Client() as client:
        tell(f"{name} {'is now' if client.models.activate(name) else 'was already'} active")
        if wait:
            wait_for_documents(client)


@app.command()
def rollback(
    language: Annotated[
        str | None, typer.Argument(metavar="[LANGUAGE]", help="Default: the one whose model changed last.")
    ] = None,
    wait: Wait = False,
) -> None:
    """Go back to the model that was active before."""
    with keyx.Client() as client:
        language, name = client.models.rollback(language)
        tell(f"{name} serves {language} again")
        if wait:
            wait_for_documents(client)


def _lines(version: "ModelVersion") -> Iterator[str]:
    stored = f"{version.created_at:%Y-%m-%d %H:%M} UTC" if version.created_at else "on disk"
    yield f"{version.name}  {version.fate}  {stored}"
    if figures := version.figures:
        yield (
            f"  from {version.parent}, on {figures['trained_on']:,} documents ({figures['partial']:,} partly reviewed) "
            f"with {figures['labels']:,} labels; seed {figures['seed']}"
        )
        yield f"  {version.comparison}"
