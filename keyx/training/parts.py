"""Fits the parts of one language's model in turn, afresh or from those of an earlier model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from keyx.arrays import sections
from keyx.documents import Document
from keyx.ensemble.scorer import Scorer
from keyx.fusion import Fusion
from keyx.model import COUNTS, FUSION, LEXICON, SCORER, SUBJECTS, Model, pack, variant
from keyx.recipes import Recipe
from keyx.results import Mode
from keyx.subjects.index import SubjectIndex
from keyx.tagger.tagger import Tagger
from keyx.training.catalogue import joined
from keyx.training.examples import Corpus, content
from keyx.training.scorer import Census, fit_scorer
from keyx.training.subjects import build_index, fit_subject_fusion
from keyx.training.tagger.run import Start, fit_tagger, fit_tagger_fusion
from keyx.training.tuning import tune

Report = Callable[[str], None]

FEW_DOCUMENTS = 100


@dataclass(frozen=True)
class Lessons:
    census: Census
    corpus: Corpus  # What the networks learn from
    held_out: Corpus  # What they are calibrated on
    catalogue: Sequence[Document]  # The records whose labels may be suggested
    tagger: tuple[Corpus, Corpus] | None  # The tagger's own corpus and held-out documents. None leaves it as it is.


@dataclass(frozen=True)
class Origin:
    """What each part starts from. A part that has nothing here starts from chance."""

    scorer: Scorer | None = None
    tagger: Start | None = None  # The tagger to train
    tagging: tuple[Tagger, Fusion] | None = None  # An earlier one, which stays if there is none to train
    index: SubjectIndex | None = None  # Other records, to suggest the labels of too
    subject_fusions: Mapping[Mode, Fusion] = field(default_factory=dict)


@dataclass(frozen=True)
class Parts:
    files: dict[str, bytes]  # Only those of the parts that were fitted
    auto: dict[str, list[float]]  # By variant
    figures: dict[str, dict[str, float]]


def fit_parts(recipe: Recipe, lessons: Lessons, origin: Origin, rng: np.random.Generator, report: Report) -> Parts:
    census, held_out, analyzer = lessons.census, lessons.held_out, lessons.corpus.analyzer
    report("fitting the scorer")
    scorer = fit_scorer(lessons.corpus, held_out, census, recipe.ensemble, rng, origin.scorer)
    models: dict[Mode, Model] = {"fast": Model(recipe, analyzer, census.counts, scorer)}
    files = {COUNTS: pack(census.counts.arrays()), SCORER: pack(scorer.arrays())}
    if analyzer.lexicon:
        files[LEXICON] = pack(analyzer.lexicon.arrays())

    tagger, fusion = origin.tagging or (None, None)
    if origin.tagger and lessons.tagger:
        tagger, tagger_files = fit_tagger(models["fast"], origin.tagger, lessons.tagger[0], rng, report)
        files |= tagger_files
    if tagger and lessons.tagger:
        fusion = fit_tagger_fusion(models["fast"], tagger, lessons.tagger[1], rng, fusion)
        files[FUSION] = pack(fusion.arrays())
    if tagger and fusion:
        models["full"] = replace(models["fast"], tagging=(tagger, fusion))

    variants = {variant(mode, subjects=False): model for mode, model in models.items()}
    if recipe.suggests_subjects and (origin.index or len(lessons.catalogue) >= FEW_DOCUMENTS):
        report("indexing the labels of similar records")
        suggesting, files[SUBJECTS] = _with_subjects(models, lessons, origin, rng)
        variants |= suggesting

    complete, mean_labels = held_out.complete(), census.n_labels / census.n_documents
    tunings = {name: tune(model, complete, mean_labels) for name, model in variants.items() if complete.documents}
    return Parts(files, {name: list(t.auto) for name, t in tunings.items()}, {n: t.figures for n, t in tunings.items()})


def _with_subjects(
    models: dict[Mode, Model], lessons: Lessons, origin: Origin, rng: np.random.Generator
) -> tuple[dict[str, Model], bytes]:
    """The models with an index that lacks the held-out documents, and the file of one that has them too."""
    held_out = lessons.held_out
    unseen = set(map(content, held_out.documents))
    others, late = ([d for d in lessons.catalogue if (content(d) in unseen) == is_late] for is_late in (False, True))
    if not others:  # There were too few labels to hold any out.
        others, late = late, []
    index = build_index(others, models["fast"])
    index = joined([origin.index, index]) if origin.index else index
    fusions = {
        mode: fit_subject_fusion(index, model, held_out, rng, origin.subject_fusions.get(mode))
        for mode, model in models.items()
    }
    whole = joined([index, build_index(late, models["fast"])]) if late else index
    file = pack(sections(index=vars(whole), **{str(mode): fusion.arrays() for mode, fusion in fusions.items()}))
    return {variant(m, subjects=True): replace(models[m], subjects=(index, fusions[m])) for m in models}, file
