"""What a reader is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from keyx.documents import Document


@dataclass(frozen=True, slots=True)
class Source:
    name: str  # As the user gave it, for messages.
    path: Path | None  # Resolved. None for a pipe.
    head: bytes  # The first few thousand bytes of the stream.
    stream: BinaryIO  # Unpacked, and at its start.


@dataclass(frozen=True, slots=True)
class Refusal:
    """A record or a whole file that could not be read."""

    file: str
    line: int | None  # None: the whole file.
    cause: str

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {self.cause}"


# A reader yields a Refusal for one bad record, and raises InvalidDocument to refuse the whole file.
Reader = Callable[[Source], Iterator[Document | Refusal]]
