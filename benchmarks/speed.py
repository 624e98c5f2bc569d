"""Words a second from raw text to ten ranked phrases: keyx beside its peers, on one core.

    pip install '.[benchmarks]' yake    # yake is GPL, so keyx does not declare it
    python benchmarks/speed.py CORPORA
    python benchmarks/speed.py CORPORA --mode full    # also needs keybert

CORPORA is a folder with NAME-train.jsonl.gz and NAME-test.jsonl.gz for each set below. A tool is warmed on training
documents, then timed once on each test document: keyx caches words, so a second pass would flatter it.
"""

import argparse
import gc
import os
import platform
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from keyx.batching import batches
from keyx.cli.extraction import BATCH_CHARS, BATCH_DOCUMENTS
from keyx.cli.reading import Reading
from keyx.documents import Document
from keyx.results import Mode
from keyx.tagger.recipe import pretrained_model

TOP = 10
SETS = {
    "acm": ("abstracts", "en"),
    "psych-es": ("abstracts", "es"),
    "krapivin": ("papers", "en"),
    "cacic": ("papers", "es"),
}

Run = Callable[[list[Document]], list[list[str]]]


def raw(document: Document) -> str:
    return f"{document.title}.\n{document.text}"


def keyx(language: str, mode: Mode) -> Run:
    from keyx import Extractor

    extractor = Extractor.load(mode=mode, device="cpu")
    return lambda batch: [[found.phrase for found in result.keyphrases] for result in extractor.extract(batch, TOP)]


def yake(language: str) -> Run:
    from yake import KeywordExtractor

    extractor = KeywordExtractor(lan=language, n=3, top=TOP)
    return lambda batch: [[phrase for phrase, _ in extractor.extract_keywords(raw(document))] for document in batch]


def yake_rust(language: str) -> Run:
    from yake_rust import Yake

    extractor = Yake(language=language, ngrams=3)
    return lambda batch: [[found[0] for found in extractor.get_n_best(raw(document), n=TOP)] for document in batch]


def rapid_textrank(language: str) -> Run:
    from rapid_textrank import BaseTextRank

    extractor = BaseTextRank(top_n=TOP, language=language)
    return lambda batch: [
        [phrase.text for phrase in extractor.extract_keywords(raw(document)).phrases] for document in batch
    ]


def keybert(language: str) -> Run:
    from keybert import KeyBERT

    extractor = KeyBERT(pretrained_model(language))
    options = {"keyphrase_ngram_range": (1, 2), "top_n": TOP, "stop_words": "english" if language == "en" else None}
    return lambda batch: [
        [phrase for phrase, _ in extractor.extract_keywords(raw(document), **options)] for document in batch
    ]


PEERS = {
    "fast": {"yake": yake, "yake-rust": yake_rust, "rapid-textrank": rapid_textrank},
    "full": {"yake": yake, "keybert": keybert},
}
KEYBERT_SHARE = 20  # It is timed on one document in this many, which already takes it longest.


def use_one_core() -> None:
    """Call before any tool is imported: they size their thread pools then."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ[name] = "1"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def n_words(document: Document) -> int:
    return len(raw(document).split())


def sample(path: Path, language: str, words: int) -> list[Document]:
    """The file's first documents in `language`, until they hold `words` words."""
    documents = []
    for document in Reading([str(path)]):
        if document.language == language:
            documents.append(document)
            if (words := words - n_words(document)) <= 0:
                break
    if not documents:
        sys.exit(f"{path} gave no documents in {language}")
    return documents


def seconds(run: Run, documents: list[Document]) -> float:
    gc.collect()
    start = time.process_time()
    phrases = [found for batch in batches(documents, BATCH_DOCUMENTS, BATCH_CHARS) for found in run(batch)]
    elapsed = time.process_time() - start
    if sum(map(bool, phrases)) < 0.95 * len(documents):
        sys.exit("a tool returned nothing for many documents, so its speed would mean nothing")
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, metavar="CORPORA")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--words", type=int, default=300_000, help="words timed in a set, at most (%(default)s)")
    parser.add_argument("--warm", type=int, default=100_000, help="words to warm on in a set (%(default)s)")
    parser.add_argument("--mode", choices=PEERS, default="fast")
    options = parser.parse_args()
    tools = {"keyx": partial(keyx, mode=options.mode), **PEERS[options.mode]}
    try:
        versions = ", ".join(f"{tool} {version(tool)}" for tool in tools)
    except PackageNotFoundError as error:
        sys.exit(f"{error.name} is missing; run: pip install '.[benchmarks]' yake keybert")
    use_one_core()

    print(f"{versions}; Python {platform.python_version()} on {platform.machine()}")
    print("Thousand words a second of process time; in brackets, how many times as fast keyx is.\n")
    print(f"| Set | Documents | Words | {' | '.join(tools)} |\n{'|---' * (3 + len(tools))}|")
    for name in options.sets:
        kind, language = SETS[name]
        warm = sample(options.corpora / f"{name}-train.jsonl.gz", language, options.warm)
        timed = sample(options.corpora / f"{name}-test.jsonl.gz", language, options.words)
        words = sum(map(n_words, timed))
        rates = []
        for tool, make in tools.items():
            run, step = make(language), KEYBERT_SHARE if tool == "keybert" else 1
            seconds(run, warm[::step])
            rates.append(sum(map(n_words, timed[::step])) / seconds(run, timed[::step]) / 1000)
        ours, *peers = rates
        cells = " | ".join(f"{rate:.{0 if rate > 10 else 2}f} ({ours / rate:.2f}×)" for rate in peers)
        print(f"| {name} ({kind}, {language}) | {len(timed):,} | {words:,} | {ours:.0f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
