"""The rows of a CSV or TSV file."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from keyx.errors import InvalidDocument
from keyx.sources.decoding import decode_stream
from keyx.sources.plain import is_binary
from keyx.sources.source import Refusal, Source

Row = tuple[int, list[str]]  # The line that it starts on, and its cells.

MAX_ROW_CHARS = 12_000_000  # The longest text, and the rest of its record.
MAX_LINES_ABOVE_HEADINGS = 100
_DELIMITERS = ",;\t|"
_DECLARED = re.compile(r'"?sep=([^\w"\n ])"?\W*', re.IGNORECASE)


def delimited_rows(
    source: Source, fit: Callable[[Iterable[Row | Refusal]], tuple[int, int]]
) -> Iterator[Row | Refusal]:
    """Unless a `sep=` line names it, the delimiter is the one under which the first rows `fit` best."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
    lines = _lines(source)
    opening, size = [], 0
    for line in lines:
        opening.append(line)
        size += len(line)
        if len(opening) > MAX_LINES_ABOVE_HEADINGS or size > 100_000:
            break
    if is_binary("".join(opening)):
        raise InvalidDocument("binary data, or UTF-16 with no byte-order mark, or UTF-32; save the table as UTF-8")
    if opening and (declared := _DECLARED.fullmatch(opening[0])):
        delimiter, opening[0] = declared[1], "\n"
    else:
        delimiter = max(_DELIMITERS, key=lambda delimiter: fit(_rows(iter(opening), delimiter, source.name)))
    return _rows(chain(opening, lines), delimiter, source.name)


def _lines(source: Source) -> Iterator[str]:
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    rest = ""
    for piece in decode_stream(source.stream):
        first, *lines = line_ends.decode(piece).split("\n")
        rest += first
        if len(rest) > MAX_ROW_CHARS:
            raise InvalidDocument(f"a line is longer than the limit of {MAX_ROW_CHARS:,} characters")
        for line in lines:
            yield rest + "\n"
            rest = line
    if rest := rest.rstrip("\x1a"):  # Windows' `copy` ends joined files with a Ctrl-Z.
        yield rest + "\n"


def _rows(lines: Iterator[str], delimiter: str, name: str) -> Iterator[Row | Refusal]:
    """A stray quote spoils its own line only: the lines that it swallowed are read again."""
    taken: list[str] = []
    swallowed: deque[str] = deque()

    def feed() -> Iterator[str]:
        size = 0
        for line in chain((swallowed.popleft() for _ in range(len(swallowed))), lines):
            size = size + len(line) if taken else len(line)
            taken.append(line)
            if size > MAX_ROW_CHARS:
                raise csv.Error
            yield line

    number, read_again = 1, 0
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True):
                if delimiter == "\t" and len(taken) > 1 and _are_whole_rows(taken, len(cells)):
                    raise csv.Error
                yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            yield _misquoted(taken[0], delimiter, name, number)
        except (InvalidDocument, OSError) as error:
            yield Refusal(name, number, f"cannot read from here on: {error}")
            return
        read_again += sum(map(len, taken[1:]))
        if read_again > 4 * MAX_ROW_CHARS:
            yield Refusal(name, number, "cannot read from here on: too many quotes are never closed")
            return
        swallowed.extendleft(reversed(taken[1:]))
        taken.clear()
        number += 1


def _are_whole_rows(lines: list[str], width: int) -> bool:
    """As where one title opens with a quote and a later one ends in inches, in a file that quotes nothing."""
    return {line.count("\t") for line in lines} == {width - 1} and sum(line.count('"') for line in lines) == 2


def _misquoted(line: str, delimiter: str, name: str, number: int) -> Row | Refusal:
    if len(line) <= MAX_ROW_CHARS:
        if delimiter == "\t":  # Most programs write TSV with no quoting at all.
            return number, line.rstrip("\n").split("\t")
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        if not cells[-1].endswith("\n"):
            return number, cells
    return Refusal(name, number, f"a quote is not closed, or the row is over the limit of {MAX_ROW_CHARS:,} characters")
