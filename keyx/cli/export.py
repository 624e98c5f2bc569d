"""`keyx export`: every stored result, for programs, spreadsheets and DSpace."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

import keyx
from keyx.cli.messages import tell
from keyx.cli.moments import parse_moment
from keyx.errors import InvalidOption
from keyx.exports import printable, write_results
from keyx.exports.dspace import FIELD, MAX_ROWS, Tally, batch_files
from keyx.exports.targets import fill_folder, is_stdout, opened
from keyx.results import Result


def export(
    format: Annotated[
        Literal["jsonl", "csv", "table", "dspace"], typer.Option(help="dspace is its batch CSV.")
    ] = "jsonl",
    top: Annotated[int | None, typer.Option(min=1, metavar="K", help="Phrases a document. Default: all.")] = None,
    min_score: Annotated[float, typer.Option(min=0, max=1, metavar="S", help="Leave out lower-scored phrases.")] = 0,
    changed_since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only results changed since, such as 2026-05-31. In UTC.")
    ] = None,
    language: Annotated[str | None, typer.Option(metavar="L", help="Only documents in this language.")] = None,
    id_prefix: Annotated[str, typer.Option(metavar="TEXT", help="Only documents whose id starts so.")] = "",
    output: Annotated[
        Path | None, typer.Option(metavar="PATH", help="A file. For dspace a folder, unless it ends in .csv.")
    ] = None,
    items: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For dspace: its metadata export, which has the items' UUIDs.")
    ] = None,
) -> None:
    """Print every document's result, or write files for DSpace's batch import."""
    from keyx.documents import parse_language

    since = parse_moment(changed_since, "--changed-since")
    try:
        code = parse_language(language or None)
    except InvalidOption as error:
        raise typer.BadParameter(str(error), param_hint="--language") from None
    if items and format != "dspace":
        raise typer.BadParameter("it goes with --format dspace", param_hint="--items")
    with keyx.Client() as client:
        results = _selected(client.results(top, changed_since=since), min_score, code, id_prefix)
        if format == "dspace":
            _export_to_dspace(results, output, items)
        else:
            with opened(output) as out:
                write_results(results, format, out)


def _selected(results: Iterable[Result], min_score: float, language: str | None, id_prefix: str) -> Iterator[Result]:
    for result in results:
        if result.id.startswith(id_prefix) and (not language or result.language == language):
            kept = [keyphrase for keyphrase in result.keyphrases if keyphrase.score >= min_score]
            yield result if len(kept) == len(result.keyphrases) else replace(result, keyphrases=kept)


def _export_to_dspace(results: Iterable[Result], output: Path | None, items: Path | None) -> None:
    from keyx.exports.items import Items, uuid_in

    tally = Tally()
    files = batch_files(results, Items(items).uuid if items else uuid_in, tally)
    if output and not is_stdout(output) and output.suffix.lower() != ".csv":
        for path in fill_folder(output, files):
            typer.echo(printable(str(path)))
    elif (only := next(files, None)) or not tally.without_uuid:
        if next(files, None):
            raise InvalidOption(
                f"DSpace needs a file for each language and each {MAX_ROWS:,} items, and these results need several; "
                "give --output FOLDER, or choose fewer with --language or --changed-since"
            )
        with opened(output) as out:
            out.write(only.text if only else f"id,{FIELD}\n")
    _report(tally, items)


def _report(tally: Tally, items: Path | None) -> None:
    tell(f"Items: {tally.items:,}")
    for count, what in (
        (tally.without_keyphrases, "Documents left out for having no keyphrases"),
        (tally.repeated, "Documents left out for being the same item as another"),
        (tally.unsafe_phrases, "Phrases left out that DSpace would cut or a spreadsheet would run"),
    ):
        if count:
            tell(f"{what}: {count:,}")
    if tally.without_uuid:
        cause = f"{items} has no one item for them" if items else "give DSpace's metadata export with --items FILE"
        tell(f"keyx: documents with no UUID: {tally.without_uuid:,}, such as {tally.first_without_uuid!r}; {cause}")
        raise typer.Exit(1)
