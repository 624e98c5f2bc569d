"""Lines for the person at the terminal. Standard output is for results alone."""

import typer

from keyx.exports import printable


def tell(message: str) -> None:
    typer.echo(printable(message), err=True)
