"""The service as a repository grows: time a document, workers' memory, each part's cost, and deposits in a backfill.

Run it from the project's root, on an idle machine: python -m benchmarks.scale CORPORA
"""

import argparse
import random
import statistics
import string
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import psutil

from benchmarks.service import WARM_UP, Records, abstracts, cluster, seconds, through_celery, use_mode
from keyx.pipeline.stages import STAGES
from tests.service.harness import Site
from tests.service.servers import Postgres, Redis, until

ROUNDS = 10
UNSEEN_WORDS = 8
DEPOSIT_SECONDS = 0.25


def with_unseen_words(records: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Otherwise every cache would be warm once the abstracts begin to repeat."""
    rng = random.Random(0)
    for record in records:
        words = ("".join(rng.choices(string.ascii_lowercase, k=9)) for _ in range(UNSEEN_WORDS))
        yield {**record, "text": f"{record['text']} We sequenced {' and '.join(words)}."}


def parts(site: Site, postgres: Postgres, redis: Redis) -> dict[str, list[psutil.Process]]:
    found = {"PostgreSQL": [psutil.Process(postgres.process.pid)], "Redis": [psutil.Process(redis.process.pid)]}
    found["PostgreSQL"] += found["PostgreSQL"][0].children()
    for worker in site.client.status().workers:
        process = psutil.Process(worker.pid)
        found.setdefault(worker.role, [process.parent()]).append(process)
    return found


def usage(site: Site, postgres: Postgres, redis: Redis) -> Counter[str]:
    """CPU seconds by part, and the database's bytes."""
    used: Counter[str] = Counter()
    for name, processes in parts(site, postgres, redis).items():
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                used[name] += sum(process.cpu_times()[:4])
    query = "SELECT pg_database_size(current_database()), pg_current_wal_lsn() - '0/0'"
    used["stored"], used["written"] = map(int, site.sql(query)[0])
    return used


def grow(source: Iterator[dict[str, Any]], total: int) -> None:
    print("| Stored | Milliseconds a document | Largest worker process, MB |\n|---|---|---|")
    with cluster() as (site, postgres, redis):
        site.start("worker", "intake", *(name for name in STAGES if site.settings.mode == "full" or name == "cpu"))
        through_celery(site, list(islice(source, WARM_UP)))
        before, size = usage(site, postgres, redis), total // ROUNDS
        for stored in range(size, total + 1, size):
            each = 1000 * seconds(lambda records: through_celery(site, records), list(islice(source, size))) / size
            workers = [p for name, found in parts(site, postgres, redis).items() if name in STAGES for p in found]
            print(f"| {stored:,} | {each:.3f} | {max(p.memory_info().rss for p in workers) / 1e6:.0f} |", flush=True)
        used = usage(site, postgres, redis) - before
    stored, written = used.pop("stored") / total, used.pop("written") / total
    print("\nCPU milliseconds a document: " + ", ".join(f"{n} {1000 * s / total:.3f}" for n, s in used.items()))
    print(f"Database bytes a document: {stored:,.0f} stored, {written:,.0f} of write-ahead log")


def deposit_during_backfill(source: Iterator[dict[str, Any]], total: int) -> None:
    with cluster() as (site, _, redis):
        site.start("worker")
        through_celery(site, list(islice(source, WARM_UP)))
        deposits, waits, most_messages = list(islice(source, 5_000)), [], 0
        backfill = threading.Thread(target=through_celery, args=(site, list(islice(source, total))))
        backfill.start()
        while backfill.is_alive() and deposits:
            waits.append(seconds(lambda records: deposit(site, records), [deposits.pop()]))
            most_messages = max(most_messages, *(redis.client.llen(stage.queue) for stage in STAGES.values()))
            time.sleep(DEPOSIT_SECONDS)
        backfill.join()
    median, high = statistics.median(waits), statistics.quantiles(waits, n=20)[-1]
    print(
        f"{len(waits):,} deposits during a backfill of {total:,} were scored after {median:.2f} s at the median, "
        f"{high:.2f} s at the 95th percentile and {max(waits):.2f} s at most; a stage's queue held up to "
        f"{most_messages} messages"
    )


def deposit(site: Site, records: Records) -> None:
    site.send("keyx.ingest", records)
    until(lambda: (result := site.client.get(records[0]["id"])) and result.state != "queued")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--documents", type=int, default=200_000)
    parser.add_argument("--mode", choices=["fast", "full"], default="fast")
    arguments = parser.parse_args()
    use_mode(arguments.mode)
    source = with_unseen_words(abstracts(arguments.corpora))
    grow(source, arguments.documents)
    deposit_during_backfill(source, arguments.documents)


if __name__ == "__main__":
    main()
