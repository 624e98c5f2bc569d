"""Labelled documents, as the trainers read them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from keyx.batching import batches
from keyx.documents import Document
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

    def batches(self) -> Iterator[list[Document]]:
        return batches(self.documents, BATCH_DOCUMENTS, BATCH_CHARS)

    def __iter__(self) -> Iterator[tuple[Candidates, Labels]]:
        for batch in self.batches():
            candidates = self.analyzer([(document.title, document.text) for document in batch])
            yield candidates, Labels.of([document.keyphrases or () for document in batch], self.analyzer)

    def evidence(self, counts: CorpusCounts) -> Iterator[tuple[Evidence, Labels]]:
        for found, labels in self:
            yield Evidence.in_training(found, labels, counts) if self.counted else Evidence.of(found, counts), labels
