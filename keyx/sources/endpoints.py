"""Requests to an OAI-PMH server, with every size and wait bounded."""

import io
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version

import httpx

from keyx.documents import Deletion, Document
from keyx.errors import InvalidDocument, InvalidOption, Unavailable
from keyx.sources.oai import Response
from keyx.sources.source import Refusal
from keyx.sources.streams import unpack

MAX_PAGE_BYTES = 100_000_000  # A page of 1,000 records has about three million.
MAX_PAGE_SECONDS = 600
MAX_REDIRECTS = 10
MAX_WAIT_SECONDS = 600
PAUSES = (1, 2, 4, 8)  # Seconds before each further try, where the server names no time.
NOT_OAI = "the answer is not OAI-PMH; DSpace's address ends in /oai/request, OJS's in /oai and EPrints' in /cgi/oai2"
_TIMEOUT = httpx.Timeout(180, connect=20)


@dataclass(frozen=True, slots=True)
class Page:
    """A response that arrived whole."""

    items: list[Document | Deletion | Refusal]
    about: Response


class Refused(Unavailable):
    """The server answered, with an HTTP error that has no OAI-PMH error in it."""

    def __init__(self, status: int) -> None:
        super().__init__(f"the server answered HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip())
        self.status = status


class _Busy(Unavailable):
    def __init__(self, status: int, seconds: float | None) -> None:
        super().__init__(f"the server is busy (HTTP {status})")
        self.seconds = seconds


class Endpoint:
    def __init__(self, url: str, name: str, report: Callable[[str], None]) -> None:
        try:
            given = httpx.URL(url)
        except httpx.InvalidURL:
            raise InvalidOption(f"{name} is not a valid address") from None
        # httpx logs each URL, so the password travels apart from it.
        self._url = given.copy_with(username=None, password=None)
        self._auth = (given.username, given.password) if given.userinfo else None
        self._name, self._report = name, report
        headers = {"User-Agent": f"keyx/{version('keyx')}", "Accept-Encoding": "gzip"}
        self._client = httpx.Client(headers=headers, timeout=_TIMEOUT)

    def close(self) -> None:
        self._client.close()

    def fetch(self, arguments: Mapping[str, str]) -> Page:
        for pause in PAUSES:
            try:
                return self._fetch_once(arguments)
            except Unavailable as error:
                if isinstance(error, Refused) and error.status < 500:
                    raise
                seconds = error.seconds if isinstance(error, _Busy) and error.seconds is not None else pause
                if seconds > MAX_WAIT_SECONDS:
                    raise Unavailable(f"{error}, and asks for a wait of {seconds:,.0f} seconds") from None
                self._report(f"{self._name}: {error}; trying again in {seconds:.0f} s")
                time.sleep(seconds)
        return self._fetch_once(arguments)

    def _fetch_once(self, arguments: Mapping[str, str]) -> Page:
        try:
            answer, body = self._download(self._url.copy_merge_params(arguments))
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise Unavailable(f"no complete answer ({error or type(error).__name__})") from None
        if answer.status_code in (429, 503):
            raise _Busy(answer.status_code, _seconds(answer.headers.get("Retry-After", "")))
        try:
            page = self._parse(body)
        except InvalidDocument as error:
            if not answer.is_success:
                raise Refused(answer.status_code) from None
            if "html" in answer.headers.get("Content-Type", "") and b"OAI-PMH" not in body[:4_096]:
                raise InvalidDocument(NOT_OAI) from None
            raise Unavailable(f"a page is cut short or damaged: {error}") from None
        if not answer.is_success and not page.about.errors:
            raise Refused(answer.status_code)
        return page

    def _download(self, url: httpx.URL) -> tuple[httpx.Response, bytes]:
        """Redirects are followed here, since httpx would read their bodies whatever their size."""
        request, auth = self._client.build_request("GET", url), self._auth
        deadline = time.monotonic() + MAX_PAGE_SECONDS
        for _ in range(MAX_REDIRECTS + 1):
            with closing(self._client.send(request, auth=auth, stream=True)) as answer:
                if answer.next_request:
                    request, auth = answer.next_request, None  # httpx keeps the password for the same server only.
                    continue
                body = bytearray()
                for piece in answer.iter_raw():
                    body += piece
                    _check_size(body)
                    if time.monotonic() > deadline:
                        raise InvalidDocument(f"a page took longer than the limit of {MAX_PAGE_SECONDS} seconds")
                return answer, bytes(body)
        raise InvalidDocument(f"the server redirects more than the limit of {MAX_REDIRECTS} times")

    def _parse(self, body: bytes) -> Page:
        head, stream = unpack(io.BytesIO(body))
        content = stream.read(MAX_PAGE_BYTES + 1)
        _check_size(content)
        response = Response(self._name, io.BytesIO(content), head)
        return Page(list(response), response)


def _check_size(body: bytes | bytearray) -> None:
    if len(body) > MAX_PAGE_BYTES:
        raise InvalidDocument(f"a page is larger than the limit of {MAX_PAGE_BYTES:,} bytes")


def _seconds(retry_after: str) -> float | None:
    """The header holds seconds or a date."""
    if retry_after.strip().isdecimal():
        return float(retry_after)
    try:
        moment = parsedate_to_datetime(retry_after)
        return max(0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
    except (ValueError, OverflowError):
        return None
