"""Real workers between real Redis and PostgreSQL."""

import gzip
import json
import sys

import pytest

from keyx.workers.broker import WINDOW

from .harness import Gate, document, documents, view
from .servers import ROOT, until

CORPORA = ROOT.parent / "shared" / "corpora"


def corpus_records():
    if not CORPORA.is_dir():
        pytest.skip("the corpora are not part of the project")
    files = [CORPORA / f"{name}-test.jsonl.gz" for name in ("acm", "cacic")]
    return [json.loads(line) for path in files for line in gzip.decompress(path.read_bytes()).splitlines()]


@pytest.mark.parametrize("make", [lambda: documents(1_000), corpus_records], ids=["made up", "acm and cacic"])
def test_sent_documents_reach_the_view_once_despite_a_sigkill(cluster, library, make):
    gate = Gate(cluster.folder)
    records = make()
    records.insert(len(records) // 2, gate.document)
    for start in range(0, len(records), 100):
        cluster.send("keyx.ingest", records[start : start + 100])
    worker = cluster.start("worker", "intake", "cpu", "--concurrency", 2, faults=True, KEYX_LEASE_SECONDS=12)
    gate.reached()
    worker.kill()
    assert cluster.states()["queued"]
    cluster.start("worker", "--concurrency", 2, KEYX_LEASE_SECONDS=12)
    expected = library(records)
    until(lambda: (states := cluster.states()).get("done", 0) + states.get("skipped", 0) == len(expected))
    assert cluster.phrases() == view(expected)


def test_a_deposit_overtakes_a_backfill_and_redis_holds_little(cluster, redis):
    for number in range(WINDOW):
        cluster.send("keyx.backfill", documents(100, f"bulk{number}-"))
    cluster.send("keyx.ingest", [document("live")])
    cluster.start("worker", "intake")
    cluster.reaches(queued=100 * WINDOW + 1)
    assert cluster.sql("SELECT id FROM documents ORDER BY number LIMIT 1") == [("live",)]
    assert redis.client.llen("keyx.cpu") == WINDOW
    cluster.client.submit([Gate(cluster.folder).document], bulk=True)
    cluster.start("worker", "cpu", "gpu", "--concurrency", 2, faults=True)
    assert cluster.run("ingest", cluster.file([document("late")]), "--wait").returncode == 0
    assert cluster.client.get("late").state == "done" and cluster.states()["queued"]


def test_malformed_messages_are_recorded_and_the_rest_go_on(cluster, redis):
    for _ in range(2):
        cluster.send("keyx.ingest", [document("a"), {"id": "no text"}, 5], task_id="twice")
    cluster.send("keyx.ingest", "thesis.txt")
    cluster.send("keyx.ingest", document("b"), document("c"))
    cluster.send("keyx.ingest", [document("d")], serializer="pickle")
    cluster.send("keyx.ingets", [document("e")], queue="keyx.ingest")
    cluster.send("keyx.reprocess", ["a", "nobody", None], queue="keyx.ingest")
    envelope = json.loads(redis.client.lindex("keyx.ingest", 0))
    for body in ("NQ==", "e3s="):  # 5 and {{
        properties = {**envelope["properties"], "correlation_id": body, "delivery_tag": body}
        redis.client.lpush("keyx.ingest", json.dumps({**envelope, "body": body, "properties": properties}))
    redis.client.lpush("keyx.ingest", "not even JSON")
    cluster.send("keyx.backfill", [document("last")])
    cluster.start("-m", "celery", "-A", "keyx.workers.app", "worker", "-c", 1, program=[sys.executable])
    cluster.reaches(done=2)
    until(lambda: cluster.client.status().refused >= 11)
    report = cluster.run("status").stdout
    assert cluster.sql("SELECT source, reason FROM refusals ORDER BY number LIMIT 1") == [
        ("keyx.ingest message twice, record 2", "a document needs a 'title' or a 'text' (id 'no text')")
    ]
    for cause in ("list of documents", "TypeError", "pickle", "no task named 'keyx.ingets'", "'nobody'"):
        assert cause in report
    assert (cluster.client.status().refused, redis.client.hlen("keyx.unacked")) == (11, 0)
