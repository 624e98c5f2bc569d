"""The limits on a request's body, checked as it comes."""

from starlette.datastructures import Headers
from starlette.types import Message, Receive

from keyx.web.problems import Problem

_JSON, _FORM = "application/json", "multipart/form-data"
# The longest text takes 60 MB where each character is written as \uXXXX.
_BODIES = {
    "/v1/documents": (_JSON, 64_000_000),
    "/v1/extract": (_JSON, 32_000_000),
    "/v1/files": (_FORM, 1_000_000_000),
}
_OTHER_BODIES = (_JSON, 4_000_000)
_BYTES_PER_VALUE = 32  # Parsed, a value as short as {} takes twenty times its size.


def bounded(receive: Receive, headers: Headers, path: str) -> Receive:
    """Checks a body once a route reads it, and counts it as it comes: a chunked one states no length."""
    media_type, max_bytes = _BODIES.get(path, _OTHER_BODIES)
    stated, received = int(headers.get("content-length", 0)), 0
    has_body = stated or "transfer-encoding" in headers
    values, max_values = ValueCounter(), max_bytes // _BYTES_PER_VALUE

    def check_size(size: int) -> None:
        if size > max_bytes:
            raise Problem(413, f"the request's body is larger than the limit of {max_bytes:,} bytes")

    async def counting() -> Message:
        nonlocal received
        check_size(stated)
        if has_body and headers.get("content-type", "").partition(";")[0].strip().lower() != media_type:
            raise Problem(415, f"the Content-Type header must be {media_type}")
        if headers.get("content-encoding", "identity").lower() != "identity":
            raise Problem(415, "send the body with no Content-Encoding")
        message = await receive()
        check_size(received := received + len(piece := message.get("body", b"")))
        if media_type == _JSON and values.add(piece) > max_values:
            raise Problem(413, f"the request's JSON has more than the limit of {max_values:,} values")
        return message

    return counting


class ValueCounter:
    """Counts the values inside JSON by the commas and brackets before them, so an empty list or object counts twice."""

    def __init__(self) -> None:
        self._count = 0
        self._is_in_string = False
        self._backslash = b""  # One that ended the last piece

    def add(self, piece: bytes) -> int:
        piece = (self._backslash + piece).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._backslash = b"\\" if piece.endswith(b"\\") else b""
        parts = piece.split(b'"')
        outside = b"".join(parts[self._is_in_string :: 2])
        self._is_in_string ^= len(parts) % 2 == 0
        self._count += sum(map(outside.count, b",[{"))
        return self._count
