"""The learning curve: what a repository with so many labelled documents is served, starting from the starter.

    python benchmarks/learning.py CORPORA [PLOT.svg]

CORPORA is a folder with NAME-train.jsonl.gz and NAME-test.jsonl.gz. Each size is drawn from inspec-train several times,
and includes the documents that `refit` holds out. A candidate serves only if it would be promoted.

A second table is for labellers whom the starter already knows: a refit on 100 test documents, measured on the others.
"""

import random
import sys
from pathlib import Path
from statistics import mean

from matplotlib import pyplot

from keyx import Extractor
from keyx.bundles import Bundle, find_bundles
from keyx.cli.reading import Reading
from keyx.documents import Document, Example
from keyx.evaluation import evaluate
from keyx.training.refit import refit

DRAWS = {50: 5, 100: 10, 300: 2, 1000: 1}
FAMILIAR = ("papyrus", "psych-es", "wicc")


def read(name: str) -> list[Document]:
    return list(Reading([str(Path(sys.argv[1], f"{name}.jsonl.gz"))]))


def supplied(documents: list[Document]) -> list[Example]:
    return [Example(document, listed=document.keyphrases or ()) for document in documents]


def f1(bundles: dict[str, Bundle], documents: list[Document]) -> float:
    results = Extractor(bundles).extract(documents, 15)
    return evaluate(documents, [[keyphrase.phrase for keyphrase in result.keyphrases] for result in results])["F1@10"]


def plot(served: dict[int, list[float]], path: str) -> None:
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "keyx"})
    figure, axes = pyplot.subplots(figsize=(7, 3.5), layout="constrained")
    axes.plot(list(served), [mean(scores) for scores in served.values()], marker="o", label="Mean of the draws")
    draws = [(size, score) for size, scores in served.items() for score in scores]
    axes.scatter(*zip(*draws, strict=True), s=12, color="grey", label="One draw; the starter's, if not promoted")
    axes.set(xlabel="Labelled documents", ylabel="F1@10 on inspec-test", xticks=list(served))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    pool, test = read("inspec-train"), read("inspec-test")
    starters = {language: Bundle.read(folder) for language, folder in find_bundles().items()}
    start = f1(starters, test)
    served = {0: [start]}
    print(
        f"| Labelled documents | Promoted | Candidates' F1@10 | Served F1@10 |\n|---|---|---|---|\n| 0 | | | {start} |"
    )
    for size, n_draws in DRAWS.items():
        scores, promoted = [], []
        for seed in range(n_draws):
            examples = supplied(random.Random(seed).sample(pool, size))
            candidate = refit("en", starters["en"], examples, seed=seed)
            scores.append(f1(starters | {"en": candidate.bundle}, test))
            promoted.append(candidate.is_better)
        served[size] = [score if is_better else start for score, is_better in zip(scores, promoted, strict=True)]
        cells = f"{size:,}", f"{sum(promoted)} of {n_draws}", f"{mean(scores):.1f}", f"{mean(served[size]):.1f}"
        print(f"| {' | '.join(cells)} |", flush=True)
    if len(sys.argv) == 3:
        plot(served, sys.argv[2])
    print("\n| Set | The starter's F1@10 | The candidate's | Promoted |\n|---|---|---|---|")
    for name in FAMILIAR:
        documents = read(f"{name}-test")
        random.Random(0).shuffle(documents)
        language, rest = str(documents[0].language), documents[100:]
        candidate = refit(language, starters[language], supplied(documents[:100]))
        after = f1(starters | {language: candidate.bundle}, rest)
        print(f"| {name} | {f1(starters, rest)} | {after} | {'yes' if candidate.is_better else 'no'} |", flush=True)


if __name__ == "__main__":
    main()
