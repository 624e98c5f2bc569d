"""Array tools for working on a whole batch at once."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def scramble(hashes: Array) -> Array:
    """Spread 64-bit hashes, so that their high bits depend on all the others."""
    hashes = hashes.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray((hashes ^ (hashes >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93))


def within(owners: Array, hashes: Array) -> Array:
    """Keys that are equal for the same hash in the same document, and sort by document. At most 65,536 documents."""
    return (owners.astype(np.uint64) << np.uint64(48)) | (scramble(hashes) >> np.uint64(16))


def run_starts(values: Array) -> Array:
    """True where a value differs from the one before it."""
    starts = np.ones(len(values), dtype=bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def count_before(counted: Array, groups: Array) -> Array:
    """For each item, how many counted ones precede it in its run of equal `groups`."""
    before = np.cumsum(counted) - counted
    return np.asarray(before - np.maximum.accumulate(before * run_starts(groups)))


def ranks(groups: Array) -> Array:
    """Each item's place in its run of equal `groups`."""
    return count_before(np.ones(len(groups), dtype=np.int64), groups)


def best_of_each(groups: Array, values: Array, limit: int) -> Array:
    """The rows of each group's greatest values, in order of group and then best first."""
    rows = np.lexsort((-values, groups))
    return np.asarray(rows[ranks(groups[rows]) < limit])


def rows_in(known: Array, wanted: Array) -> Array:
    """Each wanted key's row among sorted ones, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    rows = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
    return np.where(known[rows] == wanted, rows, -1)


def group_ids(keys: Array) -> Array:
    """Number the distinct keys in sorted order, and give each item its key's number."""
    order = np.argsort(keys)
    ids = np.empty(len(keys), dtype=np.int64)
    ids[order] = np.cumsum(run_starts(keys[order])) - 1
    return ids


def ranges(starts: Array, lengths: Array) -> Array:
    """Every `range(start, start + length)`, end to end."""
    offsets: Array = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return offsets + np.arange(len(offsets))


def greatest(groups: Array, values: Array, size: int, initial: float = 0) -> Array:
    """The greatest value of each group."""
    result = np.full(size, initial, dtype=values.dtype)
    np.maximum.at(result, groups, values)
    return result


def sigmoid(logits: Array) -> Array:
    probabilities: Array = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return probabilities


def section(arrays: Mapping[str, Array], name: str) -> dict[str, Array]:
    """The arrays that `sections` filed under a name."""
    return {key.removeprefix(f"{name}."): array for key, array in arrays.items() if key.startswith(f"{name}.")}


def sections(**parts: Mapping[str, Array]) -> dict[str, Array]:
    return {f"{name}.{key}": array for name, part in parts.items() for key, array in part.items()}


@dataclass(frozen=True)
class Table:
    """Rows of counts, found by a 32-bit hash. It holds no text."""

    hashes: Array  # (rows,) uint32, sorted
    counts: Array  # (rows, columns)

    @classmethod
    def summing(cls, hashes: Array, counts: Array) -> Self:
        distinct, rows = np.unique(hashes, return_inverse=True)
        sums = [np.bincount(rows, column, len(distinct)) for column in counts.T]
        return cls(distinct.astype(np.uint32), np.stack(sums, axis=1).astype(np.uint32))

    def where(self, keep: Array) -> Self:
        return type(self)(self.hashes[keep], self.counts[keep])

    def find(self, hashes: Array) -> Array:
        """(hashes, columns) float32; zeros for a hash that the table lacks."""
        found = np.zeros((len(hashes), self.counts.shape[1]), dtype=np.float32)
        if len(self.hashes):
            order = np.argsort(hashes)  # A search for sorted hashes stays in the processor's cache.
            wanted = hashes[order].astype(np.uint32)
            rows = np.minimum(np.searchsorted(self.hashes, wanted), len(self.hashes) - 1)
            hits = self.hashes[rows] == wanted
            found[order[hits]] = self.counts[rows[hits]]
        return found

    def arrays(self) -> dict[str, Array]:
        return {"hashes": self.hashes, "counts": self.counts}
