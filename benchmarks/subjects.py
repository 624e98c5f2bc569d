"""What looking up the labels of similar records costs as the index grows.

    python benchmarks/subjects.py CORPUS.jsonl.gz

Records are made by joining the halves of two of the corpus's abstracts, with labels from both.
"""

import random
import sys
import time
from dataclasses import replace

from threadpoolctl import threadpool_limits

from keyx.batching import batches
from keyx.bundles import STARTERS, Bundle
from keyx.cli.reading import Reading
from keyx.documents import Document
from keyx.extractor import BATCH_CHARS, BATCH_DOCUMENTS
from keyx.model import Model
from keyx.subjects.suggestions import suggest
from keyx.training.subjects import build_index

SIZES = (20_000, 200_000)
TIMED = 1000


def spliced(first: Document, second: Document, number: int) -> Document:
    text = first.text[: len(first.text) // 2] + second.text[len(second.text) // 2 :]
    labels = (first.keyphrases or ())[::2] + (second.keyphrases or ())[1::2]
    return replace(first, id=str(number), text=text, keyphrases=labels)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    threadpool_limits(1)
    documents, rng = list(Reading(sys.argv[1:])), random.Random(0)
    timed, sources = documents[:TIMED], documents[TIMED:]
    model = Model.from_bundle(Bundle.read(STARTERS / "en"))
    queries = [
        (batch, model.evidence([(d.title, d.text) for d in batch]))
        for batch in batches(timed, BATCH_DOCUMENTS, BATCH_CHARS)
    ]
    shortlists = [model.shortlist(evidence) for _, evidence in queries]
    print("| Records | Seconds to index | Megabytes | Milliseconds a document |\n|---|---|---|---|")
    for size in SIZES:
        records = [spliced(*rng.sample(sources, 2), number) for number in range(size)]
        start = time.process_time()
        index = build_index(records, model)
        built = time.process_time()
        for (batch, evidence), shortlist in zip(queries, shortlists, strict=True):
            suggest(index, shortlist, evidence, batch)
        each, megabytes = (time.process_time() - built) / TIMED, sum(a.nbytes for a in vars(index).values()) / 1e6
        print(f"| {size:,} | {built - start:.0f} | {megabytes:.0f} | {1000 * each:.2f} |", flush=True)


if __name__ == "__main__":
    main()
