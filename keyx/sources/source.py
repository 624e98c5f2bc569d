"""What a reader is given, and what it gives back."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from keyx.documents import Deletion, Document
from keyx.errors import InvalidDocument
from keyx.sources.options import ReadOptions


@dataclass(frozen=True, slots=True)
class Source:
    name: str  # As the user gave it, for messages.
    path: Path | None  # Resolved. None for a pipe or an upload.
    head: bytes  # The first few thousand bytes of the stream.
    stream: BinaryIO  # Unpacked, and at its start.
    options: ReadOptions = field(default_factory=ReadOptions)
    origin: str = "stdin"  # Opens the id of a document that has no path.

    def read(self, max_bytes: int) -> bytes:
        """The whole content, for a format that is not streamed."""
        return b"".join(self.pieces(max_bytes))

    def pieces(self, max_bytes: int) -> Iterator[bytes]:
        size = 0
        while piece := self.stream.read(1_000_000):  # Asking for the limit at once would reserve that much memory.
            size += len(piece)
            if size > max_bytes:
                raise too_large(max_bytes)
            yield piece

    def document_id(self, content: bytes | str) -> str:
        """For a file that is one document. With a fixed id, each piped one would replace the last in the store."""
        if self.path:
            return str(self.path)
        digest = hashlib.sha256(content.encode(errors="replace") if isinstance(content, str) else content)
        return f"{self.origin}-{digest.hexdigest()[:16]}"


@dataclass(frozen=True, slots=True)
class Refusal:
    """A record or a whole file that could not be read."""

    file: str
    line: int | None  # None: the whole file.
    cause: str

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {self.cause}"


Item = Document | Deletion | Refusal
# A reader yields a Refusal for one bad record, and raises InvalidDocument to refuse the whole file.
Reader = Callable[[Source], Iterator[Item]]


def too_large(max_bytes: int) -> InvalidDocument:
    return InvalidDocument(f"the file is larger than the limit of {max_bytes:,} bytes for its format")
