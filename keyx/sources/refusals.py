"""Whatever goes wrong with a file becomes that file's refusal."""

from collections.abc import Iterator
from typing import TypeVar

from keyx.errors import InvalidDocument
from keyx.sources.source import Refusal

T = TypeVar("T")
MAX_REFUSALS_IN_A_ROW = 10_000  # By then the fault is the file's, and a small gzip can hold millions more.


def refusing(name: str, items: Iterator[T]) -> Iterator[T | Refusal]:
    in_a_row = 0
    try:
        for item in items:
            yield item
            in_a_row = in_a_row + 1 if isinstance(item, Refusal) else 0
            if in_a_row == MAX_REFUSALS_IN_A_ROW:
                raise InvalidDocument(f"gave up after the limit of {in_a_row:,} bad records in a row")
    except Exception as error:  # On a damaged file, a library may raise anything.
        yield refusal(name, error)


def refusal(name: str, error: Exception) -> Refusal:
    if isinstance(error, MemoryError):
        return Refusal(name, None, "reading it takes more than the limit of memory")
    if isinstance(error, RecursionError):
        return Refusal(name, None, "it is nested too deeply")
    if isinstance(error, InvalidDocument | OSError):
        return Refusal(name, None, getattr(error, "strerror", None) or str(error))
    return Refusal(name, None, f"the parser failed ({type(error).__name__}: {' '.join(str(error).split())[:200]})")
