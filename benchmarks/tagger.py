"""Abstracts a second through the English starter's tagger, and through all of full mode, on a device.

    python benchmarks/tagger.py CORPUS.jsonl.gz [--device cuda]

"Tagger" is from windows of word pieces to each token's outputs: batching, copies and the network. It also reports how
far the device's outputs are from the CPU's. `pytest -m gpu` checks where each node runs.
"""

import argparse
import time
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from keyx import Extractor
from keyx.batching import batches
from keyx.bundles import STARTERS, TAGGER, Bundle
from keyx.cli.reading import Reading
from keyx.extractor import BATCH_CHARS, BATCH_DOCUMENTS
from keyx.model import Model
from keyx.tagger.session import Session
from keyx.tagger.tagger import windows_of
from keyx.tagger.windows import Windows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--documents", type=int, default=8000, help="half warm up and half are timed (%(default)s)")
    options = parser.parse_args()
    threadpool_limits(1)
    documents = list(islice(Reading([options.corpus]), options.documents))
    warm, timed = documents[: len(documents) // 2], documents[len(documents) // 2 :]
    bundle = Bundle.read(STARTERS / "en")
    model = Model.from_bundle(bundle, "full", options.device)
    assert model.tagging
    tagger = model.tagging[0]

    def prepared(size: int) -> list[Windows]:
        evidence = (model.evidence([(d.title, d.text) for d in batch]) for batch in batches(timed, size, 10**9))
        return [windows_of(e, tagger.vocabulary, tagger.recipe) for e in evidence]

    print(f"device: {tagger.session.device}; {len(timed):,} abstracts")
    served = len(next(batches(timed, BATCH_DOCUMENTS, BATCH_CHARS)))
    for size in (served, len(timed)):
        parts = prepared(size)
        tagger.session.read(Windows.joining(parts[:3]) if size == served else parts[0])
        start = time.perf_counter()
        outputs = [tagger.session.read(windows) for windows in parts]
        print(f"tagger, {size:,} at a time: {len(timed) / (time.perf_counter() - start):,.0f} abstracts a second")
    on_cpu = Session(bundle.files[TAGGER], "cpu", tagger.recipe).read(parts[0])
    print(f"greatest difference from the CPU's outputs: {np.abs(outputs[0] - on_cpu).max():.1e}")

    extractor = Extractor.load(device=options.device)
    extractor.extract(warm)
    start = time.perf_counter()
    extractor.extract(timed)
    print(f"full mode in one process: {len(timed) / (time.perf_counter() - start):,.0f} abstracts a second")


if __name__ == "__main__":
    main()
