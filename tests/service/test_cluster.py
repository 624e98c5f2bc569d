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


def test_two_corpora_reach_the_view_once_despite_a_sigkill(cluster, library):
    gate = Gate(cluster.folder)
    records = corpus_records()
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


def test_celerys_own_command_runs_every_role(cluster):
    cluster.send("keyx.ingets", [document("a")], queue="keyx.ingest")
    cluster.send("keyx.backfill", [document("b")])
    cluster.start("-m", "celery", "-A", "keyx.workers.app", "worker", "-c", 1, program=[sys.executable])
    cluster.reaches(done=1)
    until(lambda: cluster.client.status().refused == 1)
