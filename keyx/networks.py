"""Small feed-forward networks, served with NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from keyx.arrays import Array, sigmoid

Activation = Literal["relu", "logistic"]

# BLAS picks its kernel, and so its rounding, by a matrix's shape. With one fixed shape a row's result is the same
# to the last bit whatever else is in the batch.
_BLOCK_ROWS = 192


@dataclass(frozen=True)
class Bag:
    """How to train networks of one shape, each on its own sample."""

    members: int
    hidden: tuple[int, ...]
    epochs: int
    min_steps: int = 0  # A small corpus gets more epochs.
    activation: Activation = "relu"
    optimizer: Literal["adam", "rprop"] = "adam"  # Rprop takes a whole sample at each step.


@dataclass(frozen=True)
class Networks:
    """Networks of one shape that read the same input. The last layer is linear."""

    weights: list[Array]  # Each (members, inputs, outputs)
    biases: list[Array]  # Each (members, 1, outputs)
    activation: Activation = "relu"

    def __call__(self, rows: Array) -> Array:
        """(rows, inputs) -> (members, rows, outputs)"""
        members, _, width = self.weights[-1].shape
        outputs = np.empty((members, len(rows) + _BLOCK_ROWS, width), dtype=np.float32)
        for start in range(0, len(rows), _BLOCK_ROWS):
            values = np.ascontiguousarray(rows[start : start + _BLOCK_ROWS], dtype=np.float32)
            if len(values) < _BLOCK_ROWS:
                values = np.concatenate([values, np.zeros((_BLOCK_ROWS - len(values), rows.shape[1]), np.float32)])
            for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
                values = values @ weights
                values += biases
                values = np.maximum(values, 0, out=values) if self.activation == "relu" else sigmoid(values)
            np.matmul(values, self.weights[-1], out=outputs[:, start : start + _BLOCK_ROWS])
        outputs = outputs[:, : len(rows)]
        outputs += self.biases[-1]
        return outputs

    def arrays(self) -> dict[str, Array]:
        return {
            **{f"weights{layer}": weights for layer, weights in enumerate(self.weights)},
            **{f"biases{layer}": biases for layer, biases in enumerate(self.biases)},
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], activation: Activation = "relu") -> Self:
        layers = range(len(arrays) // 2)
        return cls([arrays[f"weights{n}"] for n in layers], [arrays[f"biases{n}"] for n in layers], activation)
