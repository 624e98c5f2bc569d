"""The documents that went into the corpus counts, so that none of them is ever served its own labels."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from itertools import compress
from typing import Self

import numpy as np

from keyx.arrays import Array, rows_in
from keyx.documents import Document, Example
from keyx.text.analyzer import Analyzer
from keyx.text.labels import Labels

UNJUDGED = Example(Document(""), is_complete=False)  # It adds nothing to the counts.


@dataclass(frozen=True)
class Records:
    """A document is known by its title and text or, once its text is revised, by its id and title."""

    hashes: Array  # (records, 2): of each of those
    sizes: Array  # Bytes of `judgements`
    judgements: Array  # For each record, end to end, JSON of its labels, its rejected phrases and `is_complete`

    def __len__(self) -> int:
        return len(self.sizes)

    @classmethod
    def of(cls, examples: Sequence[Example]) -> Self:
        texts = [json.dumps([e.document.keyphrases, e.rejected, e.is_complete]).encode() for e in examples]
        sizes = np.array([len(text) for text in texts], dtype=np.int32)
        return cls(_hashes(e.document for e in examples), sizes, np.frombuffer(b"".join(texts), dtype=np.uint8))

    @classmethod
    def none(cls) -> Self:
        return cls.of([])

    @classmethod
    def joining(cls, parts: Sequence[Self]) -> Self:
        return cls(**{name: np.concatenate([part.arrays()[name] for part in parts]) for name in parts[0].arrays()})

    def hold(self, documents: Sequence[Document]) -> Array:
        return self._rows(documents) >= 0

    def ids_among(self, documents: Sequence[Document]) -> set[str]:
        return {document.id for document in compress(documents, self.hold(documents))}

    def labels(self, documents: Sequence[Document], analyzer: Analyzer) -> Labels | None:
        """The labels that each document was counted with. None where none of them was counted."""
        rows = self._rows(documents).tolist()
        if max(rows, default=-1) < 0:
            return None
        return Labels.of_examples([UNJUDGED if row < 0 else self._example(row) for row in rows], analyzer)

    def _example(self, row: int) -> Example:
        stop = self._stops[row]
        chosen, rejected, is_complete = json.loads(bytes(self.judgements[stop - self.sizes[row] : stop]))
        return Example(Document("", keyphrases=chosen), rejected, is_complete)

    def _rows(self, documents: Sequence[Document]) -> Array:
        if not len(self):
            return np.full(len(documents), -1)
        by_text, by_id = (
            np.where((rows := rows_in(hashes, wanted)) < 0, -1, order[rows])
            for (order, hashes), wanted in zip(self._sorted, _hashes(documents).T, strict=True)
        )
        return np.where(by_text < 0, by_id, by_text)

    @cached_property
    def _sorted(self) -> list[tuple[Array, Array]]:
        return [(np.argsort(column, kind="stable"), np.sort(column)) for column in self.hashes.T]

    @cached_property
    def _stops(self) -> Array:
        return np.cumsum(self.sizes, dtype=np.int64)

    def arrays(self) -> dict[str, Array]:
        return {"hashes": self.hashes, "sizes": self.sizes, "judgements": self.judgements}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(**arrays) if arrays else cls.none()


def _hashes(documents: Iterable[Document]) -> Array:
    """Ids can repeat between collections, so with no title the text's opening stands for one."""
    names = (name for d in documents for name in (f"{d.title}\0{d.text}", f"{d.id}\0{d.title or d.text[:100]}"))
    digests = b"".join(blake2b(name.encode(), digest_size=8).digest() for name in names)
    return np.frombuffer(digests, dtype="<u8").reshape(-1, 2)
