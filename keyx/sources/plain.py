"""Plain text: the whole file is one document."""

from collections.abc import Iterator

from keyx.documents import MAX_TEXT_CHARS, Document, parse_document
from keyx.errors import InvalidDocument
from keyx.sources.decoding import decode
from keyx.sources.source import Source

MAX_FILE_BYTES = 4 * MAX_TEXT_CHARS
_CONTROLS = bytes([*range(0x09), *range(0x0E, 0x20)])
_SAMPLE_CHARS = 100_000


def read_plain(source: Source) -> Iterator[Document]:
    text = whole_text(source)
    yield parse_document({"id": source.document_id(text), "text": text})


def whole_text(source: Source) -> str:
    """The file's text, with Unix line ends."""
    text = decode(source.read(MAX_FILE_BYTES))
    if is_binary(text):
        raise InvalidDocument("binary data, or UTF-16 with no byte-order mark, or UTF-32; save text as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def is_binary(text: str) -> bool:
    """Text taken from a PDF has a few control characters; a tenth of packed or random bytes are such."""
    sample = text[:_SAMPLE_CHARS].encode("ascii", errors="replace")
    return len(sample) - len(sample.translate(None, _CONTROLS)) > 2 + len(sample) / 20
