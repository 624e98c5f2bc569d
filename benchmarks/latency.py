"""Latencies of `keyx serve`: extraction of one abstract, and the review page's requests on a large database.

Run it from the project's root, on an idle machine: python -m benchmarks.latency CORPORA
It starts its own PostgreSQL, as the tests do. Each abstract is extracted once, in fast mode, and stored with that
result under as many ids as it takes.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import httpx

import keyx
from benchmarks.service import Records, abstracts, use_mode
from keyx.curation.decisions import parse_decision
from keyx.pipeline.stages import FIRST
from keyx.store import leases
from tests.service.harness import Site
from tests.service.servers import Postgres
from tests.web.serving import Api

REQUESTS = 200
FINISHED = 5_000


def fill(site: Site, records: Records) -> None:
    extractor = keyx.Extractor.load(mode="fast")
    distinct = {record["text"]: record for record in records}
    results = dict(zip(distinct, extractor.extract(distinct.values(), top=15), strict=True))
    site.client.submit(records, bulk=True)
    while batch := leases.claim(site.database, lease := leases.Lease(FIRST.name, 600), 1_000, 10_000_000)[0]:
        found = {n: replace(results[document.text], id=document.id) for n, document in batch.items()}
        leases.commit(site.database, lease, found, "fast", extractor.models, None)
    reviewed = [parse_decision("add", "reviewed"), parse_decision("finish")]
    site.client.labels.record({record["id"]: reviewed for record in records[:FINISHED]})
    site.sql("ANALYZE")
    print(f"{len(records):,} documents, of {len(distinct):,} distinct abstracts")


def report(name: str, request: Callable[[Any], httpx.Response], inputs: Iterable[Any]) -> None:
    milliseconds = []
    for each in inputs:
        started = time.perf_counter()
        request(each).raise_for_status()
        milliseconds.append(1000 * (time.perf_counter() - started))
    median, high = statistics.median(milliseconds), statistics.quantiles(milliseconds, n=20)[-1]
    print(f"{name:52} median {median:6.1f} ms   95th percentile {high:6.1f} ms   ({len(milliseconds)} requests)")


def time_extraction(api: Api, records: Records) -> None:
    def extract(record: dict[str, Any]) -> httpx.Response:
        return api.post("/v1/extract", json=[record])

    report("POST /v1/extract, one abstract", extract, records)
    thesis = {"text": "\n".join(record["text"] for record in records * 10)[:3_000_000]}
    with ThreadPoolExecutor() as pool:
        long = pool.submit(extract, thesis)
        report("The same, during a 3,000,000-character text", extract, takewhile(lambda _: not long.done(), records))
        long.result().raise_for_status()


def time_review(api: Api, records: Records, sample: Records) -> None:
    def search(query: str) -> httpx.Response:
        return api.get("/v1/search", params={"q": query})

    def accept(identifier: str) -> httpx.Response:
        return api.post("/v1/labels", json={"id": identifier, "decisions": [{"action": "accept", "phrase": "water"}]})

    ids = [record["id"] for record in sample]
    words = Counter(word for record in records for word in record["title"].lower().split())
    phrases = [found.keyphrases[0].phrase for found in map(api.site.client.get, ids) if found.keyphrases]
    report("The next document", lambda n: api.post("/v1/review/next", json={"desk": f"{n % 5}"}), range(REQUESTS))
    report("Opening a document", lambda identifier: api.get("/v1/review", params={"id": identifier}), ids)
    report("A decision", accept, ids)
    report("Undoing it", lambda identifier: api.post("/v1/labels/undo", json={"id": identifier}), ids)
    report("Search by id", search, ids)
    report("Search by a whole title", search, [record["title"] for record in sample])
    report("Search by phrase", search, phrases)
    report("Search by each of the commonest words of titles", search, [word for word, _ in words.most_common(40)])
    for path in ("/v1/review/progress", "/v1/status", "/metrics"):
        report(f"GET {path}", api.get, [path] * 40)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--documents", type=int, default=200_000)
    arguments = parser.parse_args()
    use_mode("full")
    records = [
        {"id": record["id"], "title": record["title"], "text": record["text"].replace("\0", " ")}
        for record in islice(abstracts(arguments.corpora), arguments.documents)
    ]
    sample = random.Random(0).sample(records, 1_000)
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres(durable=True) as postgres,
        closing(Site(Path(folder), postgres.new_database())) as site,
    ):
        site.database.upgrade()
        fill(site, records)
        with closing(Api(site, "--no-workers")) as api:
            time_extraction(api, sample)
            time_review(api, records, sample[:REQUESTS])


if __name__ == "__main__":
    main()
