"""The long mix: many faults in a seeded order, under traffic, and then one check of the promise.

Run it from the project's root: python -m benchmarks.faults CORPORA
With --recovery it times instead how soon a frozen worker's batch is done again under the default lease.
It starts its own PostgreSQL, Redis and workers, and signals no other process.
"""

import argparse
import math
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.service import abstracts
from keyx.pipeline.stages import FIRST
from keyx.settings import Settings
from tests.service.faults.kinds import FAULTS
from tests.service.faults.trial import Trial, family, frozen

PATIENCE_SECONDS = 900


def texts(corpora: Path) -> Iterator[dict[str, Any]]:
    """Without their keywords, so that a refit stays small."""
    return ({"title": r.get("title"), "text": r["text"], "language": "en"} for r in abstracts(corpora))


def mix(trial: Trial, documents: int, rounds: int, seed: int) -> None:
    names = random.Random(seed).sample(list(FAULTS) * rounds, len(FAULTS) * rounds)
    started = time.monotonic()
    for number, name in enumerate(names, 1):
        seconds = trial.suffer(FAULTS[name], backlog=math.ceil(documents / len(names)))
        print(f"{number:3} {name:32} {seconds:5.1f} s  {trial.site.states()}", flush=True)
    trial.check()
    promise = trial.promise
    print(f"The promise held through {len(names)} faults, in {time.monotonic() - started:.0f} s: {trial.site.states()}")
    print(
        f"{trial.traffic.actions:,} actions by users; {len(promise.deleted):,} documents deleted, "
        f"{len(promise.doomed)} poisonous; {sum(map(len, promise.decisions.values())):,} decisions stand"
    )


def recovery(trial: Trial) -> None:
    """A full batch, which is then done a document at a time."""
    trial.processes("cpu")
    company = [trial.marker() for _ in range(FIRST.max_documents - 4)]
    gate, child = trial.hold("cpu", company, extended=False)
    started = time.monotonic()
    with frozen(*family(trial.worker_of(child).pid)):
        gate.open()
        trial.client.wait()
        print(f"{trial.site.states()} after {time.monotonic() - started:.1f} s, with a lease of {trial.lease:g} s")
    trial.check()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3, help=f"of {len(FAULTS)} faults each")
    parser.add_argument("--mode", choices=["fast", "full"], default="full")
    parser.add_argument("--lease", type=float, default=12, help="seconds; several faults last as long")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--recovery", action="store_true")
    arguments = parser.parse_args()
    lease = Settings.model_fields["lease_seconds"].default if arguments.recovery else arguments.lease
    options = {"mode": arguments.mode, "lease": lease, "seconds": PATIENCE_SECONDS, "durable": True}
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Trial(Path(folder), arguments.seed, texts(arguments.corpora), **options)) as trial,
    ):
        try:
            recovery(trial) if arguments.recovery else mix(trial, arguments.documents, arguments.rounds, arguments.seed)
        except BaseException:
            print(trial.logged()[-20_000:])
            raise


if __name__ == "__main__":
    main()
