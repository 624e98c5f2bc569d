"""The time and memory that a refit of the English starter takes.

    python benchmarks/refit.py CORPORA DOCUMENTS [fast|full]

CORPORA is a folder with acm-train.jsonl.gz and papyrus-train.jsonl.gz. The starter knows those abstracts, so each
document joins the halves of two, with labels from both and a new one. Memory is the process's peak, documents included.
"""

import random
import resource
import sys
import time
from dataclasses import replace
from pathlib import Path

from subjects import spliced

from keyx.bundles import STARTERS, Bundle
from keyx.cli.reading import Reading
from keyx.documents import Example
from keyx.training.refit import refit


def made_up(folder: Path, size: int) -> list[Example]:
    sources = list(Reading([str(folder / f"{name}-train.jsonl.gz") for name in ("acm", "papyrus")]))
    rng, examples = random.Random(0), []
    for number in range(size):
        document = spliced(*rng.sample(sources, 2), number)
        labels = (*(document.keyphrases or ()), f"collection {number}")
        examples.append(Example(replace(document, language="en", keyphrases=labels), listed=labels))
    return examples


def main() -> None:
    if len(sys.argv) not in (3, 4) or sys.argv[3:] not in ([], ["fast"], ["full"]):
        sys.exit(__doc__)
    examples, mode = made_up(Path(sys.argv[1]), int(sys.argv[2])), "full" if sys.argv[3:] == ["full"] else "fast"
    wall, processor = time.perf_counter(), time.process_time()

    def report(line: str) -> None:
        gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
        seconds = f"{time.perf_counter() - wall:4.0f} s, {time.process_time() - processor:4.0f} s of CPU"
        print(f"{seconds}, {gigabytes:.2f} GB: {line}", flush=True)

    candidate = refit("en", Bundle.read(STARTERS / "en"), examples, mode=mode, report=report)
    report(f"done; the bundle has {sum(map(len, candidate.bundle.files.values())) / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
