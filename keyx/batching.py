"""Cut a stream of documents into batches of bounded size."""

from collections.abc import Iterable, Iterator

from keyx.documents import Document


def batches(documents: Iterable[Document], max_documents: int, max_chars: int) -> Iterator[list[Document]]:
    """Batches in order, within both limits. A document longer than `max_chars` travels alone."""
    batch: list[Document] = []
    chars = 0
    for document in documents:
        size = len(document.title) + len(document.text)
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
