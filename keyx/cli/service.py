"""The commands that use the database."""

from typing import Annotated

import typer

from keyx.cli.export import export
from keyx.cli.harvest import harvest
from keyx.cli.health import health
from keyx.cli.messages import tell
from keyx.cli.reports import show, status
from keyx.cli.submissions import delete, ingest, reprocess


def register(app: typer.Typer) -> None:
    for command in (ingest, harvest, show, export, status, reprocess, delete, worker, health):
        app.command()(command)
    database = typer.Typer(no_args_is_help=True, help="Look after the database.", rich_markup_mode=None)
    database.command()(upgrade)
    app.add_typer(database, name="db")


def worker(
    roles: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ROLE]", help="intake, cpu, gpu, train, harvest or beat. Default: all."),
    ] = None,
    concurrency: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Processes of cpu, and of gpu with no GPU. Default: one a core."),
    ] = None,
) -> None:
    """Run workers until stopped, and restart any that exits."""
    from keyx import logs
    from keyx.settings import load_settings
    from keyx.workers.roles import run_workers

    settings = load_settings()
    with logs.running(settings.log_format, settings.log_level):
        run_workers(settings, roles or [], concurrency)


def upgrade() -> None:
    """Create keyx's tables, or bring them up to this version."""
    from keyx.settings import load_settings
    from keyx.store.database import Database

    database = Database(load_settings())
    tell(f"{database.name} {'is now' if database.upgrade() else 'was already'} up to date")
