"""The Inspec table of Passon et al. (2019), with the passon2019 recipe.

    python benchmarks/passon.py CORPORA [--embeddings glove.6B.200d.txt] [--jobs N]

CORPORA holds inspec-train, -dev and -test as .jsonl.gz. Precision, recall and F1 are pooled over what `--top auto`
returns; its cut-off is tuned on inspec-dev. MAP is over the whole ranked list.
"""

import argparse
import multiprocessing
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import torch

from keyx import Extractor
from keyx.cli.reading import Reading
from keyx.documents import Document
from keyx.evaluation import evaluate, label_forms, metric_form
from keyx.ranking import MAX_KEYPHRASES
from keyx.training import train

SEEDS = {0: (0, 1, 2), 10: (0,), 20: (0,), 30: (0, 1, 2), 40: (0,)}  # By the attention's size
COLUMNS = ("Precision", "Recall", "F1", "MAP", "F1@5", "F1@10")


def figures(documents: list[Document], ranked: list[list[str]], cut: list[list[str]], gold: str) -> list[float]:
    n_right = n_returned = n_labels = 0
    average_precisions = []
    for document, phrases, returned in zip(documents, ranked, cut, strict=True):
        every, present = label_forms(document)
        labels = present if gold == "present" else every
        if labels:
            forms = {metric_form(phrase, "en") for phrase in returned}
            n_right, n_returned, n_labels = (
                n_right + len(forms & labels),
                n_returned + len(forms),
                n_labels + len(labels),
            )
            distinct = dict.fromkeys(metric_form(phrase, "en") for phrase in phrases)
            ranks = [rank for rank, form in enumerate(distinct, 1) if form in labels]
            average_precisions.append(sum(n / rank for n, rank in enumerate(ranks, 1)) / len(labels))
    at_k, prefix = evaluate(documents, ranked), "present " if gold == "present" else ""
    pooled = n_right / n_returned, n_right / n_labels, 2 * n_right / (n_returned + n_labels)
    shares = [*pooled, statistics.mean(average_precisions)]
    return [100 * share for share in shares] + [at_k[f"{prefix}F1@5"], at_k[f"{prefix}F1@10"]]


def one_run(options: argparse.Namespace, attention: int, seed: int) -> dict[str, list[float]]:
    torch.set_num_threads(1)
    training, dev, test = (
        list(Reading([str(options.corpora / f"inspec-{split}.jsonl.gz")])) for split in ("train", "dev", "test")
    )
    tagger = {"attention": attention} | ({"embeddings": options.embeddings} if options.embeddings else {})
    with tempfile.TemporaryDirectory() as folder:
        train(training, Path(folder), dev=dev, recipe="passon2019", seed=seed, tagger=tagger)
        extractor = Extractor.load(folder)
    ranked, cut = (
        [[found.phrase for found in result.keyphrases] for result in extractor.extract(test, top)]
        for top in (MAX_KEYPHRASES, "auto")
    )
    return {gold: figures(test, ranked, cut, gold) for gold in ("all", "present")}


def cell(values: tuple[float, ...]) -> str:
    return f"{statistics.mean(values):.1f}" + (f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, metavar="CORPORA")
    parser.add_argument("--embeddings", help="default: the recipe's")
    parser.add_argument("--jobs", type=int, default=1, help="runs at once")
    options = parser.parse_args()
    runs = [(attention, seed) for attention, seeds in SEEDS.items() for seed in seeds]
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        results = dict(zip(runs, pool.map(partial(one_run, options), *zip(*runs, strict=True)), strict=True))
    print(f"| Gold | Attention | Seeds | {' | '.join(COLUMNS)} |\n{'|---' * (3 + len(COLUMNS))}|")
    for gold in ("present", "all"):
        for attention, seeds in SEEDS.items():
            columns = zip(*(results[attention, seed][gold] for seed in seeds), strict=True)
            print(f"| {gold} | {attention} | {len(seeds)} | {' | '.join(map(cell, columns))} |")


if __name__ == "__main__":
    main()
