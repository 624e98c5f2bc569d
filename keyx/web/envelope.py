"""What every response gets, whatever happened inside: the browser's rules, a log line and a count."""

import asyncio
import logging
import time
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Counter, Histogram
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from keyx.web.problems import Problem

_HEADERS = {
    # Trusted Types make the browser itself refuse to parse a string as HTML.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_POLLED = ("/healthz", "/metrics", "/v1/status")

log = logging.getLogger(__name__)


class Envelope:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        labels = ["method", "route"]
        self._requests = Counter("keyx_http_requests", "Requests answered", [*labels, "status"], registry=registry)
        self._seconds = Histogram(
            "keyx_http_request_seconds", "Time to answer", labels, registry=registry, buckets=_BUCKETS
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 0

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        try:
            await self._app(scope, receive, sending)
        except (Exception, asyncio.CancelledError) as error:
            problem = _problem(error, scope)
            if not status:
                await problem.response()(scope, receive, sending)
        self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        route = getattr(scope.get("route"), "path_format", "other")
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)
        if status >= 400 or (route not in _POLLED and not scope["path"].startswith("/static/")):
            log.info("%s %s %d in %.0f ms", method, _path(scope), status, 1000 * seconds)


def _problem(error: BaseException, scope: Scope) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, asyncio.CancelledError):
        return Problem(503, "the server is shutting down; send the request again")
    log.error("%s %s failed", scope["method"], _path(scope), exc_info=error)
    return Problem(500, "keyx failed on this request; the server's log has the cause")


def _path(scope: Scope) -> str:
    """Still percent-encoded, so that it cannot forge a log line."""
    return str(scope["raw_path"][:300].decode("ascii", "backslashreplace"))
