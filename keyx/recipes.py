"""A recipe is a set of parameters for the one implementation. A bundle records the recipe it was trained with."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from keyx.ensemble.features import FEATURES
from keyx.ensemble.paper import PAPER_FEATURES
from keyx.ensemble.scorer import EnsembleRecipe
from keyx.errors import InvalidModel
from keyx.networks import Bag
from keyx.tagger.recipe import PRETRAINED, STARTER, TaggerRecipe
from keyx.tagger.windows import MAX_SPAN
from keyx.text.candidates import CandidateRules
from keyx.text.tokenizer import Delimiters


@dataclass(frozen=True)
class Recipe:
    name: str
    candidates: CandidateRules
    ensemble: EnsembleRecipe
    tagger: TaggerRecipe | None
    min_score: float  # Below it a phrase is padding.
    suggests_subjects: bool = False  # Labels of similar training documents are ranked with the text's own phrases.
    lists_all: bool = False  # Overlapping phrases stay, and `top="auto"` is the corpus's mean number of labels.

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        try:
            return TypeAdapter(cls).validate_python(values)
        except ValidationError as error:
            field = ".".join(map(str, error.errors()[0]["loc"]))
            raise InvalidModel(f"the model's recipe is not one that this keyx can run: see its '{field}'") from None


# The paper's features that need a live pipeline, or that added nothing to the others on development data.
_UNUSED = {
    "named_entity",
    "z_score",
    "sentence_length",
    "lowest_position_in_sentence",
    "highest_position_in_sentence",
    "shortest_sentence",
    "longest_sentence",
}

DEFAULT_TAGGER = TaggerRecipe(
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
)

DEFAULT = Recipe(
    name="default",
    candidates=CandidateRules(max_words=5, min_count=2, opening_words=500, grammar="phrase"),
    ensemble=EnsembleRecipe(
        features=tuple(name for name in FEATURES if name not in _UNUSED and f"flat_{name}" not in FEATURES),
        scaling="standard",
        classifiers=Bag(members=3, hidden=(64, 32), epochs=8, min_steps=400),
        positive_autoencoders=Bag(members=2, hidden=(12,), epochs=8, min_steps=400),
        negative_autoencoders=Bag(members=2, hidden=(12,), epochs=1, min_steps=400),
        negatives_per_positive=8,
        negative_autoencoder_sample=8,
        resample=True,
        ranking="learnt",
    ),
    tagger=DEFAULT_TAGGER,
    min_score=0.02,
    suggests_subjects=True,
)

# Passon et al. (2019), section 3. The scorer only serves until the tagger has run.
PASSON_2019 = replace(
    DEFAULT,
    name="passon2019",
    suggests_subjects=False,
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
        DEFAULT_TAGGER,
        embeddings=PRETRAINED,
        is_encoder=True,
        width=192,
        input_dropout=0.1,
        learning_rate=0.001,
        token_budget=None,
    ),
)

# Aquino and Lanzarini (2015), sections 3 and 4. The paper gives neither its delimiters nor its samples' sizes.
_PAPER_BAG = Bag(members=15, hidden=(20,), epochs=50, activation="logistic", optimizer="rprop")
AQUINO_2015 = Recipe(
    name="aquino2015",
    candidates=CandidateRules(
        max_words=4,
        min_count=3,
        opening_words=0,
        grammar="edges",
        delimiters=Delimiters(sentence=(". ", *"!?;:"), word=tuple(',()[]{}¡¿"“”«»/—•')),
        is_live=True,
    ),
    ensemble=EnsembleRecipe(
        features=tuple(PAPER_FEATURES),
        scaling="unit",
        classifiers=_PAPER_BAG,
        positive_autoencoders=replace(_PAPER_BAG, members=5),
        negative_autoencoders=replace(_PAPER_BAG, members=10),
        negatives_per_positive=1,
        negative_autoencoder_sample=4,
        resample=False,
        ranking="vote",
    ),
    tagger=None,
    min_score=0,
    lists_all=True,
)

RECIPES = {recipe.name: recipe for recipe in [DEFAULT, AQUINO_2015, PASSON_2019, ENCODER]}
