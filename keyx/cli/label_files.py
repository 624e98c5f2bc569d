"""`keyx labels import` and `keyx labels export`."""

import sys
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import keyx
from keyx.cli.labels import Curator, app
from keyx.cli.messages import tell
from keyx.cli.options import SheetOption
from keyx.cli.reading import read_options
from keyx.cli.submissions import exit_if_unknown, stored_id

if TYPE_CHECKING:
    from keyx.curation.decisions import Decision

__all__ = ["app"]

_EFFECTS = {
    "accept": "accepted",
    "reject": "rejected",
    "add": "added",
    "edit": "edited",
    "finish": "reviews finished",
    "list": "in complete lists",
    "unchanged": "known already",
    "undecided": "with no decision",
    "refused": "refused",
}


@app.command("import")
def import_labels(
    paths: Annotated[
        list[str], typer.Argument(metavar="FILE", help="CSV, TSV, xlsx or JSON Lines; - for standard input.")
    ],
    curator: Curator,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=HEADING", help="The column that holds id, phrase, decision, replacement or curator."
        ),
    ] = None,
    sheet: SheetOption = None,
) -> None:
    """Store the decisions and the complete lists in files."""
    from keyx.sources.labels import Labelling, read_labels

    given: dict[str, list[Decision]] = defaultdict(list)
    undecided = refused = 0
    for item in (item for path in paths for item in read_labels(path, read_options(column, sheet, None), curator)):
        if not isinstance(item, Labelling):
            refused += 1
            tell(str(item))
        elif item.decisions:
            given[item.id] += item.decisions
        else:
            undecided += 1
    with keyx.Client() as client:
        receipt = client.labels.record(given)
    for identifier, cause in receipt.refused.items():
        tell(f"{identifier}: {cause}")
    effects = {**receipt.effects, "undecided": undecided, "refused": refused + len(receipt.refused)}
    counts = [f"{effects[effect]:,} {words}" for effect, words in _EFFECTS.items() if effects.get(effect)]
    tell(f"Labels: {', '.join(counts) or 'none'}")
    exit_if_unknown(receipt.unknown)
    if effects["refused"]:
        raise typer.Exit(1)


@app.command("export")
def export_labels(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]", help="Default: every document.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, max=100_000, metavar="N", help="The N that are most worth reviewing.")
    ] = None,
    format: Annotated[
        Literal["csv", "xlsx", "jsonl"] | None, typer.Option(help="Default: by the output's name, else csv.")
    ] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE")] = None,
) -> None:
    """Write a sheet of suggestions to fill in, or people's labels as JSON Lines."""
    from keyx.exports import labels
    from keyx.exports.targets import opened

    if ids and limit:
        raise typer.BadParameter("give either ids or --limit")
    chosen = format or (output.suffix.lower().lstrip(".") if output else "csv")
    if chosen == "xlsx" and not output and sys.stdout.isatty():
        raise typer.BadParameter("xlsx needs --output FILE")
    with keyx.Client() as client:
        wanted = [stored_id(client, given) for given in ids] if ids else None
        exit_if_unknown([identifier for identifier in wanted or () if not client.get(identifier)])
        reviews = client.labels.reviews(
            [found.id for found in client.labels.worth_reviewing(limit)] if limit else wanted
        )
        with opened(output) as out:
            if chosen == "xlsx":
                labels.write_xlsx(reviews, out.buffer)
            else:
                (labels.write_jsonl if chosen == "jsonl" else labels.write_csv)(reviews, out)
