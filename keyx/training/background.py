"""What a refit keeps of the model that its line began with: the counts and records of other documents."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from keyx.arrays import Array, section, sections
from keyx.bundles import Bundle
from keyx.documents import Document, Example
from keyx.ensemble.counts import CorpusCounts, Count, tally
from keyx.ensemble.records import Records
from keyx.model import COUNTS, SUBJECTS, pack, unpack
from keyx.subjects.index import SubjectIndex, fingerprints
from keyx.text.analyzer import Analyzer
from keyx.text.candidates import Candidates, table_hash
from keyx.text.labels import Labels
from keyx.training.catalogue import joined
from keyx.training.examples import Corpus

BACKGROUND = "background.npz"


@dataclass(frozen=True)
class Background:
    """Each refit adds the repository's documents to this afresh, so none counts twice and a deleted one is gone."""

    counts: CorpusCounts
    index: SubjectIndex | None

    @classmethod
    def of(cls, bundle: Bundle) -> Self:
        if BACKGROUND in bundle.files:
            arrays = unpack(bundle.files[BACKGROUND])
        else:
            arrays = sections(counts=unpack(bundle.files[COUNTS]))
            arrays |= unpack(bundle.files[SUBJECTS]) if SUBJECTS in bundle.files else {}
        index = section(arrays, "index")
        return cls(CorpusCounts.from_arrays(section(arrays, "counts")), SubjectIndex(**index) if index else None)

    def file(self) -> bytes:
        return pack(sections(counts=self.counts.arrays(), index=vars(self.index) if self.index else {}))

    def without_records(self, documents: Sequence[Document]) -> Self:
        """From now on, the repository says what these documents' labels are, and whether they exist."""
        if not self.index:
            return self
        kept = ~np.isin(self.index.record_fingerprints[:, 1], fingerprints(documents)[:, 1])
        return type(self)(self.counts, joined([self.index], kept) if kept.any() else None)

    def recognise(self, examples: Sequence[Example], analyzer: Analyzer) -> Records:
        """The documents that are in the counts though these do not name them, as a starter's do not."""
        if len(self.counts.records) == self.counts.n_documents:
            return Records.none()
        # Curators may have changed a document's labels since it came with the list that was counted.
        versions = [replace(e.document, keyphrases=e.listed) for e in examples if e.listed]
        versions += [e.document for e in examples if e.is_complete and {*(e.document.keyphrases or ())} != {*e.listed}]
        corpus = Corpus(versions, analyzer)
        surely: list[Document] = []
        perhaps: list[Document] = []
        for batch, (candidates, labels) in zip(corpus.batches(), corpus, strict=True):
            is_sure, is_possible = _are_counted(candidates, labels, self.counts)
            surely += compress(batch, is_sure)
            perhaps += compress(batch, is_possible & ~is_sure)
        # Any document whose labels are all common ones could be in the counts. The company that it keeps decides.
        return Records.of(corpus.examples(surely + perhaps if 2 * len(surely) > len(perhaps) else surely))


def _are_counted(candidates: Candidates, labels: Labels, counts: CorpusCounts) -> tuple[Array, Array]:
    """Per document: whether the counts bear its marks, and whether they have room for all that it would add."""
    tokens, n_documents = candidates.tokens, candidates.tokens.n_documents
    uses = counts.phrases.find(table_hash(labels.key))[:, Count.LABELS]
    n_unknown, n_unique, n_known = (
        np.bincount(labels.document, x, n_documents) for x in (uses < 1, uses == 1, uses > 0)
    )
    own, found = tally(candidates, labels), counts.find(candidates)
    n_short = n_unknown + sum(
        np.bincount(document, (theirs < ours).any(axis=1) & theirs.any(axis=1), n_documents)
        for document, ours, theirs in [
            (candidates.document, own.phrases, found.phrases),
            (tokens.document[tokens.stem_examples], own.words, found.words),
        ]
    )
    fits = (n_short == 0) & (n_known > 0)
    # A copy whose text was edited no longer fits, but it has several labels that just one document ever had.
    return n_unique >= np.where(fits, 1, 2 + 2 * n_unknown), fits
