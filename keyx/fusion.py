"""A small network that corrects a first guess at each phrase's log odds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from keyx.arrays import Array, section, sections, sigmoid
from keyx.networks import Networks, Scaler


@dataclass(frozen=True)
class Fusion:
    """The guess is the first feature. With little to learn from, the result stays near it."""

    scaler: Scaler
    networks: Networks

    def scores(self, features: Array) -> Array:
        corrections = self.networks(self.scaler(features))[:, :, 0]
        return sigmoid(np.asarray(features[:, 0] + sum(corrections) / len(corrections)))

    def arrays(self) -> dict[str, Array]:
        return sections(scaler=vars(self.scaler), networks=self.networks.arrays())

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(Scaler(**section(arrays, "scaler")), Networks.from_arrays(section(arrays, "networks")))
