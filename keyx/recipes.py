"""A recipe is a set of parameters for the one implementation. A bundle records the recipe it was trained with."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from keyx.ensemble.features import FEATURES
from keyx.ensemble.scorer import EnsembleRecipe
from keyx.errors import InvalidModel
from keyx.networks import Bag
from keyx.tagger.recipe import PRETRAINED, STARTER, TaggerRecipe
from keyx.tagger.windows import MAX_SPAN
from keyx.text.candidates import CandidateRules


@dataclass(frozen=True)
class Recipe:
    name: str
    candidates: CandidateRules
    ensemble: EnsembleRecipe
    tagger: TaggerRecipe
    min_score: float  # Below it a phrase is padding.

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        try:
            return TypeAdapter(cls).validate_python(values)
        except ValidationError as error:
            field = ".".join(map(str, error.errors()[0]["loc"]))
            raise InvalidModel(f"the model's recipe is not one that this keyx can run: see its '{field}'") from None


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
    tagger=TaggerRecipe(
        embeddings=STARTER,
        is_encoder=False,
        width=96,
        tune_embeddings=True,
        attention=30,
        units=80,
        dense=96,
        span_head=48,
        uses_scorer=True,
        dropout=0.2,
        input_dropout=0.3,
        keyphrase_weight=1,
        optimizer="adam",
        learning_rate=0.002,
        batch_size=16,
        epochs=6,
        token_budget=30_000_000,
        window=384,
        spans=CandidateRules(max_words=MAX_SPAN, min_count=2, opening_words=1000, grammar="loose"),
        fusion=Bag(members=4, hidden=(16,), epochs=10),
    ),
    min_score=0.02,
)

# Passon et al. (2019), section 3. The scorer only serves until the tagger has run.
PASSON_2019 = replace(
    DEFAULT,
    name="passon2019",
    tagger=TaggerRecipe(
        embeddings="en_core_web_lg",
        is_encoder=False,
        width=None,
        tune_embeddings=False,
        attention=30,
        units=150,
        dense=150,
        span_head=0,
        uses_scorer=False,
        dropout=0.5,
        input_dropout=0,
        keyphrase_weight=3,  # The paper gives none, but its recall of nearly twice its precision implies one.
        optimizer="rmsprop",
        learning_rate=0.001,
        batch_size=32,
        epochs=14,
        token_budget=None,
        window=1024,
        spans=CandidateRules(max_words=MAX_SPAN, min_count=1, opening_words=0, grammar="any"),
        fusion=Bag(members=1, hidden=(), epochs=50),
    ),
)

ENCODER = replace(
    DEFAULT,
    name="encoder",
    tagger=replace(
        DEFAULT.tagger,
        embeddings=PRETRAINED,
        is_encoder=True,
        width=192,
        input_dropout=0.1,
        learning_rate=0.001,
        token_budget=None,
    ),
)

RECIPES = {recipe.name: recipe for recipe in [DEFAULT, PASSON_2019, ENCODER]}
