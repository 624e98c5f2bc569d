"""Trains one language's model, part by part."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np
import torch

from keyx.bundles import NEUTRAL, Bundle
from keyx.documents import Document
from keyx.ensemble.records import Records
from keyx.errors import TrainingError
from keyx.model import COUNTS, pack
from keyx.recipes import Recipe
from keyx.results import Mode
from keyx.text.analyzer import Analyzer
from keyx.text.lexicon import Lexicon
from keyx.training.card import Provenance, model_card
from keyx.training.examples import Corpus, content
from keyx.training.parts import FEW_DOCUMENTS, Lessons, Origin, Report, fit_parts
from keyx.training.scorer import Census, take_census
from keyx.training.tagger.run import starting_point

_HELD_OUT_SHARE = 0.1
MAX_HELD_OUT = 2000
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
    names_records: bool = True  # Keep each document's labels, so that they can be left out of its own result.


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
    sample = affordable(documents, recipe, rng, report)
    census = _checked_census(Corpus(sample, analyzer), report)
    corpus, held_out = _split(sample, dev, analyzer, rng, report)
    if run.is_neutral:
        census = replace(census, counts=census.counts.emptied())
        corpus, held_out = replace(corpus, counted=False), replace(held_out, counted=False)
    # Embeddings that cannot be had should fail the run before it has cost anything.
    start = starting_point(recipe.tagger, corpus, starter) if recipe.tagger and run.mode == "full" else None

    lessons = Lessons(census, corpus, held_out, documents, (corpus, held_out))
    parts = fit_parts(recipe, lessons, Origin(tagger=start), rng, report)
    if not run.names_records:
        parts.files[COUNTS] = pack(replace(census.counts, records=Records.none()).arrays())
    # With too few documents to hold any out, figures would only flatter.
    figures = parts.figures if held_out.documents is not corpus.documents else {}
    for name, measured in figures.items():
        report(f"F1@5 is {measured['F1@5']} on {len(held_out.documents):,} held-out documents ({name})")
    settings = {"recipe": asdict(recipe), "auto": parts.auto}
    bundle = Bundle(NEUTRAL if run.is_neutral else language, run.label, settings, parts.files)
    sizes = len(sample), len(held_out.documents) if figures else 0, census.n_labels, census.n_found
    return bundle, model_card(bundle, Provenance(run.corpora, *sizes, run.seed, figures, run.notes))


def affordable(documents: list[Document], recipe: Recipe, rng: np.random.Generator, report: Report) -> list[Document]:
    """A random sample, where merely reading the corpus would break the budget."""
    budget = recipe.tagger.token_budget if recipe.tagger else None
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
    census.tell(report)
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
    size = 0 if dev else min(int(len(documents) * _HELD_OUT_SHARE), MAX_HELD_OUT)
    corpus, held_out = Corpus(shuffled[size:], analyzer), Corpus(dev or shuffled[:size], analyzer, counted=not dev)
    if all(any(labels.found(found).any() for found, labels in part) for part in (held_out, corpus)):
        return corpus, held_out
    if dev:
        raise TrainingError(f"{analyzer.language}: no label of the development documents is in their texts")
    report("too few labels to hold any out, so the scores will be too sure of themselves")
    return Corpus(shuffled, analyzer), Corpus(shuffled, analyzer)
