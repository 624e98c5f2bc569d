"""`keyx extract` and `keyx evaluate`: a model run over files, with no database."""

import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from keyx.batching import batches
from keyx.cli.messages import tell
from keyx.cli.options import (
    AbstractOption,
    ColumnOption,
    DateOrderOption,
    DeviceOption,
    IdOption,
    ModelOption,
    ModeOption,
    Paths,
    SheetOption,
    TitleOption,
    TopOption,
    VocabularyOption,
    parse_top,
)
from keyx.cli.reading import Reading, read_options
from keyx.documents import Document
from keyx.errors import InvalidOption
from keyx.exports import Format, write_results
from keyx.results import Device, Mode, Result, Top

BATCH_DOCUMENTS = 256
BATCH_CHARS = 2_000_000


def extract(
    paths: Paths,
    top: TopOption = "10",
    mode: ModeOption = "full",
    model: ModelOption = None,
    device: DeviceOption = "auto",
    vocabulary: VocabularyOption = True,
    language: Annotated[str | None, typer.Option(metavar="L", help="Tag every document with this language.")] = None,
    format: Annotated[Format, typer.Option(help="How results are printed.")] = "table",
    identifier: IdOption = None,
    title: TitleOption = None,
    abstract: AbstractOption = None,
    column: ColumnOption = None,
    sheet: SheetOption = None,
    date_order: DateOrderOption = None,
) -> None:
    """Print the keyphrases of documents. Nothing is stored."""
    record = {"id": identifier, "title": title, "text": abstract}
    reading = Reading(paths, language, read_options(column, sheet, date_order), record)
    write_results(_results(reading, model, mode, device, vocabulary, parse_top(top)), format, sys.stdout)
    reading.exit_if_refused()


def evaluate(
    corpus: Annotated[str, typer.Argument(metavar="CORPUS", help="Documents with their 'keyphrases'.")],
    top: TopOption = "15",
    mode: ModeOption = "full",
    model: ModelOption = None,
    device: DeviceOption = "auto",
    vocabulary: VocabularyOption = True,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    column: ColumnOption = None,
    sheet: SheetOption = None,
    date_order: DateOrderOption = None,
) -> None:
    """Score a model on labelled documents, in percent."""
    from keyx import evaluation

    cut = parse_top(top)
    reading = Reading([corpus], options=read_options(column, sheet, date_order))
    documents = list(reading)
    labelled = [document for document in documents if document.keyphrases]
    if not labelled:
        raise InvalidOption(f"{corpus} holds no document with 'keyphrases' to score against")
    if len(labelled) < len(documents):
        tell(
            f"{len(documents) - len(labelled):,} of {len(documents):,} documents have no 'keyphrases' and are left out"
        )
    if n_repeats := len(labelled) - len({document.id for document in labelled}):
        tell(f"{n_repeats:,} documents repeat an id; all that share one are scored on the phrases of the last")
    results = list(_results(labelled, model, mode, device, vocabulary, cut))
    if reasons := [result.reason for result in results if result.state == "skipped"]:
        tell(f"{len(reasons):,} of {len(results):,} documents were skipped and score zero; the first: {reasons[0]}")
    latest = {result.id: result for result in results}  # As in the store, and in the reference metric
    figures = evaluation.evaluate(
        [replace(doc, language=doc.language or result.language) for doc, result in zip(labelled, results, strict=True)],
        [[keyphrase.phrase for keyphrase in latest[document.id].keyphrases] for document in labelled],
    )
    typer.echo(json.dumps(figures) if as_json else "\n".join(f"{name:14}{x:5.1f}" for name, x in figures.items()))
    reading.exit_if_refused()


def _results(
    documents: Iterable[Document], model: Path | None, mode: Mode, device: Device, vocabulary: bool, top: Top
) -> Iterator[Result]:
    """Load the model now, so that a bad one fails before any output, and extract lazily."""
    from keyx.extractor import Extractor

    extractor = Extractor.load(model, mode, device, vocabulary=vocabulary)
    if device == "cuda":
        extractor.devices()  # Refuses where CUDA is not in use.
    return (
        result for batch in batches(documents, BATCH_DOCUMENTS, BATCH_CHARS) for result in extractor.extract(batch, top)
    )
