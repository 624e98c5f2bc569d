"""Labelled documents, as the trainers read them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from keyx.batching import batches
from keyx.documents import Document, Example
from keyx.ensemble.counts import CorpusCounts
from keyx.ensemble.evidence import Evidence
from keyx.extractor import BATCH_CHARS, BATCH_DOCUMENTS
from keyx.text.analyzer import Analyzer
from keyx.text.candidates import Candidates
from keyx.text.labels import Labels


@dataclass(frozen=True)
class Corpus:
    """Prepared documents of one language. Each pass analyses them afresh, which keeps memory flat."""

    documents: Sequence[Document]
    analyzer: Analyzer
    counted: bool = True  # They go into the corpus counts, so each must be left out of its own.
    partial: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # By id: the phrases that a review rejected

    def of(self, documents: Sequence[Document]) -> Self:
        return replace(self, documents=documents)

    def where(self, is_wanted: Callable[[Document], bool]) -> Self:
        return self.of(list(filter(is_wanted, self.documents)))

    def complete(self) -> Self:
        return self.where(lambda document: document.id not in self.partial)

    def examples(self, documents: Sequence[Document]) -> list[Example]:
        return [Example(d, self.partial.get(d.id, ()), is_complete=d.id not in self.partial) for d in documents]

    def batches(self) -> Iterator[list[Document]]:
        return batches(self.documents, BATCH_DOCUMENTS, BATCH_CHARS)

    def __iter__(self) -> Iterator[tuple[Candidates, Labels]]:
        for batch in self.batches():
            candidates = self.analyzer([(document.title, document.text) for document in batch])
            yield candidates, Labels.of_examples(self.examples(batch), self.analyzer)

    def evidence(self, counts: CorpusCounts) -> Iterator[tuple[Evidence, Labels]]:
        for batch, (found, labels) in zip(self.batches(), self, strict=True):
            if self.counted:
                yield Evidence.in_training(found, labels, counts), labels
            else:
                yield Evidence.of(found, counts, counts.records.labels(batch, self.analyzer)), labels


def content(document: Document) -> tuple[str, str]:
    return document.title, document.text
