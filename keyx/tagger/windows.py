"""Cuts documents into windows that the network can read, and lays windows out as padded batches."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from keyx.arrays import Array, ranges, run_starts
from keyx.tagger.vocabulary import MAX_PIECES, Vocabulary
from keyx.text.tokens import Tokens

MAX_SPAN = 7  # Words
_MARGIN = (MAX_SPAN + 1) * MAX_PIECES  # Pieces that a window shares with the next, so that no span is cut off


@dataclass(frozen=True)
class Windows:
    pieces: Array  # Of all the tokens, end to end
    n_pieces: Array  # Per token
    features: Array  # (tokens, features)
    start: Array  # Per window: the tokens that it reads
    stop: Array
    core_start: Array  # Per window: the tokens that it answers for
    core_stop: Array
    edges: tuple[int, int]  # The opening and closing piece

    @classmethod
    def of(cls, tokens: Tokens, features: Array, vocabulary: Vocabulary, size: int) -> Self:
        pieces, n_pieces = vocabulary.pieces(tokens.words.spellings, tokens.word)
        offsets = np.concatenate([[0], np.cumsum(n_pieces)])
        rows = []
        for first, stop in zip(*tokens.document_spans, strict=True):
            begin, end = int(offsets[first]), int(offsets[stop])
            n_windows = 1 if end - begin <= size else math.ceil((end - begin) / (size - 2 * _MARGIN))
            cuts = [begin + (end - begin) * n // n_windows for n in range(n_windows + 1)]
            rows += [(max(a - _MARGIN, begin), min(b + _MARGIN, end), a, b) for a, b in pairwise(cuts)]
        start, stop, core_start, core_stop = np.searchsorted(offsets, np.array(rows).T)
        edges = vocabulary.opening, vocabulary.closing
        return cls(pieces, n_pieces, features, start, stop, core_start, core_stop, edges)

    @classmethod
    def joining(cls, parts: Sequence[Self]) -> Self:
        shifts = np.cumsum([0] + [len(part.n_pieces) for part in parts[:-1]])
        columns = {
            name: np.concatenate([getattr(p, name) for p in parts]) for name in ("pieces", "n_pieces", "features")
        }
        for name in ("start", "stop", "core_start", "core_stop"):
            columns[name] = np.concatenate([getattr(p, name) + shift for p, shift in zip(parts, shifts, strict=True)])
        return cls(**columns, edges=parts[0].edges)

    @cached_property
    def lengths(self) -> Array:
        return np.asarray(self.stop - self.start)

    @cached_property
    def _offsets(self) -> Array:
        return np.concatenate([[0], np.cumsum(self.n_pieces)])

    @cached_property
    def piece_lengths(self) -> Array:
        return np.asarray(self._offsets[self.stop] - self._offsets[self.start] + 2)

    def batches(self, step: int, max_tokens: int, *, by_pieces: bool) -> Iterator[Array]:
        """Rows of windows that pad to the same multiple of `step`.

        A window's padded shape then depends on the window alone, and so does the order of every sum over it.
        """
        shapes = _padded(self.lengths, step) * 2**16 + by_pieces * _padded(self.piece_lengths, step)
        order = np.argsort(shapes, kind="stable")
        for rows in np.split(order, np.flatnonzero(run_starts(shapes[order]))[1:]):
            at_once = max(1, max_tokens // int(shapes[rows[0]] >> 16))
            yield from np.array_split(rows, math.ceil(len(rows) / at_once))

    def grid(self, rows: Array, step: int = 1) -> Array:
        """(windows, padded length): token numbers. Padding repeats a window's last token."""
        places = np.arange(_padded(self.lengths[rows], step).max())
        return np.asarray(np.minimum(self.start[rows, None] + places, self.stop[rows, None] - 1))

    def feed(self, rows: Array, step: int = 1) -> dict[str, Array]:
        """The network's inputs for some windows."""
        grid, origins, n_pieces = self.grid(rows, step), self._offsets[self.start[rows]], self.piece_lengths[rows]
        pieces = np.full((len(rows), _padded(n_pieces, step).max()), self.edges[1], dtype=np.int64)
        pieces[:, 0] = self.edges[0]
        inner = ranges(np.arange(len(rows)) * pieces.shape[1] + 1, n_pieces - 2)
        pieces.ravel()[inner] = self.pieces[ranges(origins, n_pieces - 2)]
        first, count = self._offsets[grid] - origins[:, None] + 1, self.n_pieces[grid]
        return {
            "pieces": pieces,
            "n_pieces": n_pieces.astype(np.int64),
            "members": np.stack([first, first + (count - 1) // 2, first + count - 1], axis=2),  # A token's pieces
            "lengths": self.lengths[rows].astype(np.int64),
            "features": self.features.take(grid, axis=0).astype(np.float32, copy=False),
        }


def _padded(lengths: Array, step: int) -> Array:
    return np.asarray(-(-lengths // step) * step)
