"""`keyx serve`: the HTTP API and the review page."""

from typing import Annotated

import typer


def serve(
    host: Annotated[
        str, typer.Option(metavar="H", help="Any address but loopback needs KEYX_API_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65_535, metavar="N", help="0 takes any that is free.")] = 8000,
    workers: Annotated[bool, typer.Option(help="With no broker, also run what `keyx worker` runs.")] = True,
    concurrency: Annotated[int, typer.Option(min=1, metavar="N", help="Processes that extract stored documents.")] = 1,
) -> None:
    """Serve the HTTP API and the review page until stopped."""
    from keyx import logs
    from keyx.settings import load_settings
    from keyx.web.server import run_server

    settings = load_settings()
    with logs.running(settings.log_format, settings.log_level):
        run_server(settings, host, port, concurrency if workers and not settings.broker_url else 0)
