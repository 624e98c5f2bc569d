"""Labelled documents, as the trainers read them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from keyx.batching import batches
from keyx.documents import Document
from keyx.ensemble.counts import CorpusCounts, tally
from keyx.ensemble.evidence import Evidence
from keyx.extractor import BATCH_CHARS, BATCH_DOCUMENTS
from keyx.text.analyzer import Analyzer
from keyx.text.candidates import Candidates
from keyx.text.labels import Labels


@dataclass(frozen=True)
class Corpus:
    """Prepared documents of one language. Each pass analyses them afresh, which is quick and keeps memory flat."""

    documents: Sequence[Document]
    analyzer: Analyzer
    counted: bool = True  # They go into the corpus counts, so each must be left out of its own.

    def __iter__(self) -> Iterator[tuple[Candidates, Labels]]:
        for batch in batches(self.documents, BATCH_DOCUMENTS, BATCH_CHARS):
            candidates = self.analyzer([(document.title, document.text) for document in batch])
            yield candidates, Labels.of([document.keyphrases or () for document in batch], self.analyzer)

    def evidence(self, counts: CorpusCounts) -> Iterator[tuple[Evidence, Labels]]:
        for candidates, labels in self:
            found = counts.find(candidates, tally(candidates, labels) if self.counted else None)
            yield Evidence(candidates, found, counts.n_documents - self.counted), labels
