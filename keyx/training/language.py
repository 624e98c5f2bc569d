"""Trains one language's model, part by part."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np
import torch

from keyx.arrays import sections
from keyx.bundles import NEUTRAL, Bundle
from keyx.documents import Document
from keyx.errors import TrainingError
from keyx.model import COUNTS, FUSION, LEXICON, SCORER, SUBJECTS, Model, pack, variant
from keyx.recipes import Recipe
from keyx.results import Mode
from keyx.text.analyzer import Analyzer
from keyx.text.lexicon import Lexicon
from keyx.training.card import Provenance, model_card
from keyx.training.examples import Corpus
from keyx.training.scorer import Census, fit_scorer, take_census
from keyx.training.subjects import build_index, fit_subject_fusion
from keyx.training.tagger.run import fit_tagger, fit_tagger_fusion, starting_point
from keyx.training.tuning import tune

Report = Callable[[str], None]

FEW_DOCUMENTS = 100
_HELD_OUT_SHARE = 0.1
_MAX_HELD_OUT = 2000
_MIN_CORPUS_WORDS = 30_000_000  # A smaller budget is meant for the tagger, not for the far cheaper scorer.


@dataclass(frozen=True)
class Run:
    recipe: Recipe
    mode: Mode = "full"
    seed: int = 0
    report: Report = lambda _: None
    label: str = "custom"
    corpora: Sequence[str] = field(default_factory=list)
    notes: str = ""  # For the model card
    is_neutral: bool = False  # Learn nothing about particular words, so as to serve any language.


def train_language(
    language: str,
    documents: list[Document],
    dev: list[Document],
    lexicon: Lexicon | None,
    starter: Bundle | None,
    run: Run,
) -> tuple[Bundle, str]:
    """A bundle and its model card, from prepared documents."""

    def report(line: str) -> None:
        run.report(f"{language}: {line}")

    recipe, rng = run.recipe, np.random.default_rng(run.seed)
    torch.manual_seed(run.seed)
    analyzer = Analyzer(language, lexicon, recipe.candidates)
    unseen = set(map(content, dev))
    documents = [document for document in documents if content(document) not in unseen]
    sample = _affordable(documents, recipe.tagger.token_budget if recipe.tagger else None, rng, report)
    census = _checked_census(Corpus(sample, analyzer), report)
    corpus, held_out = _split(sample, dev, analyzer, rng, report)
    if run.is_neutral:
        census = replace(census, counts=census.counts.emptied())
        corpus, held_out = replace(corpus, counted=False), replace(held_out, counted=False)
    # Embeddings that cannot be had should fail the run before it has cost anything.
    start = starting_point(recipe.tagger, corpus, starter) if recipe.tagger and run.mode == "full" else None

    report("fitting the scorer")
    scorer = fit_scorer(corpus, held_out, census, recipe.ensemble, rng)
    models: dict[Mode, Model] = {"fast": Model(recipe, analyzer, census.counts, scorer)}
    files = {COUNTS: pack(census.counts.arrays()), SCORER: pack(scorer.arrays())}
    if lexicon:
        files[LEXICON] = pack(lexicon.arrays())
    if start:
        tagger, tagger_files = fit_tagger(models["fast"], start, corpus, rng, report)
        fusion = fit_tagger_fusion(models["fast"], tagger, held_out, rng)
        files |= tagger_files | {FUSION: pack(fusion.arrays())}
        models["full"] = replace(models["fast"], tagging=(tagger, fusion))
    variants = {variant(mode, subjects=False): model for mode, model in models.items()}
    if recipe.suggests_subjects and len(documents) >= FEW_DOCUMENTS:
        report("indexing the labels of similar records")
        suggesting, files[SUBJECTS] = _with_subjects(models, documents, held_out, rng)
        variants |= suggesting

    tunings = {name: tune(model, held_out, census.n_labels / len(sample)) for name, model in variants.items()}
    # With too few documents to hold any out, figures would only flatter.
    figures = {name: tuning.figures for name, tuning in tunings.items() if held_out.documents is not corpus.documents}
    for name, measured in figures.items():
        report(f"F1@5 is {measured['F1@5']} on {len(held_out.documents):,} held-out documents ({name})")
    settings = {"recipe": asdict(recipe), "auto": {name: list(tuning.auto) for name, tuning in tunings.items()}}
    bundle = Bundle(NEUTRAL if run.is_neutral else language, run.label, settings, files)
    sizes = len(sample), len(held_out.documents) if figures else 0, census.n_labels, census.n_found
    return bundle, model_card(bundle, Provenance(run.corpora, *sizes, run.seed, figures, run.notes))


def _with_subjects(
    models: dict[Mode, Model], documents: list[Document], held_out: Corpus, rng: np.random.Generator
) -> tuple[dict[str, Model], bytes]:
    """The models with an index that lacks the held-out documents, and the file of one that has them too."""
    unseen = set(map(content, held_out.documents))
    others = [document for document in documents if content(document) not in unseen]
    index = build_index(others, models["fast"])
    fusions = {mode: fit_subject_fusion(index, model, held_out, rng) for mode, model in models.items()}
    whole = build_index(documents, models["fast"]) if len(others) < len(documents) else index
    file = pack(sections(index=vars(whole), **{str(mode): fusion.arrays() for mode, fusion in fusions.items()}))
    return {variant(m, subjects=True): replace(models[m], subjects=(index, fusions[m])) for m in models}, file


def content(document: Document) -> tuple[str, str]:
    return document.title, document.text


def _affordable(
    documents: list[Document], budget: int | None, rng: np.random.Generator, report: Report
) -> list[Document]:
    """A random sample, where merely reading the corpus would break the budget."""
    sizes = np.array([len(document.title.split()) + len(document.text.split()) for document in documents])
    if budget is None or sizes.sum() <= (limit := max(budget, _MIN_CORPUS_WORDS)):
        return documents
    order = rng.permutation(len(documents))
    kept = order[np.cumsum(sizes[order]) <= limit]
    report(f"using {len(kept):,} of {len(documents):,} documents, {limit:,} words; raise --token-budget for more")
    return [documents[index] for index in kept]


def _checked_census(corpus: Corpus, report: Report) -> Census:
    language = corpus.analyzer.language
    if not corpus.documents:
        raise TrainingError(f"{language}: every training document is also a development document")
    census = take_census(corpus)
    report(f"{len(corpus.documents):,} documents; {census.n_found:,} of {census.n_labels:,} labels found")
    if census.absent:
        report(f"absent from the text, or no noun phrase there: {', '.join(census.absent)}")
    if not 0 < census.n_found < census.n_candidates:
        which = "no label" if not census.n_found else "nothing but labels"
        raise TrainingError(f"{language}: the texts hold {which}, so there is nothing to learn")
    if len(corpus.documents) < FEW_DOCUMENTS:
        report(f"with under {FEW_DOCUMENTS} documents, the starter model is likely to do better")
    return census


def _split(
    documents: list[Document], dev: list[Document], analyzer: Analyzer, rng: np.random.Generator, report: Report
) -> tuple[Corpus, Corpus]:
    """What the networks learn from, and what they are calibrated on."""
    shuffled = [documents[index] for index in rng.permutation(len(documents))]
    size = 0 if dev else min(int(len(documents) * _HELD_OUT_SHARE), _MAX_HELD_OUT)
    corpus, held_out = Corpus(shuffled[size:], analyzer), Corpus(dev or shuffled[:size], analyzer, counted=not dev)
    if all(any(labels.found(found).any() for found, labels in part) for part in (held_out, corpus)):
        return corpus, held_out
    if dev:
        raise TrainingError(f"{analyzer.language}: no label of the development documents is in their texts")
    report("too few labels to hold any out, so the scores will be too sure of themselves")
    return Corpus(shuffled, analyzer), Corpus(shuffled, analyzer)
