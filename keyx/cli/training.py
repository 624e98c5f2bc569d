"""`keyx train`: model bundles from labelled files."""

from pathlib import Path
from typing import Annotated

import typer

from keyx.cli.messages import tell
from keyx.cli.options import ColumnOption, DateOrderOption, ModeOption, SheetOption
from keyx.cli.reading import Reading, read_options
from keyx.errors import TrainingError
from keyx.process import check_trainable


def train(
    corpora: Annotated[list[str], typer.Argument(metavar="CORPUS", help="Documents with their 'keyphrases'.")],
    out: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Gets one bundle for each language.")],
    dev: Annotated[str | None, typer.Option(metavar="FILE", help="Labelled documents to tune on.")] = None,
    recipe: Annotated[str, typer.Option(metavar="R", help="The set of training parameters.")] = "default",
    mode: ModeOption = "full",
    seed: Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Fixes the random choices.")] = 0,
    embeddings: Annotated[
        str | None,
        typer.Option(
            "--embeddings",
            "--encoder",
            metavar="SOURCE",
            help="The tagger's start: a GloVe or word2vec text file, a spaCy pipeline or a Hugging Face model.",
        ),
    ] = None,
    attention: Annotated[int | None, typer.Option(metavar="N", min=0, help="The attention's size; 0 for none.")] = None,
    epochs: Annotated[int | None, typer.Option(metavar="N", min=1, help="The tagger's passes over the corpus.")] = None,
    token_budget: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The most tokens that the tagger trains on.")
    ] = None,
    column: ColumnOption = None,
    sheet: SheetOption = None,
    date_order: DateOrderOption = None,
) -> None:
    """Train models on labelled documents, and print where they are."""
    check_trainable()
    from keyx import training

    tagger = {"embeddings": embeddings, "attention": attention, "epochs": epochs, "token_budget": token_budget}
    options = read_options(column, sheet, date_order)
    reading, dev_reading = Reading(corpora, options=options), Reading([] if dev is None else [dev], options=options)
    dev_documents = list(dev_reading)
    if dev is not None and not dev_documents:
        raise TrainingError(f"{dev} gave no development document")
    bundles = training.train(
        list(reading),
        out,
        dev=dev_documents,
        recipe=recipe,
        mode=mode,
        seed=seed,
        tagger={name: value for name, value in tagger.items() if value is not None},
        corpora=[Path(corpus).name for corpus in corpora],
        report=tell,
    )
    for bundle in bundles:
        typer.echo(bundle)
    reading.exit_if_refused()
    dev_reading.exit_if_refused()
