"""Listening, beside local workers where there is no broker, until a signal says to stop."""

import gc
import logging
import signal
import socket
import threading
import time
from contextlib import closing
from ipaddress import ip_address

from keyx.errors import InvalidOption, KeyxError
from keyx.pipeline.supervisor import exit_on
from keyx.settings import Settings
from keyx.web.guard import token_of

# With the workers' own time to stop, within the 10 seconds that `docker stop` allows.
_DRAIN_SECONDS = 5

log = logging.getLogger(__name__)


def run_server(settings: Settings, host: str, port: int, n_workers: int) -> None:
    exit_on(signal.SIGTERM, signal.SIGINT, signal.SIGQUIT)
    listener = _bind(host, port, has_token=bool(token_of(settings)))

    import uvicorn  # After the refusals, which should come at once.

    from keyx.web.app import create_app
    from keyx.web.services import Services

    with listener, closing(Services(settings)) as services:
        config = uvicorn.Config(
            create_app(services),
            log_config=None,
            access_log=False,  # Its lines hold the query, where a caller may have put a token.
            server_header=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=_DRAIN_SECONDS,
        )
        server = uvicorn.Server(config)
        # The main thread takes the signals and tends the workers.
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        gc.freeze()  # Or a request now and then would wait for the collector to walk through the models.
        listener.listen()
        thread.start()
        try:
            log.info("serving on http://%s:%d", f"[{host}]" if ":" in host else host, listener.getsockname()[1])
            if n_workers:
                from keyx.workers.roles import run_workers

                run_workers(settings, [], n_workers)
            while thread.is_alive():  # In Python 3.11, a `join` that a signal interrupts takes the thread for ended.
                time.sleep(0.2)
            raise KeyxError("the HTTP server stopped, for the reason above")
        finally:
            server.should_exit = True
            thread.join(_DRAIN_SECONDS + 1)


def _bind(host: str, port: int, *, has_token: bool) -> socket.socket:
    try:
        found = socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        family, kind, protocol, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        if not has_token and not ip_address(address[0]).is_loopback:
            raise InvalidOption(
                f"other machines could reach {address[0]}, so it needs a token: "
                "set KEYX_API_TOKEN to a long random string, such as `openssl rand -hex 32` prints"
            )
        listener = socket.socket(family, kind, protocol)  # asyncio sets TCP_NODELAY only where the protocol is named.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        raise InvalidOption(f"cannot listen on {host}, port {port}: {error}") from None
    return listener
