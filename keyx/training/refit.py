"""Refits the model that serves a language to a repository's own labels, and tests whether that made it better."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import torch

from keyx.bundles import Bundle
from keyx.documents import Document, Example
from keyx.ensemble.records import Records
from keyx.errors import TrainingError
from keyx.evaluation.comparison import TOP, compare
from keyx.model import SUBJECTS, Model, variant
from keyx.recipes import DEFAULT, Recipe
from keyx.results import Mode
from keyx.training.background import BACKGROUND, Background
from keyx.training.card import Provenance, model_card, refit_notes
from keyx.training.examples import Corpus
from keyx.training.language import affordable
from keyx.training.origin import MODES, gentle, origin_of
from keyx.training.parts import Lessons, Parts, Report, fit_parts
from keyx.training.scorer import Census, take_census
from keyx.training.selection import (
    MIN_TRAINING,
    calibration_share,
    check_enough,
    choose_tests,
    divide,
    least_biased,
    testable,
)


@dataclass(frozen=True)
class Candidate:
    bundle: Bundle
    card: str
    is_better: bool
    figures: dict[str, Any]


def refit(
    language: str,
    current: Bundle,
    examples: Sequence[Example],
    *,
    mode: Mode = "full",
    seed: int = 0,
    vocabulary: bool = True,
    report: Report = lambda _: None,
) -> Candidate:
    """`examples` are all the language's labelled documents, as stored. `mode` and `vocabulary` are as it is served."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    training, held_out = divide(language, examples, report)
    if examples and not training and not held_out:  # As in a language that keyx has no tokenizer for
        raise TrainingError("none of its labelled documents can be learnt from")
    model = Model.from_bundle(current, "full", subjects=False, language=language)
    partial = {e.document.id: e.rejected for e in [*training, *held_out] if not e.is_complete}
    everything = Corpus([e.document for e in [*training, *held_out]], model.analyzer, counted=False, partial=partial)

    background = Background.of(current).without_records(everything.documents)
    counts = background.counts.knowing(background.recognise(training, model.analyzer))
    documents = [example.document for example in training]
    learnt = counts.records.ids_among(documents)
    if learnt:
        report(f"{len(learnt):,} documents seem to be among those that the first model was trained on")

    share = calibration_share(documents)
    corpus = everything.of(share + affordable(documents[len(share) :], model.recipe, rng, report))
    census = take_census(corpus, counts)
    census.tell(report)
    if documents and not census.n_found:
        raise TrainingError("there is no positive example: no chosen phrase is in the text of a document to train on")
    check_enough(len(training), len(testable(held_out)))

    # A starter has no vocabulary only because a stranger's is of no use.
    recipe = replace(model.recipe, suggests_subjects=True) if model.recipe.name == DEFAULT.name else model.recipe
    lessons, steps = _lessons(corpus, len(share), census, documents, learnt), gentle(recipe, len(documents))
    parts = fit_parts(steps, lessons, origin_of(current, model, background.index, steps, mode), rng, report)
    bundle = _bundle(language, current, recipe, parts, background)

    recognised = background.recognise(held_out, model.analyzer)
    known = model.counts.knowing(recognised).records.ids_among([example.document for example in held_out])
    tests, is_blind = choose_tests(held_out, known)
    report(f"comparing it with the active model on {len(tests):,} held-out documents")
    rivals = (Model.from_bundle(rival, mode, subjects=vocabulary, language=language) for rival in (bundle, current))
    new, old = (_lists(rival, everything.of(tests), recognised) for rival in rivals)
    comparison = compare(tests, new, old, seed)
    comparison.tell(report)
    figures = {
        "trained_on": census.n_documents,
        "partial": census.n_documents - len(corpus.complete().documents),
        "labels": census.n_labels,
        "held_out": len(tests),
        "blind": is_blind,
        "metric": f"F1@{TOP}",
        **asdict(comparison),
        "seed": seed,
    }
    sizes = census.n_documents, len(lessons.held_out.documents), census.n_labels, census.n_found
    notes = refit_notes(current.manifest["name"], figures, mode)
    card = model_card(bundle, Provenance(["the repository's labels"], *sizes, seed, parts.figures, notes))
    return Candidate(bundle, card, comparison.is_better, figures)


def _lessons(sample: Corpus, n_share: int, census: Census, documents: list[Document], learnt: set[str]) -> Lessons:
    """The tagger knows `learnt` documents by heart: they teach it nothing, and would make the fusion overrate it."""
    share, corpus = sample.of(sample.documents[:n_share]), sample.of(sample.documents[n_share:])
    new_share, new = (part.where(lambda document: document.id not in learnt) for part in (share, corpus))
    catalogue = [document for document in documents if document.keyphrases]
    if len(new.documents) < min(MIN_TRAINING, len(corpus.documents) / 2) or not new_share.documents:
        return Lessons(census, corpus, least_biased(share), catalogue, None)
    held_out = least_biased(new_share)
    return Lessons(census, corpus, held_out, catalogue, (new, held_out))


def _bundle(language: str, current: Bundle, recipe: Recipe, parts: Parts, background: Background) -> Bundle:
    """What was not fitted is carried over, but for the labels of records that may be gone."""
    files = {name: content for name, content in current.files.items() if name != SUBJECTS}
    earlier = current.settings["auto"]
    auto = {variant(mode, subjects=True): earlier[mode] for mode in MODES if mode in earlier} | earlier | parts.auto
    settings = {"recipe": asdict(recipe), "auto": auto}
    return Bundle(language, "refit", settings, files | parts.files | {BACKGROUND: background.file()})


def _lists(model: Model, corpus: Corpus, recognised: Records) -> list[list[str]]:
    """As they would be served, except that no model gains by having counted a document's own labels."""
    model = replace(model, counts=model.counts.knowing(recognised))
    return [[k.phrase for k in found] for batch in corpus.batches() for found in model.extract(batch, TOP)]
