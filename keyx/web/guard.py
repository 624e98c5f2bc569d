"""Who may ask, and for how much. This runs before any route, so a new route is guarded without saying so."""

from contextlib import suppress
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from keyx.settings import Settings
from keyx.web.bodies import bounded
from keyx.web.problems import Problem

PAGES = ("/", "/blocks", "/status", "/docs")
_OPEN_PATHS = (*PAGES, "/openapi.json", "/healthz")  # None of them holds any data.


def token_of(settings: Settings) -> bytes:
    """Without the line end that a secrets file gives it, which no header could carry."""
    return (settings.api_token or "").strip().encode(errors="surrogateescape")


class Guard:
    def __init__(self, app: ASGIApp, token: bytes) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, path = Headers(scope=scope), scope["path"]
        if not self._token:
            _check_local(headers)
        if scope["method"] not in ("GET", "HEAD") or not (path in _OPEN_PATHS or path.startswith("/static/")):
            _check_site(headers)
            self._check_token(headers)
        await self._app(scope, bounded(receive, headers, path), send)

    def _check_token(self, headers: Headers) -> None:
        scheme, _, given = headers.get("authorization", "").encode("latin-1").partition(b" ")
        if self._token and not (scheme.lower() == b"bearer" and compare_digest(given.strip(), self._token)):
            detail = "send the server's KEYX_API_TOKEN in the header 'Authorization: Bearer TOKEN'"
            raise Problem(401, detail, headers={"WWW-Authenticate": 'Bearer realm="keyx"'})


def _check_local(headers: Headers) -> None:
    """A site that points its own name at this machine is its own origin, and only the Host header tells."""
    if not _is_loopback(headers.get("host", "")):
        raise Problem(403, "with no KEYX_API_TOKEN, the Host header must be localhost or a loopback address")
    if "forwarded" in headers or "x-forwarded-for" in headers:
        raise Problem(403, "a proxy opens this server to other machines, so it needs KEYX_API_TOKEN")


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ip_address(name).is_loopback
    return False


def _check_site(headers: Headers) -> None:
    """Browsers send Sec-Fetch-Site only to HTTPS and loopback. It comes first, since a proxy may rewrite Host."""
    if site := headers.get("sec-fetch-site"):
        is_own = site in ("same-origin", "none")
    else:
        is_own = "origin" not in headers or headers["origin"].partition("://")[2] == headers.get("host")
    if not is_own:
        raise Problem(403, "another site's page may not use this API; call it from that site's server")
