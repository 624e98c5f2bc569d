"""Every error is a problem document (RFC 9457)."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.responses import Response

MEDIA_TYPE = "application/problem+json"
_RETRY_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Cause:
    """One thing that is wrong with a request."""

    detail: str
    field: str | None = None
    index: int | None = None  # Of the record in the request's list, from 0
    id: str | None = None  # That record's


@dataclass(frozen=True, slots=True)
class ProblemDocument:
    type: str
    title: str
    status: int
    detail: str
    errors: list[Cause]


class Problem(HTTPException):
    """FastAPI lets only this family through while it reads a body."""

    def __init__(
        self, status: int, detail: str, causes: Sequence[Cause] = (), headers: Mapping[str, str] | None = None
    ) -> None:
        retry = {"Retry-After": str(_RETRY_SECONDS)} if status == HTTPStatus.SERVICE_UNAVAILABLE else {}
        super().__init__(status, detail, {**retry, **(headers or {})})
        self.causes = list(causes)

    def response(self) -> Response:
        status = HTTPStatus(self.status_code)
        document = ProblemDocument("about:blank", status.phrase, status, self.detail, self.causes)
        # In ASCII, since a cause may quote a lone surrogate.
        return Response(json.dumps(asdict(document)), status, self.headers, MEDIA_TYPE)


def field_problem(field: str, detail: str, status: int = 422) -> Problem:
    return Problem(status, f"{field}: {detail}", [Cause(detail, field)])
