"""One training run: labelled documents in, a bundle for each language out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from keyx.bundles import Bundle, check_replaceable, find_bundles
from keyx.documents import Document
from keyx.errors import InvalidOption, TrainingError
from keyx.model import LEXICON, Model, unpack
from keyx.preparation import prepare
from keyx.ranking import MAX_KEYPHRASES, keyphrases
from keyx.recipes import RECIPES, Recipe
from keyx.results import Mode
from keyx.text.analyzer import Analyzer
from keyx.text.lexicon import Lexicon
from keyx.training.card import Provenance, model_card
from keyx.training.examples import Corpus
from keyx.training.scorer import fit_scorer, take_census
from keyx.training.tuning import best_cutoff, figures

Report = Callable[[str], None]

_HELD_OUT_SHARE = 0.1
_MAX_HELD_OUT = 3000
_FEW_DOCUMENTS = 100


@dataclass(frozen=True)
class Run:
    recipe: Recipe
    mode: Mode = "full"
    seed: int = 0
    report: Report = lambda _: None
    label: str = "custom"
    corpora: Sequence[str] = field(default_factory=list)
    notes: str = ""  # For the model card


def train(
    documents: Sequence[Document],
    out: Path,
    *,
    dev: Sequence[Document] = (),
    recipe: str = "default",
    mode: Mode = "full",
    seed: int = 0,
    corpora: Sequence[str] = (),
    report: Report = lambda _: None,
) -> list[Path]:
    """Train a model for each language of `documents`, and write it to `out/<language>`."""
    if recipe not in RECIPES:
        raise InvalidOption(f"there is no recipe '{recipe}'; choose from: {', '.join(RECIPES)}")
    run, starters = Run(RECIPES[recipe], mode, seed, report, corpora=corpora), find_bundles()
    training, tuning = by_language(documents, starters, report), by_language(dev, starters, report)
    if not training:
        raise TrainingError(f"no document has both 'keyphrases' and text in one of: {', '.join(starters)}")
    for language in training:
        check_replaceable(out / language)
    out.mkdir(parents=True, exist_ok=True)  # A folder that cannot be made should fail now, not after training.
    written = []
    for language, examples in training.items():
        # A few records in another language are strays, and would only make a poor model.
        if len(examples) < min(_FEW_DOCUMENTS, max(map(len, training.values())) / 10):
            report(f"{language}: no model, since only {len(examples)} of the documents are in this language")
            continue
        lexicon = Lexicon.from_arrays(unpack(Bundle.read(starters[language]).files[LEXICON]))
        train_language(language, examples, tuning.get(language, []), lexicon, run, out / language)
        written.append(out / language)
    return written


def by_language(
    documents: Sequence[Document], languages: Container[str], report: Report
) -> Mapping[str, list[Document]]:
    """The usable documents, prepared. A text counts once: its copy would leak its labels past every safeguard."""
    usable: dict[str, dict[tuple[str, str], Document]] = defaultdict(dict)
    left_out: Counter[str] = Counter()
    for document in documents:
        item = prepare(document, languages)
        if item.obstacle or not document.keyphrases:
            left_out[item.obstacle or "no 'keyphrases'"] += 1
        elif _content(item.document) in (distinct := usable[str(item.document.language)]):
            left_out["the same title and text as another"] += 1
        else:
            distinct[_content(item.document)] = item.document
    for reason, count in left_out.items():
        report(f"left out {count:,} of {len(documents):,} documents: {reason}")
    return {language: list(distinct.values()) for language, distinct in sorted(usable.items())}


def train_language(
    language: str, documents: list[Document], dev: list[Document], lexicon: Lexicon, run: Run, folder: Path
) -> None:
    rng = np.random.default_rng(run.seed)
    analyzer = Analyzer(language, lexicon, run.recipe.candidates)
    unseen = set(map(_content, dev))
    documents = [document for document in documents if _content(document) not in unseen]
    if not documents:
        raise TrainingError(f"{language}: every training document is also a development document")
    census = take_census(Corpus(documents, analyzer))
    run.report(f"{language}: {len(documents):,} documents; {census.n_found:,} of {census.n_labels:,} labels found")
    if census.absent:
        run.report(f"{language}: absent from the text, or no noun phrase there: {', '.join(census.absent)}")
    if not 0 < census.n_found < census.n_candidates:
        which = "no label" if not census.n_found else "nothing but labels"
        raise TrainingError(f"{language}: the texts hold {which}, so there is nothing to learn")
    if len(documents) < _FEW_DOCUMENTS:
        run.report(f"{language}: with under {_FEW_DOCUMENTS} documents, the starter model is likely to do better")

    corpus, held_out = _split(documents, dev, analyzer, rng)
    run.report(f"{language}: fitting the scorer")
    scorer = fit_scorer(corpus, held_out, census, run.recipe.ensemble, rng)
    model = Model(run.recipe, analyzer, census.counts, scorer, cutoff=0)
    lists = [
        found
        for evidence, _ in held_out.evidence(census.counts)
        for found in keyphrases(model.shortlist(evidence), MAX_KEYPHRASES)
    ]
    bundle = replace(model, cutoff=best_cutoff(held_out.documents, lists)).bundle(run.label)
    measured = {"fast": figures(held_out.documents, lists)}
    run.report(f"{language}: on {len(held_out.documents):,} held-out documents, F1@5 is {measured['fast']['F1@5']}")
    sizes = len(documents), len(held_out.documents), census.n_labels, census.n_found
    bundle.write(folder, model_card(bundle, Provenance(run.corpora, *sizes, run.seed, measured, run.notes)))


def _split(
    documents: list[Document], dev: list[Document], analyzer: Analyzer, rng: np.random.Generator
) -> tuple[Corpus, Corpus]:
    """What the networks learn from, and what they are calibrated on."""
    if dev:
        return Corpus(documents, analyzer), Corpus(dev, analyzer, counted=False)
    shuffled = [documents[index] for index in rng.permutation(len(documents))]
    size = min(int(len(documents) * _HELD_OUT_SHARE), _MAX_HELD_OUT)
    return Corpus(shuffled[size:], analyzer), Corpus(shuffled[:size] or shuffled, analyzer)


def _content(document: Document) -> tuple[str, str]:
    return document.title, document.text
