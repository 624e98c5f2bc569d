"""The experiment of Aquino and Lanzarini (2015): 10-fold cross-validation at 5 keywords, on CACIC and WICC.

    pip install '.[train,benchmarks]' && python -m spacy download es_core_news_md
    python benchmarks/aquino.py CORPORA [--repeats 3] [--sets cacic wicc]

CORPORA holds NAME-train.jsonl.gz and NAME-test.jsonl.gz, which are pooled. "Left in" rebuilds each paper with its
keyword lines from the `removed` field, and shows them to every system.
"""

import argparse
import gzip
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from scipy.stats import ttest_rel
from sklearn.ensemble import BaggingClassifier
from sklearn.tree import DecisionTreeClassifier

from keyx.arrays import Array, sigmoid
from keyx.documents import Document
from keyx.ensemble.counts import CorpusCounts
from keyx.ensemble.evidence import Evidence
from keyx.ensemble.features import feature_matrix
from keyx.evaluation import metric_form
from keyx.networks import Bag
from keyx.ranking import Shortlist, keyphrases
from keyx.recipes import AQUINO_2015, DEFAULT, Recipe
from keyx.text.analyzer import Analyzer
from keyx.text.candidates import Candidates
from keyx.text.cleaning import clean
from keyx.text.labels import Labels
from keyx.training.ensemble import fit_ensembles, untrained_ensembles
from keyx.training.examples import Corpus
from keyx.training.run import starter_lexicon

FOLDS, TOP = 10, 5
# Maui's features, but for those that need Wikipedia or a thesaurus.
MAUI = "term_frequency idf tf_idf first_occurrence last_occurrence spread term_length keyphraseness".split()

Batch = tuple[Candidates, Labels]
Scoring = Callable[[Array], Array]


@dataclass(frozen=True)
class System:
    recipe: Recipe
    fit: Callable[[Recipe, Array, Array, np.random.Generator], Scoring]


def ensemble(recipe: Recipe, features: Array, chosen: Array, rng: np.random.Generator) -> Scoring:
    """Calibration leaves the order as it is in `aquino2015`, and nearly so in `default`, so it is left out."""
    fitted = fit_ensembles(untrained_ensembles(features, recipe.ensemble, rng), features, chosen, rng)
    return lambda rows: sigmoid(fitted.opinions(rows)[0])


def single_autoencoder(recipe: Recipe, features: Array, chosen: Array, rng: np.random.Generator) -> Scoring:
    """The authors' earlier method: 15 hidden units, 100 epochs, and the least reconstruction error first."""
    idle = Bag(members=1, hidden=(1,), epochs=1, activation="logistic", optimizer="rprop")
    bags = {"classifiers": idle, "negative_autoencoders": idle}
    alone = replace(recipe.ensemble, positive_autoencoders=replace(idle, hidden=(15,), epochs=100), **bags)
    fitted = fit_ensembles(untrained_ensembles(features, alone, rng), features, chosen, rng)
    return lambda rows: 1 / (1 + fitted.error(fitted.positive_autoencoders, fitted.scaler(rows)))


def bagged_trees(recipe: Recipe, features: Array, chosen: Array, rng: np.random.Generator) -> Scoring:
    """As Maui configures Weka: ten trees, each on a tenth of the examples."""
    tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=10)
    trees = BaggingClassifier(tree, 10, max_samples=0.1, random_state=int(rng.integers(2**31))).fit(features, chosen)
    return lambda rows: trees.predict_proba(rows)[:, 1] + 1e-3 * rows[:, MAUI.index("tf_idf")] + 1e-9


SYSTEMS = {
    "Single autoencoder": System(AQUINO_2015, single_autoencoder),
    "Maui-style trees": System(
        replace(AQUINO_2015, ensemble=replace(AQUINO_2015.ensemble, features=MAUI)), bagged_trees
    ),
    "aquino2015": System(AQUINO_2015, ensemble),
    "default, fast": System(DEFAULT, ensemble),
}


def papers(folder: Path, name: str, *, left_in: bool) -> Iterator[Document]:
    for split in ("train", "test"):
        with gzip.open(folder / f"{name}-{split}.jsonl.gz", "rt", encoding="utf-8") as lines:
            for record in map(json.loads, lines):
                text = record["text"]
                for offset, line in reversed(record.get("removed", []) if left_in else []):
                    text = text[:offset] + line + text[offset:]
                yield Document(record["id"], clean(record["title"]), clean(text), "es", tuple(record["keyphrases"]))


def one_fold(
    system: System, training: list[Batch], test: list[Batch], counts: CorpusCounts, seed: int
) -> list[list[str]]:
    recipe, rng = system.recipe, np.random.default_rng(seed)
    features, chosen = [], []
    for candidates, labels in training:
        features.append(feature_matrix(Evidence.in_training(candidates, labels, counts), recipe.ensemble.features))
        chosen.append(labels.matching(candidates))
    score = system.fit(recipe, np.ascontiguousarray(np.concatenate(features)), np.concatenate(chosen), rng)
    lists = []
    for candidates, _ in test:
        evidence = Evidence.of(candidates, counts)
        shortlist = Shortlist.of(candidates, score(feature_matrix(evidence, recipe.ensemble.features)), 0)
        lists += keyphrases(shortlist, TOP, overlaps=recipe.lists_all)
    return [[keyphrase.phrase for keyphrase in found] for found in lists]


def cross_validate(documents: list[Document], repeats: int) -> dict[str, Array]:
    """Each system's precision, recall and F1 for each document, as the mean over repeats."""
    # Tagging is most of the cost, so documents are analysed once, in small groups that the folds are dealt from.
    order = np.random.default_rng(0).permutation(len(documents))
    groups = np.array_split(order, 5 * FOLDS)
    analysed = {}
    for recipe in (AQUINO_2015, DEFAULT):
        analyzer = Analyzer("es", starter_lexicon("es"), recipe.candidates)
        analysed[recipe.name] = [list(Corpus([documents[n] for n in group], analyzer)) for group in groups]
    figures = {name: np.zeros((len(documents), 3)) for name in SYSTEMS}
    for repeat in range(repeats):
        for fold in np.split(np.random.default_rng(repeat).permutation(len(groups)), FOLDS):
            for recipe_name, by_group in analysed.items():
                training = [batch for n, batches in enumerate(by_group) if n not in fold for batch in batches]
                test = [batch for n in fold for batch in by_group[n]]
                counts = CorpusCounts.merging([CorpusCounts.of_batch(*batch) for batch in training])
                for name in (name for name, system in SYSTEMS.items() if system.recipe.name == recipe_name):
                    lists = one_fold(SYSTEMS[name], training, test, counts, repeat)
                    for n, phrases in zip(np.concatenate([groups[n] for n in fold]), lists, strict=True):
                        gold = {metric_form(label, "es") for label in documents[n].keyphrases or ()}
                        hits = len(gold & {metric_form(phrase, "es") for phrase in phrases})
                        figures[name][n] += [hits / TOP, hits / len(gold), 2 * hits / (TOP + len(gold))]
    return {name: 100 * values / repeats for name, values in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, metavar="CORPORA")
    parser.add_argument("--sets", nargs="+", default=["cacic", "wicc"])
    parser.add_argument("--lines", nargs="+", choices=["left in", "cut"], default=["left in", "cut"])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    torch.set_num_threads(1)
    print("p: a paired t-test of each document's F1 against aquino2015's.\n")
    print("| Set | Keyword lines | System | Precision | Recall | F1 | p |\n" + "|---" * 7 + "|")
    for name in options.sets:
        for lines in options.lines:
            figures = cross_validate(list(papers(options.corpora, name, left_in=lines == "left in")), options.repeats)
            for system, values in figures.items():
                p = (
                    ""
                    if system == "aquino2015"
                    else f"{ttest_rel(values[:, 2], figures['aquino2015'][:, 2]).pvalue:.1g}"
                )
                means = " | ".join(f"{mean:.1f}" for mean in values.mean(axis=0))
                print(f"| {name} | {lines} | {system} | {means} | {p} |", flush=True)


if __name__ == "__main__":
    main()
