"""`keyx health`, for a container's or a monitor's check."""

from typing import Annotated

import typer

from keyx.cli.messages import tell


def health(
    roles: Annotated[
        list[str] | None, typer.Argument(metavar="[ROLE]", help="The roles that this machine should be running.")
    ] = None,
    patience: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="How long a problem must last to count.")
    ] = 5,
) -> None:
    """Check the servers, and that these roles run here and take their work. Exit with 1 if not."""
    from keyx.settings import load_settings
    from keyx.workers.health import problems

    found = problems(load_settings(), roles or [], patience)
    for problem in found:
        tell(f"keyx: {problem}")
    if found:
        raise typer.Exit(1)
    typer.echo("ok")
