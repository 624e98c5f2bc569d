"""JSON Lines: one document a line."""

import io
import itertools
import json
from collections.abc import Callable, Iterator
from typing import TextIO, TypeVar

from keyx.documents import Document, storable
from keyx.errors import InvalidDocument, InvalidLabel
from keyx.sources.decoding import decode
from keyx.sources.records import parse_object
from keyx.sources.source import Refusal, Source

T = TypeVar("T")
MAX_LINE_CHARS = 32_000_000  # The longest text, with room for its escapes.
_SKIP_CHARS = 1_000_000
# Joined files leave byte-order marks between lines, and Windows' `copy` a Ctrl-Z at the end.
_PADDING = " \t\n\f\xa0\ufeff\x1a"
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)  # pandas has NaN for an empty cell.


def read_jsonl(source: Source) -> Iterator[Document | Refusal]:
    return parse_lines(source, lambda record: parse_object(record, source.options))


def parse_lines(source: Source, parse: Callable[[object], T]) -> Iterator[T | Refusal]:
    # Each line is decoded by itself, or one bad byte would garble the accents of the records around it.
    lines = io.TextIOWrapper(source.stream, json.detect_encoding(source.head), errors="surrogateescape")
    for number in itertools.count(1):
        try:
            line = _next_line(lines)
        except (InvalidDocument, UnicodeError, OSError) as error:
            yield Refusal(source.name, number, f"cannot read from here on: {error}")
            return
        if not line:
            return
        if len(line) > MAX_LINE_CHARS:
            yield Refusal(source.name, number, f"the line is longer than the limit of {MAX_LINE_CHARS:,} characters")
        elif line := line.strip(_PADDING):
            try:
                yield parse(_record(line))
            except (InvalidDocument, InvalidLabel) as error:
                yield Refusal(source.name, number, str(error))


def _next_line(lines: TextIO) -> str:
    """The next line, cut just past the limit. The rest of a longer one is dropped piece by piece."""
    line = piece = lines.readline(MAX_LINE_CHARS + 1)
    while len(line) > MAX_LINE_CHARS and piece and not piece.endswith("\n"):
        piece = lines.readline(_SKIP_CHARS)
    return line


def _record(line: str) -> object:
    try:
        # Surrogates stand for the bytes that were not UTF-8.
        return _DECODER.decode(line if storable(line) == line else decode(line.encode(errors="surrogateescape")))
    except json.JSONDecodeError as error:
        cause = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}); each line holds one object"
    except RecursionError:
        cause = "the JSON is nested too deeply"
    except ValueError:
        cause = "a number has too many digits"
    raise InvalidDocument(cause)
