"""SQLite and local processes, with no server."""

import signal

import pytest

from .harness import Gate, document, documents, is_running
from .servers import until


def large(count, prefix="d"):
    """Enough text that `--wait` starts processes."""
    return [{**record, "text": record["text"] * (25_000 // count)} for record in documents(count, prefix)]


def test_two_runs_share_one_new_file(embedded, library):
    first, second = large(100, "a"), large(100, "a")[50:] + large(100, "b")
    paths = [embedded.file(first, "first.jsonl"), embedded.file(second, "second.jsonl")]
    runs = [embedded.start("ingest", path, "--wait") for path in paths]
    assert [run.wait(120) for run in runs] == [0, 0]
    assert {result.id: result for result in embedded.client.results()} == library(first + second)


@pytest.mark.parametrize("records", [documents(5), large(100)], ids=["in process", "in children"])
def test_ctrl_c_hands_the_work_back_uncharged(embedded, records):
    gate = Gate(embedded.folder)
    run = embedded.start("ingest", embedded.file([gate.document, *records]), "--wait", faults=True)
    worker = gate.reached()
    assert (worker == run.pid) == (len(records) == 5)
    run.send_signal(signal.SIGINT)
    assert run.wait(30) == 130
    assert not is_running(worker) and "Traceback" not in embedded.log.read_text()
    assert set(embedded.sql("SELECT attempts, token FROM jobs")) == {(0, None)}
    embedded.client.wait()
    assert embedded.states() == {"done": len(records) + 1}


def test_a_document_that_crashes_or_raises_fails_alone(embedded):
    path = embedded.file([*documents(4), document("crash", title="CRASH"), document("raise", title="RAISE")])
    assert embedded.start("ingest", path, "--wait", faults=True).wait(60) == -signal.SIGKILL
    assert embedded.start("ingest", path, "--wait", faults=True).wait(120) == 1
    assert embedded.states() == {"done": 4, "failed": 2}
    assert embedded.client.get("raise").reason == "ValueError: bad   byte (3 attempts)"
    assert "crash: its worker died" in embedded.run("status").stdout


def test_a_worker_does_what_was_queued_and_takes_its_children_along_when_killed(embedded):
    embedded.client.submit(documents(3))
    worker = embedded.start("worker", "--concurrency", 1, faults=True)
    embedded.reaches(done=3)
    gate = Gate(embedded.folder)
    embedded.client.submit([gate.document])
    child = gate.reached()
    worker.kill()
    until(lambda: not is_running(child))
    assert embedded.states() == {"done": 3, "queued": 1}
