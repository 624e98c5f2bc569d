"""Small feed-forward networks, served with NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from keyx.arrays import Array, sigmoid

Activation = Literal["relu", "logistic"]

# How BLAS rounds a row's sums depends on where the row is in its batch. Inputs and weights are therefore rounded to 16
# binary places between them: every sum under 256 is then exact in float32, in whatever order it is taken.
_PLACES = 16
_INPUT_PLACES = {"relu": 7, "logistic": 10}  # Logistic networks have small inputs and large weights.


@dataclass(frozen=True)
class Bag:
    """How to train networks of one shape, each on its own sample."""

    members: int
    hidden: tuple[int, ...]
    epochs: int
    min_steps: int = 0  # A small corpus gets more epochs.
    activation: Activation = "relu"
    optimizer: Literal["adam", "rprop"] = "adam"  # Rprop takes a whole sample at each step.
    learning_rate: float = 0.005  # Adam's, at its peak


@dataclass(frozen=True)
class Scaler:
    """Maps each feature's usual range onto the one that the networks learnt from, and clips the rest."""

    offset: Array
    scale: Array
    bounds: Array  # Lowest, highest

    def __call__(self, features: Array) -> Array:
        scaled = np.array(features, dtype=np.float32, order="C")
        scaled -= self.offset
        scaled *= self.scale
        return np.asarray(np.clip(scaled, self.bounds[0], self.bounds[1], out=scaled))


@dataclass(frozen=True)
class Networks:
    """Networks of one shape that read the same input. The last layer is linear."""

    weights: list[Array]  # Each (members, inputs, outputs)
    biases: list[Array]  # Each (members, 1, outputs)
    activation: Activation = "relu"

    def __call__(self, rows: Array) -> Array:
        """(rows, inputs) -> (members, rows, outputs)"""
        values = np.array(rows, dtype=np.float32, order="C")
        for layer, (weights, biases) in enumerate(zip(self._exact_weights, self.biases, strict=True)):
            if layer:
                values = np.maximum(values, 0, out=values) if self.activation == "relu" else sigmoid(values)
            values = _round(values, _INPUT_PLACES[self.activation]) @ weights
            values += biases
        return values

    @cached_property
    def _exact_weights(self) -> list[Array]:
        return [_round(weights.copy(), _PLACES - _INPUT_PLACES[self.activation]) for weights in self.weights]

    def arrays(self) -> dict[str, Array]:
        return {
            **{f"weights{layer}": weights for layer, weights in enumerate(self.weights)},
            **{f"biases{layer}": biases for layer, biases in enumerate(self.biases)},
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], activation: Activation = "relu") -> Self:
        layers = range(len(arrays) // 2)
        return cls([arrays[f"weights{n}"] for n in layers], [arrays[f"biases{n}"] for n in layers], activation)


def _round(values: Array, places: int) -> Array:
    """In place. Beside a large enough number, float32 has no room for finer places."""
    large = np.float32(1.5 * 2 ** (23 - places))
    values += large
    values -= large
    return values
