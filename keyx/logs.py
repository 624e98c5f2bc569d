"""The log of a process that keyx owns: text or JSON, a record a line, with no document's text and no secret."""

import json
import logging
import re
import sys
import threading
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, Literal

from keyx.errors import KeyxError

Format = Literal["text", "json"]
Level = Literal["debug", "info", "warning", "error"]

_MAX_MESSAGE_CHARS = 3_000  # Room for the longest id.
_MAX_CAUSE_CHARS = 300
# Any other exception's message may quote the value that caused it, and so a document.
_QUOTE_NO_DATA = (
    "keyx.",
    "billiard.",
    "onnxruntime.",
    "kombu.exceptions.OperationalError",
    *(f"redis.exceptions.{kind}Error" for kind in ("Connection", "Timeout")),
    *(f"builtins.{kind}Error" for kind in ("OS", "Import", "Memory", "Name", "Attribute", "Type")),
)
_SECRET = re.compile(r"(://[^/\s:@]*:)[^/\s]*(?=@)|((?:password|token)=|Bearer )[^&\s'\"]+", re.IGNORECASE)


def configure(format: Format = "text", level: Level = "info") -> None:
    """Send everything to standard error. The level is keyx's alone: libraries' finer lines would quote messages."""
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(format))
    logging.basicConfig(handlers=[handler], level=logging.ERROR if level == "error" else logging.WARNING, force=True)
    logging.getLogger("keyx").setLevel(level.upper())
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: _log_uncaught(error)
    threading.excepthook = lambda fault: _log_uncaught(fault.exc_value)


@contextmanager
def running(format: Format, level: Level) -> Iterator[None]:
    """`configure`, for a command that runs until stopped. In JSON, the error that ends it is a record too."""
    configure(format, level)
    try:
        yield
    except (KeyxError, OSError) as error:
        if format == "text":
            raise
        logging.getLogger("keyx").critical("%s", error)
        sys.exit(1)


def log_document(log: logging.Logger, level: int, identifier: str, message: str, *, trace: bool = False) -> None:
    """A line about one document. Its id is in the message for any handler, and is a field in JSON."""
    log.log(level, "document %r: %s", identifier, message, exc_info=trace, extra={"document": identifier})


def describe(error: BaseException) -> str:
    """The kind of an exception, with its message where that cannot hold a document's text."""
    kinds = (f"{kind.__module__}.{kind.__name__}" for kind in type(error).__mro__)
    cause = str(error).partition("\n")[0] if any(kind.startswith(_QUOTE_NO_DATA) for kind in kinds) else ""
    return f"{type(error).__name__}: {cause[:_MAX_CAUSE_CHARS]}".removesuffix(": ")


class Formatter(logging.Formatter):
    def __init__(self, format: Format) -> None:
        super().__init__()
        self._format = format

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        error = record.exc_info[1] if record.exc_info else None
        message = _masked(_message(record, error).strip())[:_MAX_MESSAGE_CHARS]
        trace = [_masked(line) for line in _trace(error)]
        if self._format == "text":
            head = f"{time} {record.levelname} {record.name}[{record.process}]: {message}"
            return "\n    ".join(map(_one_line, [head, *trace]))
        fields = {"time": time, "level": record.levelname.lower(), "logger": record.name, "pid": record.process}
        optional = {"document": getattr(record, "document", None), "traceback": "\n".join(trace)}
        return json.dumps(fields | {"message": message} | {name: value for name, value in optional.items() if value})


def _log_uncaught(error: BaseException | None) -> None:
    if not isinstance(error, SystemExit | KeyboardInterrupt):
        logging.getLogger("keyx").critical("uncaught exception", exc_info=error)


def _message(record: logging.LogRecord, error: BaseException | None) -> str:
    """Celery and kombu fill their lines with whole messages, requests and exceptions."""
    template, values = str(_safe(record.msg)), record.args
    if not values:
        return template
    is_foreign = record.name.partition(".")[0] != "keyx"
    try:
        if isinstance(values, Mapping) and "%(" in template:
            # Celery has already made `exc` a string, in full.
            named = {**values, "exc": error, "args": ..., "kwargs": ...}
            return template % {name: _safe(value) for name, value in named.items()}
        listed = [values] if isinstance(values, Mapping) else values
        return template % tuple(_safe(v) if is_foreign or isinstance(v, BaseException) else v for v in listed)
    except (TypeError, ValueError, KeyError):
        return template  # Logging's own report of this would print the values.


def _safe(value: Any) -> Any:
    if isinstance(value, BaseException):
        return str(value) if isinstance(value, KeyxError) else describe(value)
    return value if isinstance(value, str | int | float) else f"<{type(value).__name__}>"


def _trace(error: BaseException | None) -> Iterator[str]:
    """The exception and its frames, then each of its causes likewise."""
    seen: set[int] = set()
    while error is not None and id(error) not in seen:
        yield f"{'caused by ' if seen else ''}{describe(error)}"
        seen.add(id(error))
        for frame, line in traceback.walk_tb(error.__traceback__):
            yield f'  File "{frame.f_code.co_filename}", line {line}, in {frame.f_code.co_name}'
        error = error.__cause__ if error.__suppress_context__ else error.__context__


def _masked(text: str) -> str:
    return _SECRET.sub(r"\1\2***", text)


def _one_line(text: str) -> str:
    """Spell out line breaks and terminal codes, with which an id or a reason could forge a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
