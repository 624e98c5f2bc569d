"""A recipe is a set of parameters for the one implementation. A bundle records the recipe it was trained with."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from pydantic import TypeAdapter

from keyx.ensemble.features import FEATURES
from keyx.ensemble.scorer import EnsembleRecipe
from keyx.networks import Bag
from keyx.text.candidates import CandidateRules


@dataclass(frozen=True)
class Recipe:
    name: str
    candidates: CandidateRules
    ensemble: EnsembleRecipe
    min_score: float  # Below it a phrase is padding.

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        return TypeAdapter(cls).validate_python(values)


DEFAULT = Recipe(
    name="default",
    candidates=CandidateRules(max_words=5, min_count=2, opening_words=500, grammar="phrase"),
    ensemble=EnsembleRecipe(
        features=tuple(FEATURES),
        scaling="standard",
        classifiers=Bag(members=3, hidden=(64, 32), epochs=8, min_steps=400),
        positive_autoencoders=Bag(members=2, hidden=(12,), epochs=8, min_steps=400),
        negative_autoencoders=Bag(members=2, hidden=(12,), epochs=1, min_steps=400),
        negatives_per_positive=8,
        negative_autoencoder_sample=8,
        resample=True,
        ranking="learnt",
    ),
    min_score=0.02,
)

RECIPES = {recipe.name: recipe for recipe in [DEFAULT]}
