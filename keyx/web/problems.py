"""Every error is a problem document (RFC 9457)."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from keyx.errors import InvalidDocument, InvalidLabel, InvalidOption, KeyxError, NotFound, TrainingError

MEDIA_TYPE = "application/problem+json"
MAX_CAUSES = 1_000
_RETRY_SECONDS = 5
_INVALID = (InvalidDocument, InvalidLabel, InvalidOption)
_NO_ROUTE = {404: "there is nothing at this path; /docs lists the routes", 405: "this path does not take that method"}


@dataclass(frozen=True, slots=True)
class Cause:
    """One thing that is wrong with a request."""

    detail: str
    field: str | None = None
    index: int | None = None  # Of the record in the request's list, from 0
    id: str | None = None  # That record's

    def __str__(self) -> str:
        place = [] if self.index is None else [f"record {self.index}"]
        return ": ".join([*place, *([self.field] if self.field and self.field not in self.detail else []), self.detail])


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


def invalid(causes: Sequence[Cause]) -> Problem:
    more = f" (and {len(causes) - 1:,} more)" if len(causes) > 1 else ""
    return Problem(422, f"{causes[0]}{more}", causes[:MAX_CAUSES])


@contextmanager
def blaming(field: str, *others: str, prefix: str = "") -> Iterator[None]:
    """Put a refusal down to the first of the other fields that its message names, or else to `field`."""
    try:
        yield
    except _INVALID as error:
        named = next((name for name in others if name in str(error)), field)
        raise invalid([Cause(str(error), prefix + named)]) from None


async def answer(_: Request, error: Exception) -> Response:
    return _as_problem(error).response()


def _as_problem(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case RequestValidationError() if isinstance(cause := error.__cause__, json.JSONDecodeError):
            return Problem(400, f"the body is not valid JSON: {cause}")
        case RequestValidationError():
            return invalid([_cause(fault) for fault in error.errors()[:MAX_CAUSES]])
        case HTTPException() if isinstance(error.__cause__, UnicodeError):
            return Problem(400, "the body is not in UTF-8")
        case HTTPException():
            return Problem(error.status_code, _NO_ROUTE.get(error.status_code, error.detail), headers=error.headers)
        case NotFound():
            return Problem(404, str(error))
        case TrainingError():
            return Problem(409, str(error))
    assert isinstance(error, KeyxError)
    return Problem(422 if isinstance(error, _INVALID) else 503, str(error))


def _cause(fault: Mapping[str, Any]) -> Cause:
    """Without the value, which pydantic would quote."""
    part, *path = fault["loc"]
    return Cause(fault["msg"].removeprefix("Value error, "), ".".join(map(str, path)) or part)
