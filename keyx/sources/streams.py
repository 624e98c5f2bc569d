"""Bytes from a file or a pipe, unpacked as they are read."""

import gzip
import io
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from keyx.errors import InvalidDocument

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

HEAD_BYTES = 4_096
# Prose packs about 4 to 1, one record repeated about 150 to 1, and a bomb 1,000 to 1.
MAX_UNPACK_RATIO = 400
UNPACKED_FREELY = 10_000_000
_GZIP = b"\x1f\x8b"


def unpack(stream: BinaryIO) -> tuple[bytes, BinaryIO]:
    """The content's first bytes, and all of it as a stream. Gzip is known by its signature, whatever the name."""
    raw = _Replayed(stream)
    if raw.head.startswith(_GZIP):
        raw = _Replayed(io.BufferedReader(_Unpacked(raw)))
    return raw.head, io.BufferedReader(raw)


def is_packed(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(len(_GZIP)) == _GZIP


class _Replayed(io.RawIOBase):
    """Reads the head and hands it out again: a pipe cannot seek, and `peek` may give a single byte."""

    def __init__(self, stream: BinaryIO) -> None:
        self.head = stream.read(HEAD_BYTES)
        self.position = 0
        self._replay = io.BytesIO(self.head)
        self._read = getattr(stream, "read1", stream.read)  # What a pipe has so far, without waiting for more.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        count = self._replay.readinto(buffer)
        # A short head was the end, and a terminal would wait for a second Ctrl-D.
        if not count and len(self.head) == HEAD_BYTES:
            view = memoryview(buffer)
            data = self._read(len(view))
            count = len(data)
            view[:count] = data
        self.position += count
        return count


class _Unpacked(io.RawIOBase):
    def __init__(self, packed: _Replayed) -> None:
        self._packed = packed
        self._gzip = gzip.GzipFile(fileobj=packed, mode="rb")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if self._gzip.tell() > UNPACKED_FREELY + MAX_UNPACK_RATIO * self._packed.position:
            raise InvalidDocument(f"the gzip data unpacks to more than the limit of {MAX_UNPACK_RATIO} times its size")
        try:
            return self._gzip.readinto1(buffer)
        except EOFError:
            raise InvalidDocument("the gzip data is cut short") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise InvalidDocument(f"the gzip data is damaged ({error})") from None
