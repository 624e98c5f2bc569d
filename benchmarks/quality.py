"""One table of F1 on each test split: the starter models beside the peers. Then how well keyx's scores are calibrated.

    pip install '.[benchmarks]' yake
    python benchmarks/quality.py CORPORA

CORPORA is a folder with NAME-test.jsonl.gz for each set below. The metric is that of `keyx evaluate`. "Neutral" is the
model for languages with none of their own, which learnt from English alone, made to read Spanish.
"""

import sys
from collections import Counter
from pathlib import Path

import speed

from keyx import Extractor
from keyx.bundles import NEUTRAL, STARTERS, Bundle
from keyx.cli.reading import Reading
from keyx.documents import Document
from keyx.evaluation import evaluate, metric_form
from keyx.results import Result

SETS = {
    "acm": "F1@5",
    "papyrus": "F1@5",
    "krapivin": "F1@5",
    "semeval2010": "F1@15",
    "cacic": "F1@5",
    "wicc": "F1@5",
    "psych-es": "F1@5",
    "inspec": "F1@5 F1@10",
}
PEERS = {"yake": speed.yake, "rapid-textrank": speed.rapid_textrank}
TOP = speed.TOP = 15
NEAR = (0.2, 0.5, 0.8)  # Each within 0.05


def figures(documents: list[Document], lists: list[list[str]]) -> dict[str, float]:
    by_id = {document.id: phrases for document, phrases in zip(documents, lists, strict=True)}
    return evaluate(documents, [by_id[document.id] for document in documents])


def calibration(documents: list[Document], results: list[Result]) -> Counter[tuple[float, bool]]:
    tally: Counter[tuple[float, bool]] = Counter()
    for document, result in zip(documents, results, strict=True):
        labels = {metric_form(label, document.language) for label in document.keyphrases or ()}
        for phrase, score, *_ in result.keyphrases:
            tally.update((n, metric_form(phrase, document.language) in labels) for n in NEAR if abs(score - n) < 0.05)
    return tally


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    speed.use_one_core()
    ours = {
        "`full`": Extractor.load(),
        "`fast`": Extractor.load(mode="fast"),
        "Neutral": Extractor({NEUTRAL: Bundle.read(STARTERS / NEUTRAL)}),
    }
    tally: Counter[tuple[float, bool]] = Counter()
    print(f"| Test set | Metric | {' | '.join([*ours, *PEERS])} |\n{'|---' * (2 + len(ours) + len(PEERS))}|")
    for name, metrics in SETS.items():
        documents = list(Reading([str(Path(sys.argv[1], f"{name}-test.jsonl.gz"))]))
        language = str(documents[0].language)
        results = {tool: ours[tool].extract(documents, TOP) for tool in ours if tool != "Neutral" or language == "es"}
        if name != "inspec":  # Its indexers choose twice as many phrases as those that the starters learnt from.
            tally += calibration(documents, results["`full`"])
        lists = {tool: [[k.phrase for k in result.keyphrases] for result in found] for tool, found in results.items()}
        lists |= {tool: make(language)(documents) for tool, make in PEERS.items()}
        scores = {tool: figures(documents, found) for tool, found in lists.items()}
        for metric in metrics.split():
            cells = (str(scores[tool][metric]) if tool in scores else "" for tool in [*ours, *PEERS])
            print(f"| {name} | {metric} | {' | '.join(cells)} |", flush=True)
    for near in NEAR:
        right, total = tally[near, True], tally[near, True] + tally[near, False]
        print(f"Of {total:,} phrases scored near {near}, {right / total:.0%} are right.")


if __name__ == "__main__":
    main()
