"""A model in service, as the starting point of more training."""

from dataclasses import replace

from keyx.arrays import section
from keyx.bundles import Bundle
from keyx.fusion import Fusion
from keyx.model import SUBJECTS, Model, unpack
from keyx.recipes import Recipe
from keyx.results import Mode
from keyx.subjects.index import SubjectIndex
from keyx.training.parts import Origin
from keyx.training.tagger.run import WEIGHTS, resuming_point

MODES: tuple[Mode, Mode] = "fast", "full"


def gentle(recipe: Recipe) -> Recipe:
    """Networks that are trained already need fewer and smaller steps."""
    classifiers = replace(recipe.ensemble.classifiers, min_steps=100, learning_rate=0.002)
    return replace(recipe, ensemble=replace(recipe.ensemble, classifiers=classifiers))


def origin_of(bundle: Bundle, model: Model, index: SubjectIndex | None, recipe: Recipe, mode: Mode) -> Origin:
    """`model` is the bundle's, in full mode. An encoder's weights are not kept for training, so its tagger stays."""
    can_resume = mode == "full" and WEIGHTS in bundle.files
    tagger = resuming_point(recipe.tagger, bundle) if recipe.tagger and can_resume else None
    arrays = unpack(bundle.files[SUBJECTS]) if SUBJECTS in bundle.files else {}
    fusions = {name: Fusion.from_arrays(part) for name in MODES if (part := section(arrays, name))}
    return Origin(model.scorer, tagger, model.tagging, index, fusions)
