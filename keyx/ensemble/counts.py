"""What the training corpus says about each phrase and each word. Every count is of documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import Self

import numpy as np

from keyx.arrays import Array, Table, ranges, section, sections, within
from keyx.ensemble.records import Records
from keyx.text.candidates import Candidates, table_hash
from keyx.text.labels import Labels

# A phrase or word that nobody chose is forgotten below this, which keeps a bundle small.
_MIN_DOCUMENTS = 3


class Count(IntEnum):
    """The columns that both tables start with."""

    DOCUMENTS = 0  # It occurs.
    CHOSEN = auto()  # It occurs and is a label, or a word of one.
    LABELS = auto()  # The same, whether it occurs or not.


class PhraseCount(IntEnum):
    FREQUENCY = len(Count)  # Sums of `frequency`
    SQUARED_FREQUENCY = auto()


class WordCount(IntEnum):
    OPENS = len(Count)  # An occurrence of a label starts with it.
    CLOSES = auto()
    PRECEDES = auto()  # It stands just before an occurrence of a label.
    FOLLOWS = auto()


@dataclass(frozen=True)
class Tally:
    """Counts for a batch: a row per candidate, and a row per stem of each document (see `Tokens.stem_group`)."""

    phrases: Array
    words: Array


def frequency(candidates: Candidates) -> Array:
    """Occurrences in a thousand words, rounded up."""
    return np.asarray(np.ceil(1000 * candidates.count / candidates.tokens.document_lengths[candidates.document]))


def tally(candidates: Candidates, labels: Labels) -> Tally:
    """What a batch's own documents add to the counts. A partial review adds only the phrases that it judged."""
    tokens, rate, chosen = candidates.tokens, frequency(candidates), labels.matching(candidates)
    is_label = np.isin(candidates.address, within(labels.document, labels.key))
    phrases = np.column_stack([np.ones(len(candidates)), chosen, is_label, rate, rate**2])

    examples = tokens.stem_examples
    stems = within(tokens.document[examples], tokens.words.stem[tokens.word[examples]])
    words = np.zeros((len(examples), len(Count) + len(WordCount)))
    words[:, Count.DOCUMENTS] = 1
    words[:, Count.LABELS] = np.isin(stems, within(labels.word_document, labels.word_stem))
    starts, ends = (column[chosen[candidates.owner]] for column in (candidates.starts, candidates.ends))
    words[tokens.stem_group[ranges(starts, ends - starts + 1)], Count.CHOSEN] = 1
    for column, places in zip(WordCount, (starts, ends, starts - 1, ends + 1), strict=True):
        words[tokens.stem_group[places], column] = 1
    if labels.partial:
        judged, is_judged = labels.judged(candidates), labels.is_complete(tokens.document[examples])
        is_judged[tokens.stem_group[candidates.members[:, judged]]] = True
        phrases[~judged] = words[~is_judged] = 0
    return Tally(phrases.astype(np.float32), words.astype(np.float32))


@dataclass(frozen=True)
class CorpusCounts:
    n_documents: int
    phrases: Table  # By key
    words: Table  # By stem
    records: Records = field(default_factory=Records.none)  # The documents that were counted, where that is known

    @classmethod
    def of_batch(cls, candidates: Candidates, labels: Labels) -> Self:
        tokens, own = candidates.tokens, tally(candidates, labels)
        own.phrases[:, Count.LABELS] = own.words[:, Count.LABELS] = 0  # Counted below, with the absent ones.
        _, distinct = np.unique(within(labels.word_document, labels.word_stem), return_index=True)
        stems = tokens.words.stem[tokens.word[tokens.stem_examples]]
        return cls(
            tokens.n_documents,
            _with_labels(table_hash(candidates.key), own.phrases, table_hash(labels.key)),
            _with_labels(stems, own.words, labels.word_stem[distinct]),
        )

    @classmethod
    def merging(cls, parts: Sequence[Self]) -> Self:
        phrases, words = _merged([part.phrases for part in parts]), _merged([part.words for part in parts])
        return cls(sum(part.n_documents for part in parts), phrases, words, Records.joining([p.records for p in parts]))

    def knowing(self, records: Records) -> Self:
        """The same counts, with more of the documents in them named."""
        return type(self)(self.n_documents, self.phrases, self.words, Records.joining([self.records, records]))

    def emptied(self) -> Self:
        phrases, words = (t.where(np.zeros(len(t.hashes), dtype=bool)) for t in (self.phrases, self.words))
        return type(self)(0, phrases, words)

    def find(self, candidates: Candidates, without: Tally | None = None) -> Tally:
        """The counts for a batch. A training document must leave itself out, or they would give its labels away."""
        tokens = candidates.tokens
        phrases = self.phrases.find(table_hash(candidates.key))
        words = self.words.find(tokens.words.stem).take(tokens.word[tokens.stem_examples], axis=0)
        if without is None:
            return Tally(phrases, words)
        return Tally(remembered(phrases - without.phrases), remembered(words - without.words))

    def arrays(self) -> dict[str, Array]:
        tables = sections(phrases=self.phrases.arrays(), words=self.words.arrays(), records=self.records.arrays())
        return {"n_documents": np.array(self.n_documents), **tables}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        phrases, words = Table(**section(arrays, "phrases")), Table(**section(arrays, "words"))
        return cls(int(arrays["n_documents"]), phrases, words, Records.from_arrays(section(arrays, "records")))


def remembered(counts: Array) -> Array:
    """Counts as a table would give them back: zero where it would have forgotten the row."""
    return np.asarray(np.maximum(counts, 0) * _is_worth_keeping(counts)[:, None])


def _is_worth_keeping(counts: Array) -> Array:
    return np.asarray((counts[:, Count.DOCUMENTS] >= _MIN_DOCUMENTS) | (counts[:, Count.LABELS] > 0))


def _with_labels(hashes: Array, counts: Array, label_hashes: Array) -> Table:
    label_counts = np.zeros((len(label_hashes), counts.shape[1]), dtype=counts.dtype)
    label_counts[:, Count.LABELS] = 1
    return Table.summing(np.concatenate([hashes, label_hashes]), np.concatenate([counts, label_counts]))


def _merged(tables: Sequence[Table]) -> Table:
    table = Table.summing(np.concatenate([t.hashes for t in tables]), np.concatenate([t.counts for t in tables]))
    return table.where(_is_worth_keeping(table.counts))
