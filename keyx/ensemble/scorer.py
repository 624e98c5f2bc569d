"""Three ensembles over a candidate's features: classifiers, and autoencoders of keyphrases and of the rest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from keyx.arrays import Array, section, sections, sigmoid
from keyx.networks import Bag, Networks, Scaler

_ROWS_AT_ONCE = 768  # Keeps the networks' outputs in the processor's cache.


@dataclass(frozen=True)
class EnsembleRecipe:
    features: tuple[str, ...]
    scaling: Literal["standard", "unit"]  # "unit" maps features to 0..1 and gives the autoencoders logistic outputs.
    classifiers: Bag
    positive_autoencoders: Bag
    negative_autoencoders: Bag
    negatives_per_positive: float  # In a classifier's sample
    negative_autoencoder_sample: float  # As a multiple of the number of positives
    resample: bool  # A new sample for each epoch, where plain bagging keeps one
    # "learnt": a logistic regression on the three ensembles' outputs.
    # "vote": the classifiers' majority first, then positive minus negative reconstruction error.
    ranking: Literal["learnt", "vote"]


@dataclass(frozen=True)
class Ensembles:
    recipe: EnsembleRecipe
    scaler: Scaler
    classifiers: Networks
    positive_autoencoders: Networks
    negative_autoencoders: Networks

    def opinions(self, features: Array) -> Array:
        """(opinions, candidates): what the ranking rests on."""
        parts = range(0, max(len(features), 1), _ROWS_AT_ONCE)
        return np.concatenate([self._opinions(self.scaler(features[n : n + _ROWS_AT_ONCE])) for n in parts], axis=1)

    def _opinions(self, scaled: Array) -> Array:
        logits = self.classifiers(scaled)[:, :, 0]
        positive = self.error(self.positive_autoencoders, scaled)
        negative = self.error(self.negative_autoencoders, scaled)
        if self.recipe.ranking == "vote":
            # The errors add less than 1, so they only order the candidates on the same side of the vote.
            return np.asarray(((logits > 0).mean(axis=0) > 0.5) + sigmoid(negative - positive))[None]
        return np.stack([sum(logits) / len(logits), np.log1p(positive), np.log1p(negative)])

    def error(self, autoencoders: Networks, scaled: Array) -> Array:
        """Each row's squared reconstruction error, as the mean over an ensemble."""
        rebuilt = autoencoders(scaled)
        misses = sigmoid(rebuilt) if self.recipe.scaling == "unit" else rebuilt
        misses -= scaled
        return np.asarray(sum(np.einsum("mrf,mrf->mr", misses, misses)) / len(misses))


@dataclass(frozen=True)
class Scorer:
    ensembles: Ensembles
    calibration: Array  # A logistic regression's weight for each opinion, then its bias

    def logits(self, features: Array) -> Array:
        """Each candidate's log odds of being a keyphrase."""
        opinions = self.ensembles.opinions(features)
        return np.asarray(sum(opinions * self.calibration[:-1, None]) + self.calibration[-1])

    def arrays(self) -> dict[str, Array]:
        networks = {name: part.arrays() for name, part in vars(self.ensembles).items() if isinstance(part, Networks)}
        return {"calibration": self.calibration, **sections(scaler=vars(self.ensembles.scaler), **networks)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], recipe: EnsembleRecipe) -> Self:
        networks = (
            Networks.from_arrays(section(arrays, name), getattr(recipe, name).activation)
            for name in ("classifiers", "positive_autoencoders", "negative_autoencoders")
        )
        return cls(Ensembles(recipe, Scaler(**section(arrays, "scaler")), *networks), arrays["calibration"])
