"""A model in service, as the starting point of more training."""

import math
from dataclasses import replace
from typing import Any

from keyx.arrays import section
from keyx.bundles import Bundle
from keyx.fusion import Fusion
from keyx.model import SUBJECTS, Model, unpack
from keyx.networks import Bag
from keyx.recipes import Recipe
from keyx.results import Mode
from keyx.subjects.index import SubjectIndex
from keyx.training.parts import Origin
from keyx.training.tagger.run import WEIGHTS, resuming_point

MODES: tuple[Mode, Mode] = "fast", "full"
_FEW_DOCUMENTS = 500
_TOKEN_BUDGET = 10_000_000


def gentle(recipe: Recipe, n_documents: int) -> Recipe:
    """Networks that are trained already need fewer and smaller steps. A few documents give the tagger too few."""
    ensemble, tagger = recipe.ensemble, recipe.tagger
    bags: dict[str, Any] = {name: _gentler(bag) for name, bag in vars(ensemble).items() if isinstance(bag, Bag)}
    if tagger and n_documents < _FEW_DOCUMENTS:
        tagger = replace(tagger, epochs=2 * tagger.epochs, batch_size=math.ceil(tagger.batch_size / 2))
    if tagger and tagger.token_budget:
        tagger = replace(tagger, token_budget=min(tagger.token_budget, _TOKEN_BUDGET))
    return replace(recipe, ensemble=replace(ensemble, **bags), tagger=tagger)


def _gentler(bag: Bag) -> Bag:
    return replace(bag, min_steps=bag.min_steps // 4, learning_rate=0.4 * bag.learning_rate)


def origin_of(bundle: Bundle, model: Model, index: SubjectIndex | None, recipe: Recipe, mode: Mode) -> Origin:
    """`model` is the bundle's, in full mode. An encoder's weights are not kept for training, so its tagger stays."""
    can_resume = mode == "full" and WEIGHTS in bundle.files
    tagger = resuming_point(recipe.tagger, bundle) if recipe.tagger and can_resume else None
    arrays = unpack(bundle.files[SUBJECTS]) if SUBJECTS in bundle.files else {}
    fusions = {name: Fusion.from_arrays(part) for name in MODES if (part := section(arrays, name))}
    return Origin(model.scorer, tagger, model.tagging, index, fusions)
