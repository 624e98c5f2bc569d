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
from keyx.training.language import FEW_DOCUMENTS, Report, Run, content, train_language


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
    chosen = replace(RECIPES[recipe], tagger=replace(RECIPES[recipe].tagger, **(tagger or {})))
    run, starters = Run(chosen, mode, seed, report, corpora=corpora), find_bundles()
    training, tuning = by_language(documents, starters, report), by_language(dev, starters, report)
    if not training:
        raise TrainingError(f"no document has both 'keyphrases' and text in one of: {', '.join(starters)}")
    for language in training:
        check_replaceable(out / language)
    out.mkdir(parents=True, exist_ok=True)  # A folder that cannot be made should fail now, not after training.
    written = []
    for language, examples in training.items():
        # A few records in another language are strays, and would only make a poor model.
        if len(examples) < min(FEW_DOCUMENTS, max(map(len, training.values())) / 10):
            report(f"{language}: no model, since only {len(examples)} of the documents are in this language")
            continue
        starter = Bundle.read(starters[language])
        bundle, card = train_language(language, examples, tuning.get(language, []), lexicon_of(starter), starter, run)
        bundle.write(out / language, card)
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
        elif content(item.document) in (distinct := usable[str(item.document.language)]):
            left_out["the same title and text as another"] += 1
        else:
            distinct[content(item.document)] = item.document
    for reason, count in left_out.items():
        report(f"left out {count:,} of {len(documents):,} documents: {reason}")
    return {language: list(distinct.values()) for language, distinct in sorted(usable.items())}
