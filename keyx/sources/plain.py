"""Plain text: the whole file is one document."""

import hashlib
import re
from collections.abc import Iterator

import ftfy

from keyx.documents import MAX_TEXT_CHARS, Document, parse_document
from keyx.errors import InvalidDocument
from keyx.sources.source import Source

MAX_FILE_BYTES = 4 * MAX_TEXT_CHARS
_CONTROL = re.compile("[\0-\x08\x0e-\x1f]")
_SAMPLE_CHARS = 100_000


def read_plain(source: Source) -> Iterator[Document]:
    data = source.stream.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise InvalidDocument(f"the file is larger than the limit of {MAX_FILE_BYTES:,} bytes for one text")
    try:
        text, _ = ftfy.guess_bytes(data)
    except UnicodeError as error:
        raise InvalidDocument(f"the text is damaged ({error})") from None
    if is_binary(text):
        raise InvalidDocument("binary data, or UTF-16 with no byte-order mark, or UTF-32; save text as UTF-8")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    yield parse_document({"id": str(source.path or _content_id(text)), "text": text})


def is_binary(text: str) -> bool:
    """Text taken from a PDF has a few control characters; a tenth of packed or random bytes are such."""
    sample = text[:_SAMPLE_CHARS]
    return len(_CONTROL.findall(sample)) > 2 + len(sample) / 20


def _content_id(text: str) -> str:
    # With a fixed id, each piped text would replace the last one in the store.
    return "stdin-" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
