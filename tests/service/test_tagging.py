"""The gpu stage, its device, and what `keyx status` says of workers."""

import json
import os
import signal
from dataclasses import replace

import pytest

from keyx import Extractor, client
from keyx.pipeline.catalog import Catalog
from keyx.pipeline.runner import Runner
from keyx.pipeline.stages import FIRST, STAGES
from keyx.store import workers
from keyx.workers.roles import role_commands

from .harness import Gate, document, documents, is_running, view
from .servers import ROOT, until

NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "KEYX_DEVICE": "cuda"}


def stored(site):
    return {result.id: result for result in site.client.results()}


def roles(site):
    return sorted(worker.role for worker in site.client.status().workers)


def run_first_stage(site, **settings):
    Runner(site.database, site.settings.model_copy(update=settings), dedicated=False).run(FIRST)


@pytest.fixture(scope="module")
def scorer():
    extractor = Extractor.load(mode="fast")
    return lambda records: {result.id: result for result in extractor.extract(records, top=15)}


def test_documents_are_scored_while_the_tagger_is_down_and_done_once_it_is_up(
    cluster, library, scorer, monkeypatch, caplog
):
    examples = map(json.loads, (ROOT / "examples" / "abstracts.jsonl").read_bytes().splitlines())
    records = [*examples, *documents(300), {"id": "empty", "text": ""}]
    assert cluster.client.status().unconsumed == ["keyx.ingest", "keyx.backfill", "keyx.cpu", "keyx.gpu"]
    cluster.start("worker", "intake")
    cluster.start("worker", "cpu", "--concurrency", 1)
    cluster.send("keyx.ingest", records)
    cluster.reaches(scored=len(records) - 1, skipped=1)
    assert cluster.phrases() == view(scorer(records)) != view(library(records))
    until(lambda: cluster.client.status().unconsumed == ["keyx.gpu"])
    assert "Nobody consumes keyx.gpu" in cluster.run("status").stdout
    assert json.loads(cluster.run("status", "--json", KEYX_MODE="fast").stdout)["unconsumed"] == ["keyx.gpu"]
    monkeypatch.setattr(client, "_STALL_SECONDS", 0)
    with pytest.raises(TimeoutError):
        cluster.client.wait(timeout=1)
    assert "nobody consumes keyx.gpu" in caplog.text and "keyx.cpu" not in caplog.text

    cluster.start("worker", "gpu", "--concurrency", 1, KEYX_DEVICE="cpu")
    left = []
    assert cluster.client.wait(timeout=60, progress=left.append) == 0
    assert left[0] == len(records) - 1 and left == sorted(left, reverse=True)
    assert stored(cluster) == library(records) and cluster.phrases() == view(library(records))
    status = json.loads(cluster.run("status", "--json").stdout)
    assert [(w["role"], w["device"]) for w in status["workers"]] == [("cpu", "cpu"), ("gpu", "cpu"), ("intake", "cpu")]
    assert status["unconsumed"] == [] and all(is_running(worker["pid"]) for worker in status["workers"])


def test_a_killed_gpu_worker_stops_showing_and_its_batch_is_done_by_the_next(cluster, library):
    gate = Gate(cluster.folder, title="GATE IN FULL")
    records = [gate.document, *documents(5)]
    cluster.client.submit(records)
    run_first_stage(cluster)
    worker = cluster.start("worker", "gpu", "--concurrency", 1, faults=True)
    child = gate.reached()
    assert [live.pid for live in until(lambda: cluster.client.status().workers)] == [child]
    worker.kill()
    until(lambda: "keyx.gpu" in cluster.client.status().unconsumed)
    assert cluster.states() == {"scored": 6} and cluster.phrases()
    cluster.start("worker", "gpu", "--concurrency", 1)
    cluster.reaches(done=6)
    assert stored(cluster) == library(records)


def test_the_scorers_phrases_stay_where_the_tagger_fails(embedded, library, scorer):
    bad, good = document("bad", title="RAISE IN FULL"), document("good")
    assert embedded.start("ingest", embedded.file([bad, good]), "--wait", faults=True).wait(120) == 1
    failed = replace(scorer([bad])["bad"], state="failed", reason="ValueError: bad   byte (3 attempts)")
    assert failed.keyphrases and stored(embedded) == {"bad": failed, **library([good])}


def test_a_process_is_replaced_after_a_fault_on_a_gpu(embedded):
    embedded.client.submit([document("bad", title="RAISE IN FULL")])
    run_first_stage(embedded)
    embedded.start("worker", "gpu", "--concurrency", 1, faults=True, FAULTS_DEVICE="cuda")
    until(lambda: "ended with status 1; starting another" in embedded.log.read_text())
    assert "document 'bad': ValueError" in embedded.log.read_text()


def test_without_the_cuda_that_was_asked_for_nothing_starts_and_no_document_is_charged(cluster):
    cluster.client.submit(documents(3))
    run_first_stage(cluster)
    for command, broker in [
        (["worker", "gpu"], cluster.settings.broker_url),
        (["reprocess", "--failed", "--wait"], ""),
    ]:
        run = cluster.run(*command, KEYX_BROKER_URL=broker, **NO_GPU)
        [line] = [line for line in run.stderr.splitlines() if not line.startswith("Documents")]
        assert run.returncode == 1 and line.startswith("keyx: CUDA was asked for, but ")
    assert cluster.sql("SELECT stage, attempts, token FROM jobs") == [("gpu", 0, None)] * 3
    assert (cluster.states(), roles(cluster)) == ({"scored": 3}, [])


@pytest.mark.parametrize(("device", "count"), [("cpu", "4"), ("auto", "1"), ("cuda", "1")])
def test_a_gpu_gets_one_process_and_a_cpu_gets_them_all(embedded, device, count):
    def commands(broker_url):
        settled = embedded.settings.model_copy(update={"device": device, "broker_url": broker_url})
        return [command[1:] for command in role_commands(settled, list(STAGES.values()), False, 4).values()]

    assert commands("redis://127.0.0.1") == [["cpu", "4"], ["gpu", count]]
    assert commands(None) == ([["cpu", "gpu"]] * 4 if device == "cpu" else [["cpu"]] * 4 + [["gpu"]])


def test_fast_mode_runs_the_tagger_only_for_documents_left_scored(embedded):
    embedded.client.submit([document("left")])
    run_first_stage(embedded)
    worker = embedded.start("worker", "--concurrency", 1, KEYX_MODE="fast")
    embedded.reaches(done=1)
    worker.send_signal(signal.SIGTERM)
    until(lambda: worker.poll() is not None and not roles(embedded))
    embedded.start("worker", "--concurrency", 1, KEYX_MODE="fast", **NO_GPU)
    embedded.client.submit([document("new")])
    embedded.reaches(done=2)
    assert until(lambda: len(found := roles(embedded)) > 1 and found) == ["cpu", "train"]
    assert json.loads(embedded.run("status", "--json", KEYX_MODE="fast").stdout)["unconsumed"] == []


def test_a_silent_worker_shows_only_while_its_lease_lasts_and_its_row_is_removed(site):
    def report(name):
        workers.report(site.database, name, workers.Worker("gpu", "cuda", name, os.getpid(), ["keyx.gpu"]))

    def hosts():
        return [worker.host for worker in site.client.status().workers]

    site.client.submit([document("a")])
    for name in ("busy", "dead", "busy"):
        report(name)
    assert "Worker gpu at busy: 1 process, device cuda" in site.run("status").stdout
    site.sql("UPDATE jobs SET token = 't', holder = 'busy', leased_until = '2999-01-01 00:00:00'")
    site.sql("UPDATE workers SET seen_at = '2001-01-01 00:00:00'")
    assert hosts() == ["busy"]
    report("new")
    assert sorted(site.sql("SELECT host FROM workers")) == [("busy",), ("new",)]
    site.sql("UPDATE jobs SET leased_until = '2001-01-01 00:00:00'")
    assert hosts() == ["new"]


def test_a_reprocessed_document_keeps_the_taggers_phrases_throughout(site, library):
    records = documents(3)
    site.client.submit(records)
    site.client.wait()
    site.client.reprocess_selection("all")
    run_first_stage(site)
    assert (site.states(), site.phrases()) == ({"scored": 3}, view(library(records)))
    site.client.wait()
    assert stored(site) == library(records)


def test_stale_means_that_another_model_or_the_tagger_would_now_read_it(site, library):
    spanish = {"id": "es", "language": "es", "text": "La calidad del agua de los ríos es muy mala."}
    french = {"id": "fr", "language": "fr", "text": "La qualité de l'eau dans les rivières est très mauvaise."}
    records = [document("en"), spanish, french, {"id": "empty", "language": "en", "text": ""}]
    site.client.submit(records)
    run_first_stage(site, mode="fast")
    assert site.states() == {"done": 3, "skipped": 1}
    assert site.run("reprocess", "--stale", KEYX_MODE="fast").stderr == "Documents queued: 0\n"
    site.sql("UPDATE results SET offered_model = 'old' WHERE language = 'fr'")
    assert site.client.reprocess_selection("stale") == 3
    site.client.wait()
    assert (stored(site), site.client.reprocess_selection("stale")) == (library(records), 0)


def test_only_languages_with_a_tagger_go_on_to_it_even_with_no_phrase_yet(site, library, scorer, monkeypatch):
    monkeypatch.setattr(Catalog, "tagged", {"en"})
    spanish = {"id": "es", "text": "La calidad del agua de los ríos es muy mala."}
    records = [document("en"), spanish, {"id": "none", "language": "en", "text": "It is what it is."}]
    site.client.submit(records)
    run_first_stage(site)
    assert scorer(records)["none"].state == "skipped"
    assert {id_: result.state for id_, result in stored(site).items()} == {
        "en": "scored",
        "es": "done",
        "none": "scored",
    }
    site.client.wait()
    assert stored(site) == library(records) | scorer([spanish])
