"""One training run: labelled documents in, a bundle for each language out."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from keyx.bundles import Bundle, check_replaceable, find_bundles
from keyx.documents import Document
from keyx.errors import InvalidOption, TrainingError
from keyx.model import lexicon_of
from keyx.preparation import prepare
from keyx.recipes import RECIPES
from keyx.results import Mode
from keyx.tagger.recipe import STARTER
from keyx.text.lexicon import Lexicon
from keyx.training.examples import content
from keyx.training.language import Run, train_language
from keyx.training.parts import FEW_DOCUMENTS, Report


def train(
    documents: Sequence[Document],
    out: Path,
    *,
    dev: Sequence[Document] = (),
    recipe: str = "default",
    mode: Mode = "full",
    seed: int = 0,
    tagger: Mapping[str, Any] | None = None,
    corpora: Sequence[str] = (),
    report: Report = lambda _: None,
) -> list[Path]:
    """Train a model for each language of `documents`, and write it to `out/<language>`.

    `tagger` overrides fields of the recipe's `TaggerRecipe`.
    """
    if recipe not in RECIPES:
        raise InvalidOption(f"there is no recipe '{recipe}'; choose from: {', '.join(RECIPES)}")
    chosen, starters = RECIPES[recipe], find_bundles()
    if tagger:
        if not chosen.tagger:
            raise InvalidOption(f"the recipe '{recipe}' has no tagger to set {', '.join(tagger)} for")
        chosen = replace(chosen, tagger=replace(chosen.tagger, **tagger))
    run = Run(chosen, mode, seed, report, corpora=corpora)
    training, tuning = by_language(documents, starters, report), by_language(dev, starters, report)
    if not training:
        raise TrainingError("no document has both 'keyphrases' and text in a language that keyx reads")
    for language in training:
        check_replaceable(out / language)
    out.mkdir(parents=True, exist_ok=True)  # A folder that cannot be made should fail now, not after training.
    most, trained = max(map(len, training.values())), {}
    for language, examples in training.items():
        # A few records in another language are strays, and would only make a poor model.
        if len(examples) < min(FEW_DOCUMENTS, most / 4):
            report(f"{language}: no model, since only {len(examples)} of the documents are in this language")
            continue
        starter, own_run = Bundle.read(starters[language]) if language in starters else None, run
        if not starter and mode == "full" and chosen.tagger and chosen.tagger.embeddings == STARTER:
            report(f"{language}: no tagger, since there is none to start from; --embeddings names vectors for one")
            own_run = replace(run, mode="fast")
        dev_examples, lexicon = tuning.get(language, []), starter_lexicon(language)
        trained[out / language] = train_language(language, examples, dev_examples, lexicon, starter, own_run)
    for folder, (bundle, card) in trained.items():  # Only now, so that a run which fails replaces nothing.
        bundle.write(folder, card)
    return list(trained)


def starter_lexicon(language: str) -> Lexicon | None:
    folder = find_bundles().get(language)
    return lexicon_of(Bundle.read(folder)) if folder else None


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
        elif content(item.document) in (distinct := usable[str(item.document.language)]):
            left_out["the same title and text as another"] += 1
        else:
            distinct[content(item.document)] = item.document
    for reason, count in left_out.items():
        report(f"left out {count:,} of {len(documents):,} documents: {reason}")
    return {language: list(distinct.values()) for language, distinct in sorted(usable.items())}
