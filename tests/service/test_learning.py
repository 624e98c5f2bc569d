"""The loop from labels to a promoted model and back."""

import json
import os
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from keyx import Client, Extractor
from keyx.bundles import STARTERS, Bundle, model_names
from keyx.errors import InvalidModel, InvalidOption, NotFound
from keyx.pipeline import refitting
from keyx.pipeline.assignment import Assignment
from keyx.pipeline.chores import attend
from keyx.pipeline.runner import Runner
from keyx.pipeline.stages import FIRST, TRAIN
from keyx.store import examples, runs
from keyx.store.leases import Lease
from keyx.workers.beat import timetable

from .harness import children, document, documents, is_running, labelled, view
from .servers import until

STARTER = model_names()["en"]
SPANISH = {"id": "es", "language": "es", "text": "La calidad del agua de los ríos.", "keyphrases": ["agua"]}


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    """Folders of two English models that differ from the starter by name alone."""
    folders = [tmp_path_factory.mktemp(label) for label in ("first", "second")]
    for folder in folders:
        replace(Bundle.read(STARTERS / "en"), label=folder.name).write(folder / "en", "a card")
    return folders


def fates(site):
    return [(version.name, version.fate) for version in site.client.models.versions() if version.language == "en"]


def serving(site):
    """The models of the finished English results."""
    query = "SELECT model, count(*) FROM results WHERE language = 'en' AND state = 'done' GROUP BY model"
    return dict(site.sql(query))


def last_refit(site):
    return next(iter(site.client.status().latest_runs), None)


def refit_process(site):
    """The process that does the refit, once it has begun to train."""
    until(lambda: (run := last_refit(site)) and run.state == "running" and run.progress)
    [(holder,)] = site.sql("SELECT holder FROM runs WHERE finished_at IS NULL")
    [pid] = children(int(holder.split()[-1]))
    return pid


def test_the_whole_loop_on_real_workers(cluster, tmp_path):
    records = labelled(90)
    bare = [{key: value for key, value in record.items() if key != "keyphrases"} for record in records]
    cluster.start("worker", "intake", "cpu", "gpu", "train", "--concurrency", 1)
    cluster.send("keyx.ingest", [*records[:60], *bare[60:], SPANISH])
    cluster.reaches(done=91)
    for record in records[60:]:
        for phrase in record["keyphrases"]:
            cluster.client.labels.add(record["id"], phrase)
        cluster.client.labels.finish(record["id"])
    cluster.client.labels.reject("l0", records[0]["keyphrases"][0])
    workers = {worker.pid for worker in cluster.client.status().workers}

    for _ in range(2):
        cluster.send("keyx.retrain", queue="keyx.ingest")
    english, spanish = cluster.client.wait_for(until(lambda: last_refit(cluster))).outcomes
    assert (english.verdict, spanish.verdict) == ("promoted", "skipped") and "a refit needs 25" in spanish.reason
    assert cluster.sql("SELECT attempts FROM runs") == [(1,)]  # Delivered twice, it trained once.

    until(lambda: serving(cluster) == {english.model: 90})
    assert {worker.pid for worker in cluster.client.status().workers} == workers
    assert fates(cluster) == [(STARTER, "replaced"), (english.model, "active")]
    cluster.client.models.export(english.model, tmp_path / "model")
    expected = {result.id: result for result in Extractor.load(tmp_path / "model").extract(bare[1:60], 15)}
    assert [row for row in cluster.phrases() if row[0] in expected] == view(expected)
    assert records[0]["keyphrases"][0] not in [row[2] for row in cluster.phrases() if row[0] == "l0"]

    assert cluster.run("models", "rollback", "--wait").stderr == f"{STARTER} serves en again\n"
    assert serving(cluster) == {STARTER: 90}
    again = cluster.run("retrain", "--wait")
    assert again.returncode == 0 and "en: no refit: documents with new labels: 0" in again.stderr
    assert fates(cluster) == [(STARTER, "active"), (english.model, "rolled back")]


def test_retrain_does_it_all_with_no_broker_and_rejects_shuffled_labels(embedded):
    embedded.client.submit(labelled(90, shuffled=True))
    run = embedded.run("retrain", "--wait", KEYX_MODE="fast")
    assert run.returncode == 0 and "en: fitting the scorer" in run.stderr and "en: rejected en-refit-" in run.stderr
    assert serving(embedded) == {STARTER: 90}

    embedded.client.submit(labelled(90))
    interrupted = embedded.start("retrain", "--wait", KEYX_MODE="fast")
    pid = refit_process(embedded)
    interrupted.send_signal(signal.SIGINT)
    assert interrupted.wait(30) == 130 and not is_running(pid)
    assert embedded.sql("SELECT attempts, token FROM runs WHERE finished_at IS NULL") == [(0, None)]
    assert "en: promoted en-refit-" in embedded.run("retrain", "--wait", "--seed", 7, KEYX_MODE="fast").stderr
    listed = [v for v in json.loads(embedded.run("models", "list", "--json").stdout) if v["language"] == "en"]
    assert [version["fate"] for version in listed] == ["replaced", "rejected", "active"]
    figures = listed[2]["figures"]
    assert figures["candidate"] > figures["active"] and figures["trained_on"] + figures["held_out"] == 90
    assert (figures["seed"], serving(embedded)) == (7, {listed[2]["name"]: 90})
    assert f"F1@10 is {figures['candidate']:.1f} against" in embedded.run("models", "list").stdout


def test_a_refit_with_no_positive_example_is_refused(embedded):
    embedded.client.submit({**record, "keyphrases": ["Sociology"]} for record in labelled(60))
    embedded.client.submit({**SPANISH, "id": n, "language": "ay", "text": f"Uma jawira {n}"} for n in range(25))
    run = embedded.run("retrain", "--wait", KEYX_MODE="fast")
    assert run.returncode == 0 and "ay: no refit: none of its labelled documents can be learnt from" in run.stderr
    assert "en: no refit: there is no positive example" in run.stderr and fates(embedded) == [(STARTER, "active")]
    assert "no positive example" in embedded.run("status").stdout


def test_a_fault_in_one_language_does_not_stop_the_next(embedded, monkeypatch):
    monkeypatch.setattr(examples, "count_new", lambda _, language, __: {"es": 0}[language])
    embedded.client.submit([SPANISH, {**SPANISH, "id": "en", "language": "en"}])
    embedded.client.retrain()
    runs.claim(embedded.database, lease := Lease("train", 60, "me"), lambda _: False)
    with pytest.raises(KeyError):
        refitting.work(Assignment(embedded.database, embedded.client.settings, lease.token))
    assert [str(outcome) for outcome in last_refit(embedded).outcomes] == [
        "en: no refit: it failed with KeyError",
        "es: no refit: documents with new labels: 0; a refit needs 25",
    ]


def test_a_run_is_held_once_and_fails_after_three_deaths(site):
    def claim(holder, seconds=60):
        lease = Lease("train", seconds, holder)
        return runs.claim(site.database, lease, lambda name: name == "dead") and lease

    with ThreadPoolExecutor(3) as pool:
        assert len({run.number for run in pool.map(lambda _: site.client.retrain(), range(6))}) == 1
        assert "keyx.train" in site.client.status().unconsumed
        [frozen] = filter(None, pool.map(claim, ["frozen"] * 3))
    assert runs.renew(site.database, replace(frozen, seconds=-1)) and claim("dead")
    with pytest.raises(runs.Superseded), site.database.write() as connection:
        runs.report(connection, frozen.token, "late")
    assert not runs.renew(site.database, frozen) and claim("dead") and not claim("next")
    assert (last_refit(site).state, site.client.retrain(force=True).state) == ("failed", "queued")
    assert site.client.retrain().options["force"]


def test_two_beats_fire_once_and_one_that_was_down_catches_up(site):
    nightly = timetable(site.settings)["train"]

    def tick(_=None):
        return runs.request_if_due(site.database, "train", lambda last: nightly.is_due(last).is_due)

    assert not tick()
    site.sql(f"UPDATE schedules SET fired_at = '{datetime.now(UTC) - timedelta(days=2):%Y-%m-%d %H:%M:%S}'")
    with ThreadPoolExecutor(2) as pool:
        assert sum(pool.map(tick, range(4))) == 1
    assert last_refit(site).state == "queued"


def test_a_slot_that_begins_while_beat_looks_fires_once(site):
    slots = []

    def is_due(last):
        slots.append(datetime.now(UTC))
        return last < slots[0]

    assert [runs.request_if_due(site.database, "train", is_due) for _ in range(2)] == [True, False]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a stopped process cannot be told from a slow one")
def test_a_refit_that_is_stopped_past_its_lease_is_ended_and_charged(embedded):
    embedded.client.retrain()
    before = set(children(os.getpid()))
    attending = attend(embedded.database, embedded.settings.model_copy(update={"lease_seconds": 1}), TRAIN)
    next(attending)
    [pid] = filter(is_running, set(children(os.getpid())) - before)
    os.kill(pid, signal.SIGSTOP)
    with closing(attending):
        until(lambda: next(attending, True))
    assert not is_running(pid) and embedded.sql("SELECT attempts, token, finished_at FROM runs") == [(1, None, None)]


def test_an_outcome_that_is_reported_twice_counts_once(site):
    site.client.retrain()
    runs.claim(site.database, lease := Lease("train", 60), bool)
    outcome = runs.Outcome("en", "skipped", None, "no labels")
    for _ in range(2):
        with site.database.write() as connection:
            runs.report(connection, lease.token, str(outcome), outcome)
    assert last_refit(site).outcomes == [outcome]


@pytest.mark.parametrize("schedule", ["nightly", "0 3 * *", "0 3 30 2 *", "61 * * * *", "0", "nan", "1e99"])
def test_a_schedule_that_would_never_fire_is_refused(embedded, schedule):
    with pytest.raises(InvalidOption, match="KEYX_REFIT_SCHEDULE"):
        timetable(embedded.settings.model_copy(update={"refit_schedule": schedule}))


def test_activations_reprocess_one_language_and_roll_back_in_order(site, copies):
    models = site.client.models
    site.client.submit([*documents(3), SPANISH])
    site.client.wait()
    before = site.phrases()
    [first], [second] = map(models.add, copies)
    assert models.add(copies[0]) == [first] and fates(site)[1:] == [(first, "imported"), (second, "imported")]
    assert models.activate(first) and not models.activate(first)
    assert (site.states(), site.phrases()) == ({"queued": 3, "done": 1}, before)
    models.activate(second)
    site.client.wait()
    assert serving(site) == {second: 3}
    assert [models.rollback(), models.rollback("en")] == [("en", first), ("en", STARTER)]
    with pytest.raises(NotFound, match="an earlier one to go back to"):
        models.rollback()
    site.client.wait()
    assert site.phrases() == before
    assert site.run("models", "activate", first, KEYX_REPROCESS_ON_PROMOTION="off").returncode == 0
    assert site.states() == {"done": 4} and site.client.reprocess_selection("stale") == 3


def test_a_damaged_or_newer_bundle_is_refused_by_name_and_the_active_model_stays(site, copies, tmp_path, caplog):
    models = site.client.models
    for file, content, cause in (
        ("scorer.npz", "x", "scorer.npz does not match"),
        ("manifest.json", '{"format": 99}', "format 99"),
    ):
        folder = shutil.copytree(copies[0], tmp_path / file)
        (folder / "en" / file).write_text(content)
        with pytest.raises(InvalidModel, match=f"{folder}.*{cause}"):
            models.add(folder)
    starter = Bundle.read(STARTERS / "en")
    replace(starter, files={**starter.files, "tagger.onnx": b"x"}).write(tmp_path / "unsound", "")
    with pytest.raises(InvalidModel, match=r"en-starter-.* cannot be run"):
        models.add(tmp_path / "unsound")
    assert fates(site) == [(STARTER, "active")]

    runner = Runner(site.database, site.settings.model_copy(update={"mode": "fast"}), dedicated=False)
    site.client.submit([document("before")])
    runner.run(FIRST)
    [first], [second] = map(models.add, copies)
    models.activate(first)
    site.sql("DELETE FROM model_files WHERE checksum = (SELECT min(checksum) FROM model_files)")
    with pytest.raises(InvalidModel, match=f"{second} is damaged"):
        models.activate(second)
    runner.run(FIRST)
    assert serving(site) == {STARTER: 1} and f"{first} is damaged" in caplog.text
    assert models.rollback() == ("en", STARTER)


def test_a_model_named_in_the_settings_outranks_the_database(embedded, copies, monkeypatch):
    [first] = embedded.client.models.add(copies[0])
    embedded.client.models.activate(first)
    monkeypatch.setenv("KEYX_MODEL", str(copies[1]))
    with Client(home=embedded.settings.home) as client:
        assert client.models.active()["en"] == model_names(copies[1])["en"]
        assert [v.fate for v in client.models.versions() if v.language == "en"] == ["replaced", "active", "overridden"]
        with pytest.raises(InvalidOption, match="KEYX_MODEL"):
            client.models.rollback()
    assert embedded.client.models.active()["en"] == first


def test_reprocess_messages_select_by_model_language_or_state(cluster):
    cluster.client.submit([*documents(2), SPANISH, {"id": "empty", "text": ""}])
    runner = Runner(cluster.database, cluster.settings.model_copy(update={"mode": "fast"}), dedicated=False)
    runner.run(FIRST)
    cluster.start("worker", "intake")
    for bad in ({}, {"langauge": "es"}, {"language": None}, {"state": "sleepy"}):
        cluster.send("keyx.reprocess", bad, queue="keyx.ingest")
    until(lambda: cluster.client.status().refused == 4)
    for selection, states in (
        ({"language": "spa"}, {"queued": 1, "done": 2, "skipped": 1}),
        ({"model": STARTER, "state": "done"}, {"queued": 3, "skipped": 1}),
        ({"state": "skipped"}, {"queued": 4}),
    ):
        cluster.send("keyx.reprocess", selection, queue="keyx.ingest")
        cluster.reaches(**states)
