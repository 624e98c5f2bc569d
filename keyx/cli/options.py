"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from keyx.results import Device, Mode, Top

Paths = Annotated[
    list[str],
    typer.Argument(
        metavar="PATH",
        help="Files, folders, or - for standard input: text, Markdown, PDF, DOCX, HTML, JATS, OAI-PMH, JSON, "
        "JSON Lines, CSV, TSV or xlsx.",
    ),
]
IdOption = Annotated[str | None, typer.Option("--id", metavar="ID", help="A single file's id. Default: its path.")]
TitleOption = Annotated[str | None, typer.Option(metavar="TEXT", help="A single file's title, in place of its own.")]
AbstractOption = Annotated[
    str | None, typer.Option(metavar="TEXT", help="Used where a single file is scanned, locked or garbled.")
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(metavar="FIELD=HEADING", help="The column for id, title, text, language, keyphrases or modified."),
]
SheetOption = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet to read in a workbook.")]
DateOrderOption = Annotated[
    Literal["dmy", "mdy"] | None,
    typer.Option(help="Whether the date 01/02/2024 starts with the day or the month."),
]
ModeOption = Annotated[Mode, typer.Option(envvar="KEYX_MODE", help="fast is the feature scorer alone.")]
DeviceOption = Annotated[Device, typer.Option(envvar="KEYX_DEVICE", help="Where the tagger runs; auto prefers a GPU.")]
VocabularyOption = Annotated[
    bool, typer.Option(envvar="KEYX_VOCABULARY", help="Let a trained model suggest the labels of similar records.")
]
ModelOption = Annotated[
    Path | None,
    typer.Option(
        envvar="KEYX_MODEL", metavar="DIR", help="A folder written by `keyx train`. Default: the starter models."
    ),
]
TopOption = Annotated[str, typer.Option(metavar="K|auto", help="Phrases a document; auto is the model's own cut-off.")]


def parse_top(value: str) -> Top:
    if value == "auto":
        return "auto"
    if value.isdecimal() and len(value) < 10 and int(value) > 0:
        return int(value)
    raise typer.BadParameter(f"{value!r} is neither a whole number from 1 up nor auto", param_hint="--top")
