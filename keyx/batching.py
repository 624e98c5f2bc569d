"""Cut a stream of documents into batches of bounded size."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from keyx.documents import Deletion, Document

T = TypeVar("T")
D = TypeVar("D", bound=Document | Deletion)


def batches(documents: Iterable[D], max_documents: int, max_chars: int) -> Iterator[list[D]]:
    """Batches in order, within both limits. A document longer than `max_chars` travels alone."""
    batch: list[D] = []
    chars = 0
    for document in documents:
        size = document.size
        if batch and chars + size > max_chars:
            yield batch
            batch, chars = [], 0
        batch.append(document)
        chars += size
        # A full batch leaves at once: the next document may be slow to arrive.
        if len(batch) >= max_documents or chars > max_chars:
            yield batch
            batch, chars = [], 0
    if batch:
        yield batch


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk
