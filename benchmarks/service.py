"""Documents a second through the service and through the embedded default, beside the library's own rate.

Run it from the project's root, on an idle machine: python -m benchmarks.service CORPORA
It starts its own PostgreSQL and Redis, as the tests do.
"""

import argparse
import gzip
import json
import multiprocessing
import os
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import keyx
from keyx.process import cores
from tests.service.harness import Site
from tests.service.servers import Postgres, Redis

Records = list[dict[str, Any]]
ABSTRACTS = ("acm-train", "acm-test", "papyrus-train", "papyrus-test")
MESSAGE = 250
WARM_UP = 2_000
DEPOSITS = 40


def read(folder: Path, count: int) -> Records:
    """Real abstracts, repeated under new ids where there are too few."""
    files = (gzip.decompress((folder / f"{name}.jsonl.gz").read_bytes()) for name in ABSTRACTS)
    records = [json.loads(line) for content in files for line in content.splitlines()]
    return [{**record, "id": f"doc-{number}"} for number, record in enumerate(islice(cycle(records), count))]


def messages(records: Records) -> list[Records]:
    return [records[start : start + MESSAGE] for start in range(0, len(records), MESSAGE)]


@cache
def extractor() -> keyx.Extractor:
    return keyx.Extractor.load(mode="fast")


def extract(records: Records) -> int:
    return len(extractor().extract(records, top=15))


def time_library(warm_up: Records, records: Records) -> float:
    with ProcessPoolExecutor(cores(), multiprocessing.get_context("spawn")) as pool:
        sum(pool.map(extract, messages(warm_up)))
        started = time.perf_counter()
        sum(pool.map(extract, messages(records)))
        return time.perf_counter() - started


def time_embedded(folder: Path, records: Records) -> float:
    with closing(Site(folder)) as site:
        path = site.file(records)
        started = time.perf_counter()
        site.start("ingest", path, "--wait").wait()
        seconds = time.perf_counter() - started
        assert site.states().keys() <= {"done", "skipped"}
        return seconds


def send(site: Site, task: str, records: Records) -> None:
    for message in messages(records):
        site.send(task, message)


def time_celery(site: Site, records: Records) -> float:
    started = time.perf_counter()
    send(site, "keyx.backfill", records)
    while site.client.get(records[-1]["id"]) is None:
        time.sleep(0.05)
    site.client.wait()
    return time.perf_counter() - started


def time_deposits(site: Site, records: Records) -> list[float]:
    """From sending one document to reading its result, for as long as a backfill lasts."""
    send(site, "keyx.backfill", [{**record, "id": f"again-{record['id']}"} for record in records])
    seconds = []
    for record in records[:DEPOSITS]:
        identifier, started = f"deposit-{record['id']}", time.perf_counter()
        site.send("keyx.ingest", [{**record, "id": identifier}])
        while not (result := site.client.get(identifier)) or result.state == "queued":
            time.sleep(0.01)
        seconds.append(time.perf_counter() - started)
        if not site.client.status().queues["keyx.cpu"].bulk:
            break
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--documents", type=int, default=20_000)
    arguments = parser.parse_args()
    os.environ.update(KEYX_MODE="fast", KEYX_MODEL="", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    everything = read(arguments.corpora, WARM_UP + arguments.documents)
    warm_up, records = everything[:WARM_UP], everything[WARM_UP:]

    timings = {"library, warm": time_library(warm_up, records)}
    with tempfile.TemporaryDirectory() as folder:
        with (
            Postgres(durable=True) as postgres,
            Redis() as redis,
            closing(Site(Path(folder), postgres.new_database(), redis.url)) as site,
        ):
            site.database.upgrade()
            site.start("worker")
            time_celery(site, warm_up)
            timings["Redis, Celery and PostgreSQL, warm"] = time_celery(site, records)
            deposits = time_deposits(site, records)
        timings["keyx ingest --wait on SQLite, from a cold start"] = time_embedded(Path(folder), records)

    print(f"{len(records):,} abstracts in fast mode on {cores()} cores")
    for name, seconds in timings.items():
        print(f"{name:50} {len(records) / seconds:7,.0f} a second  {timings['library, warm'] / seconds:4.0%}")
    median, high = statistics.median(deposits), sorted(deposits)[int(0.95 * len(deposits))]
    print(f"{len(deposits)} deposits during a backfill: median {median:.2f} s, 95th percentile {high:.2f} s")


if __name__ == "__main__":
    main()
