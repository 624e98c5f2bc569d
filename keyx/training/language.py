"""Trains one language's model, part by part."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np
import torch

from keyx.bundles import Bundle
from keyx.documents import Document
from keyx.errors import TrainingError
from keyx.model import COUNTS, FUSION, LEXICON, SCORER, Model, pack
from keyx.recipes import Recipe
from keyx.results import Mode
from keyx.text.analyzer import Analyzer
from keyx.text.lexicon import Lexicon
from keyx.training.card import Provenance, model_card
from keyx.training.examples import Corpus
from keyx.training.scorer import Census, fit_scorer, take_census
from keyx.training.tagger.run import fit_fusion, fit_tagger, starting_point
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


def train_language(
    language: str, documents: list[Document], dev: list[Document], lexicon: Lexicon, starter: Bundle | None, run: Run
) -> tuple[Bundle, str]:
    """A bundle and its model card, from prepared documents."""

    def report(line: str) -> None:
        run.report(f"{language}: {line}")

    rng = np.random.default_rng(run.seed)
    torch.manual_seed(run.seed)
    analyzer = Analyzer(language, lexicon, run.recipe.candidates)
    unseen = set(map(content, dev))
    documents = [document for document in documents if content(document) not in unseen]
    documents = _affordable(documents, run.recipe.tagger.token_budget, rng, report)
    census = _checked_census(Corpus(documents, analyzer), report)
    corpus, held_out = _split(documents, dev, analyzer, rng)
    # Embeddings that cannot be had should fail the run before it has cost anything.
    start = starting_point(run.recipe.tagger, corpus, starter) if run.mode == "full" else None

    report("fitting the scorer")
    scorer = fit_scorer(corpus, held_out, census, run.recipe.ensemble, rng)
    model = Model(run.recipe, analyzer, census.counts, scorer)
    files = {LEXICON: pack(lexicon.arrays()), COUNTS: pack(census.counts.arrays()), SCORER: pack(scorer.arrays())}
    tunings = {"fast": tune(model, held_out)}
    if start:
        tagger, tagger_files = fit_tagger(model, start, corpus, rng, report)
        fusion = fit_fusion(model, tagger, held_out, rng)
        files |= tagger_files | {FUSION: pack(fusion.arrays())}
        tunings["full"] = tune(replace(model, tagging=(tagger, fusion)), held_out)

    for mode, tuning in tunings.items():
        report(f"F1@5 in {mode} mode is {tuning.figures['F1@5']} on {len(held_out.documents):,} held-out documents")
    settings = {"recipe": asdict(run.recipe), "cutoffs": {mode: tuning.cutoff for mode, tuning in tunings.items()}}
    bundle = Bundle(language, run.label, settings, files)
    sizes = len(documents), len(held_out.documents), census.n_labels, census.n_found
    figures = {mode: tuning.figures for mode, tuning in tunings.items()}
    return bundle, model_card(bundle, Provenance(run.corpora, *sizes, run.seed, figures, run.notes))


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
    documents: list[Document], dev: list[Document], analyzer: Analyzer, rng: np.random.Generator
) -> tuple[Corpus, Corpus]:
    """What the networks learn from, and what they are calibrated on."""
    if dev:
        return Corpus(documents, analyzer), Corpus(dev, analyzer, counted=False)
    shuffled = [documents[index] for index in rng.permutation(len(documents))]
    size = min(int(len(documents) * _HELD_OUT_SHARE), _MAX_HELD_OUT)
    return Corpus(shuffled[size:], analyzer), Corpus(shuffled[:size] or shuffled, analyzer)
