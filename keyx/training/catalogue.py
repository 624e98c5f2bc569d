"""Adds records to an index of labelled records, and takes them out, with no need of their texts."""

from collections.abc import Sequence

import numpy as np

from keyx.arrays import Array, best_of_each, ranges, run_starts
from keyx.subjects.index import MAX_POSTINGS, SubjectIndex


def postings(term: Array, record: Array, weight: Array) -> dict[str, Array]:
    """The fields of a `SubjectIndex` that lead from a term to its records."""
    kept = best_of_each(term, weight.astype(np.float32), MAX_POSTINGS)
    starts = np.flatnonzero(run_starts(term[kept]))
    return {
        "terms": term[kept[starts]],
        "term_bounds": np.append(starts, len(kept)),
        "posting_records": record[kept].astype(np.int32),
        "posting_weights": weight[kept],
    }


def joined(indexes: Sequence[SubjectIndex], kept: Array | None = None) -> SubjectIndex:
    """One index of the records of several, or of those that `kept` marks. A label goes with its last record."""

    def column(name: str) -> Array:
        return np.concatenate([getattr(index, name) for index in indexes])

    def rows(name: str, table: str) -> Array:
        """A column of rows in another, as rows in all the indexes' end to end."""
        stops = np.cumsum([len(getattr(index, table)) for index in indexes])
        return np.concatenate([getattr(i, name) + start for i, start in zip(indexes, [0, *stops], strict=False)])

    def sizes(name: str) -> Array:
        return np.concatenate([np.diff(getattr(index, name)) for index in indexes])

    n_labels = sizes("record_bounds")
    kept = np.ones(len(n_labels), dtype=bool) if kept is None else kept
    record = rows("posting_records", "record_fingerprints")
    term, weight, stays = column("terms").repeat(sizes("term_bounds")), column("posting_weights"), kept[record]

    old = rows("record_labels", "label_keys")[kept.repeat(n_labels)]
    keys, label = np.unique(column("label_keys")[old], return_inverse=True)
    uses, absences = column("label_uses")[old].T
    commonest = old[best_of_each(label, uses, 1)]  # The index that uses a label most spells it.
    lengths = sizes("label_bounds")
    return SubjectIndex(
        **postings(term[stays], (np.cumsum(kept) - 1)[record[stays]], weight[stays]),
        record_fingerprints=column("record_fingerprints")[kept],
        record_bounds=np.append(0, np.cumsum(n_labels[kept])),
        record_labels=label.astype(np.int32),
        label_keys=keys,
        label_words=column("label_words")[commonest],
        label_uses=np.column_stack([np.bincount(label), np.bincount(label, absences / uses).round()]).astype(np.int32),
        label_bounds=np.append(0, np.cumsum(lengths[commonest])),
        label_text=column("label_text")[ranges((np.cumsum(lengths) - lengths)[commonest], lengths[commonest])],
    )
