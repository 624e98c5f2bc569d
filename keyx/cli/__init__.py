"""The `keyx` command. Commands import what is heavy when they run, so that help and status answer at once."""

import io
import sys
from typing import Annotated

import typer

from keyx.cli import label_files, models
from keyx.cli.extraction import evaluate, extract
from keyx.cli.messages import tell
from keyx.cli.serve import serve
from keyx.cli.service import register
from keyx.cli.training import train
from keyx.errors import KeyxError
from keyx.process import tune

# Locals in a traceback would show documents' text and the database's password.
app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"keyx {version('keyx')}")
        raise typer.Exit


@app.callback()
def _keyx(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Keyphrases for digital repositories, in English and Spanish."""


for _command in (extract, train, evaluate):
    app.command()(_command)
register(app)
app.command()(serve)
app.command()(models.retrain)
app.add_typer(label_files.app, name="labels")
app.add_typer(models.app, name="models")


def main() -> None:
    """Run a command. Typer itself ends quietly on Ctrl-C and on a closed pipe."""
    tune()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # An export must not depend on the locale.
    try:
        app(prog_name="keyx")
    except (KeyxError, OSError) as error:
        tell(f"keyx: {error}")
        sys.exit(1)
