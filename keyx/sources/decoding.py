"""Bytes to text: UTF-8, UTF-16 with its byte-order mark, or Windows-1252."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO

import ftfy

from keyx.errors import InvalidDocument

PIECE_BYTES = 262_144
_BEYOND_ASCII = bytes(range(128, 256))
_WESTERN = re.compile(r"utf|ascii|iso8859-1$|cp1252")


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text, less its byte-order mark. Line ends stay as they are."""
    try:
        if encoding:
            return data.decode(encoding).removeprefix("\ufeff")
        # With no line feed in sight, ftfy would take Windows-1252 with bare carriage returns for MacRoman.
        text, found = ftfy.guess_bytes(data + b"\n\n")
    except UnicodeError as error:
        raise _damaged(error) from None
    return text[: -1 if found == "utf-16" else -2].removeprefix("\ufeff")


def decode_stream(stream: BinaryIO, encoding: str | None = None) -> Iterator[str]:
    """As `decode`, piece by piece. A piece may end anywhere between two characters."""
    first = stream.read(PIECE_BYTES)
    pieces = chain([first], iter(partial(stream.read, PIECE_BYTES), b""))
    if not encoding and not first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield from map(decode, _whole_characters(pieces))
        return
    try:
        for index, text in enumerate(codecs.iterdecode(pieces, encoding or "utf-16")):
            yield text if index else text.removeprefix("\ufeff")
    except UnicodeError as error:
        raise _damaged(error) from None


def declared_encoding(declaration: re.Match[bytes] | None) -> str | None:
    """The encoding that markup names, unless `decode` tells that one by itself: saving a file anew leaves it stale."""
    try:
        name = codecs.lookup(declaration[1].decode()).name if declaration else "ascii"
        return None if _WESTERN.match(name) or "<a>".encode(name) != b"<a>" else name
    except (LookupError, UnicodeError):
        return None


def _whole_characters(pieces: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece in pieces:
        data = rest + piece
        whole = data.rstrip(_BEYOND_ASCII) or data
        rest = data[len(whole) :]
        yield whole
    if rest:
        yield rest


def _damaged(error: UnicodeError) -> InvalidDocument:
    return InvalidDocument(f"the text is damaged ({error})")
