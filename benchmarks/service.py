"""Abstracts a second through each interface, beside the library's own rate, yake-rust and a plain Celery service.

Run it from the project's root, on an idle machine: python -m benchmarks.service CORPORA
It starts its own PostgreSQL and Redis, as the tests do, and needs: pip install '.[benchmarks]' yake
"""

import argparse
import gzip
import json
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import httpx

import keyx
from keyx.process import cores
from tests.service.harness import Site
from tests.service.servers import Postgres, Redis, free_port, until

Records = list[dict[str, Any]]
Route = Callable[[Records], object]  # Returns once every record has its keyphrases.

ABSTRACTS = ("acm-train", "acm-test", "papyrus-train", "papyrus-test")
MESSAGE = 250
WARM_UP = 2_000
SINGLES = 20
BASELINE_SHARE = 10  # It is timed on one document in this many, which already takes it longest.


def abstracts(folder: Path) -> Iterator[dict[str, Any]]:
    """Real abstracts, repeated under new ids for as long as they are wanted."""
    files = (gzip.decompress((folder / f"{name}.jsonl.gz").read_bytes()) for name in ABSTRACTS)
    records = [json.loads(line) for content in files for line in content.splitlines()]
    return ({**record, "id": f"doc-{number}"} for number, record in enumerate(cycle(records)))


def messages(records: Records) -> list[Records]:
    return [records[start : start + MESSAGE] for start in range(0, len(records), MESSAGE)]


def use_mode(mode: str) -> None:
    for name in [name for name in os.environ if name.startswith("KEYX_")]:
        del os.environ[name]
    os.environ.update(KEYX_MODE=mode, KEYX_REFIT_SCHEDULE="off", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


@contextmanager
def cluster() -> Iterator[tuple[Site, Postgres, Redis]]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres, redis = stack.enter_context(Postgres(durable=True)), stack.enter_context(Redis())
        site = stack.enter_context(closing(Site(folder, postgres.new_database(), redis.url)))
        site.database.upgrade()
        yield site, postgres, redis


def settle(site: Site, records: Records) -> None:
    until(lambda: site.client.get(records[-1]["id"], top=1), seconds=3_600)
    if len(records) == 1:  # `wait` looks less often than one document takes.
        until(lambda: site.client.get(records[0]["id"], top=1).state in ("done", "skipped"))
    assert site.client.wait() == 0


def through_celery(site: Site, records: Records) -> None:
    for message in messages(records):
        site.send("keyx.backfill", message)
    settle(site, records)


@cache
def extractor() -> keyx.Extractor:
    return keyx.Extractor.load(mode=os.environ["KEYX_MODE"])


def extract(records: Records) -> int:
    return len(extractor().extract(records, top=15))


def extract_with_peer(records: Records) -> int:
    from yake_rust import Yake

    peer = Yake(language="en", ngrams=3)
    return len([peer.get_n_best(f"{record['title']}.\n{record['text']}", n=15) for record in records])


def in_processes(pool: ProcessPoolExecutor, work: Callable[[Records], int], records: Records) -> None:
    assert sum(pool.map(work, messages(records))) == len(records)


def through_client(site: Site, records: Records) -> None:
    site.client.submit(records, bulk=True)
    settle(site, records)


def through_http(site: Site, web: httpx.Client, records: Records) -> None:
    for message in messages(records):
        web.post("/v1/documents", json=message).raise_for_status()
    settle(site, records)


def through_http_extract(web: httpx.Client, records: Records) -> None:
    for message in messages(records):
        web.post("/v1/extract?top=15", json=message).raise_for_status().json()


def through_command(site: Site, *arguments: str, records: Records) -> None:
    assert site.start(*arguments, site.file(records)).wait() == 0


def through_baseline(site: Site, records: Records) -> None:
    expected = site.sql("SELECT count(*) FROM plain_records")[0][0] + len(records)
    for record in records:
        site.send("baseline", record)
    until(lambda: site.sql("SELECT count(*) FROM plain_records")[0][0] == expected or time.sleep(0.05), seconds=3_600)


def serve(site: Site) -> httpx.Client:
    def answers() -> bool:
        with suppress(httpx.TransportError):
            return web.get("/healthz").is_success
        return False

    site.start("serve", "--port", port := free_port())
    web = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)
    until(answers)
    return web


def paths() -> Iterator[tuple[str, Route]]:
    with ProcessPoolExecutor(cores(), multiprocessing.get_context("spawn")) as pool:
        yield "`Extractor`, a process on each core", partial(in_processes, pool, extract)
        yield "yake-rust, a process on each core", partial(in_processes, pool, extract_with_peer)
    with cluster() as (site, _, _):
        site.start("worker")
        yield "Celery, Redis and PostgreSQL", partial(through_celery, site)
        yield "`Client`, with the same workers", partial(through_client, site)
        with closing(serve(site)) as web:
            yield "`POST /v1/documents`, with the same workers", partial(through_http, site, web)
            yield "`POST /v1/extract`, on one core", partial(through_http_extract, web)
    with tempfile.TemporaryDirectory() as folder, closing(Site(Path(folder))) as site:
        yield (
            "`keyx ingest --wait` on SQLite, with its start",
            lambda r: through_command(site, "ingest", "--wait", records=r),
        )
        yield "`keyx extract`, on one core, with its start", lambda r: through_command(site, "extract", records=r)
    with cluster() as (site, _, _):
        from benchmarks.baseline import Base

        with site.database.write() as connection:
            Base.metadata.create_all(connection)
        worker = site.start(
            "-m", "celery", "-A", "benchmarks.baseline", "worker", "-c", cores(), program=[sys.executable]
        )
        yield "Plain: a task a document, yake, ORM inserts", partial(through_baseline, site)
        worker.terminate()
        worker.wait()


def seconds(path: Route, records: Records) -> float:
    started = time.perf_counter()
    path(records)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--documents", type=int, default=20_000)
    parser.add_argument("--mode", choices=["fast", "full"], default="fast")
    arguments = parser.parse_args()
    use_mode(arguments.mode)
    source = abstracts(arguments.corpora)
    warm_up, singles, timed = (list(islice(source, count)) for count in (WARM_UP, SINGLES, arguments.documents))

    print(f"{len(timed):,} abstracts in {arguments.mode} mode on {cores()} cores\n")
    print("| Path | Abstracts a second | Share of the first | One abstract, median ms |\n|---|---|---|---|")
    first = None
    for number, (name, path) in enumerate(paths()):
        share = BASELINE_SHARE if name.startswith("Plain") else 1
        warm, few, many = ([{**r, "id": f"{number}-{r['id']}"} for r in part] for part in (warm_up, singles, timed))
        path(warm[::share])
        rate = len(many[::share]) / seconds(path, many[::share])
        latency = statistics.median(seconds(path, [record]) for record in few)
        first = first or rate
        print(f"| {name} | {rate:,.0f} | {rate / first:.0%} | {1000 * latency:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
