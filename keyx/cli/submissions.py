"""Commands that change what is stored."""

import os
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

import keyx
from keyx.cli.messages import tell
from keyx.cli.options import AbstractOption, ColumnOption, DateOrderOption, IdOption, Paths, SheetOption, TitleOption
from keyx.cli.progress import wait_for_documents
from keyx.cli.reading import Reading, read_options
from keyx.results import State

if TYPE_CHECKING:
    from keyx.client import Client
    from keyx.pipeline.intake import Selection
    from keyx.store.deliveries import Effect

Wait = Annotated[bool, typer.Option("--wait", help="Wait for the results. With no broker, do the work.")]

_EFFECTS: "dict[Effect, str]" = {
    "new": "new",
    "changed": "changed",
    "relabelled": "with new keyphrases only",
    "unchanged": "unchanged",
    "outdated": "ignored as older than what is stored",
    "repeated": "repeating an id",
    "deleted": "deleted at their source",
}


def ingest(
    paths: Paths,
    wait: Wait = False,
    bulk: Annotated[bool, typer.Option("--bulk", help="A backfill: let other documents go first.")] = False,
    language: Annotated[str | None, typer.Option(metavar="L", help="Tag every document with this language.")] = None,
    identifier: IdOption = None,
    title: TitleOption = None,
    abstract: AbstractOption = None,
    column: ColumnOption = None,
    sheet: SheetOption = None,
    date_order: DateOrderOption = None,
) -> None:
    """Store documents and queue them for extraction."""
    record = {"id": identifier, "title": title, "text": abstract}
    reading = Reading(paths, language, read_options(column, sheet, date_order), record)
    with keyx.Client() as client:
        effects = client.submit(reading.with_deletions(), bulk=bulk).effects
        finish(client, summary(effects, reading.refused), wait=wait, bulk=bulk)
    reading.exit_if_refused()


def reprocess(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]")] = None,
    stale: Annotated[bool, typer.Option("--stale", help="Those that lack the present model or its tagger.")] = False,
    failed: Annotated[bool, typer.Option("--failed", help="Those that failed.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="Every document.")] = False,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Those whose result is this model's.")] = None,
    language: Annotated[str | None, typer.Option(metavar="L", help="Those in this language.")] = None,
    state: Annotated[State | None, typer.Option(help="Those in this state.")] = None,
    wait: Wait = False,
) -> None:
    """Queue documents again. Their old keyphrases stay readable meanwhile."""
    is_filtered = (model, language, state) != (None, None, None)
    if sum(map(bool, (ids, stale, failed, everything or (is_filtered and not stale and not failed)))) != 1:
        raise typer.BadParameter(
            "give either ids or one of --stale, --failed and --all, or --model, --language, --state"
        )
    selection: Selection = "stale" if stale else "failed" if failed else "all"
    with keyx.Client() as client:
        unknown = client.reprocess(stored_id(client, given) for given in ids) if ids else []
        if ids:
            count = len(set(ids)) - len(unknown)
        else:
            count = client.reprocess_selection(selection, model=model, language=language, state=state)
        finish(client, f"Documents queued: {count:,}", wait=wait, bulk=not ids)
    exit_if_unknown(unknown)


def delete(ids: Annotated[list[str], typer.Argument(metavar="ID")]) -> None:
    """Remove documents' text, results and labels."""
    with keyx.Client() as client:
        unknown = client.delete(stored_id(client, given) for given in ids)
    tell(f"Documents deleted: {len(set(ids)) - len(unknown):,}")
    exit_if_unknown(unknown)


def stored_id(client: "Client", given: str) -> str:
    """A file is stored under its resolved path, and may be named as it was when ingested."""
    return os.path.realpath(given) if os.access(given, os.F_OK) and client.get(given) is None else given


def exit_if_unknown(ids: list[str]) -> None:
    for document_id in ids:
        tell(f"keyx: no document has the id {document_id!r}")
    if ids:
        raise typer.Exit(1)


def summary(effects: "Counter[Effect]", refused: int) -> str:
    counts = [f"{effects[effect]:,} {words}" for effect, words in _EFFECTS.items() if effects[effect]]
    counts += [f"{refused:,} refused"] if refused else []
    return f"Documents: {', '.join(counts) or 'none'}"


def finish(client: "Client", message: str, *, wait: bool, bulk: bool) -> None:
    if client.broker_failed:
        raise typer.Exit(1)  # The client has said why.
    tell(message)
    if wait and wait_for_documents(client, bulk=bulk):
        raise typer.Exit(1)
