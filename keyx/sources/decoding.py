"""Bytes to text: UTF-8, UTF-16 with its byte-order mark, or Windows-1252."""

import codecs
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO

import ftfy

from keyx.errors import InvalidDocument

PIECE_BYTES = 262_144
_BEYOND_ASCII = bytes(range(128, 256))


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text, less its byte-order mark. Line ends stay as they are."""
    try:
        text = data.decode(encoding) if encoding else ftfy.guess_bytes(data)[0]
    except UnicodeError as error:
        raise _damaged(error) from None
    return text.removeprefix("\ufeff")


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
