"""Servers and workers that die, stall or stop."""

import os
import signal
from contextlib import closing

import psycopg2

from .harness import Gate, children, document, documents, is_running
from .servers import PASSWORD, until


def test_workers_resume_after_redis_loses_everything(cluster, redis):
    gate = Gate(cluster.folder)
    cluster.client.submit([gate.document, *documents(800)])
    cluster.start("worker", "--concurrency", 1, faults=True)
    gate.reached()
    redis.stop()
    gate.open()
    until(lambda: cluster.states().get("scored"))
    redis.start()
    cluster.send("keyx.ingest", [document("after")])
    cluster.reaches(done=802)
    assert PASSWORD not in cluster.log.read_text()


def test_a_database_outage_longer_than_the_lease_loses_and_charges_nothing(cluster, postgres):
    gate = Gate(cluster.folder)
    cluster.client.submit([gate.document, *documents(5)])
    cluster.start("worker", "--concurrency", 2, faults=True)
    gate.reached()
    cluster.sql("UPDATE jobs SET leased_until = now() + interval '2 seconds'")
    postgres.stop()
    try:
        gate.open()
        cluster.send("keyx.ingest", [document("during")])
        until(lambda: cluster.log.read_text().count("waiting for it") >= 5)
    finally:
        postgres.start()
    cluster.reaches(done=7)
    assert "took back" not in cluster.log.read_text() and PASSWORD not in cluster.log.read_text()


def test_an_intake_message_survives_the_death_of_its_child_and_of_its_worker(cluster, postgres):
    def blocked():
        query = "SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"
        return len(cluster.sql(query))

    with closing(psycopg2.connect(postgres.url("keyx"))) as blocker:
        blocker.cursor().execute("LOCK TABLE documents")
        cluster.send("keyx.ingest", documents(3))
        worker = cluster.start("worker", "intake", KEYX_LEASE_SECONDS=6)
        until(lambda: blocked() == 1)
        [celery] = children(worker.pid)
        [child] = children(celery)
        os.kill(child, signal.SIGKILL)
        until(lambda: blocked() == 2)
        os.kill(celery, signal.SIGKILL)
        until(lambda: blocked() == 3)
    cluster.reaches(queued=3)


def test_a_document_that_crashes_or_hangs_its_process_fails_alone(cluster):
    cluster.client.submit([document(title, title=title) for title in ("CRASH", "HANG", "FREEZE")] + documents(5))
    cluster.sql(
        "UPDATE jobs SET attempts = 2 WHERE document IN (SELECT number FROM documents WHERE id IN ('HANG', 'FREEZE'))"
    )
    cluster.start("worker", "cpu", "--concurrency", 2, faults=True, KEYX_LEASE_SECONDS=4)
    cluster.reaches(scored=5, failed=3)
    assert cluster.client.get("HANG").reason == "extraction took longer than 3 seconds (3 attempts)"
    assert "died" in cluster.client.get("FREEZE").reason


def test_sigterm_hands_a_long_batch_back_and_sigkill_leaves_no_child(cluster):
    gate = Gate(cluster.folder)
    cluster.client.submit([gate.document, *documents(3)])
    worker = cluster.start("worker", "intake", "cpu", "--concurrency", 1, faults=True)
    child = gate.reached()
    worker.terminate()
    assert worker.wait(30) == 0 and not is_running(child)
    assert cluster.sql("SELECT attempts, token FROM jobs") == [(0, None)] * 4
    worker = cluster.start("worker", "cpu", "--concurrency", 1, faults=True)
    child = gate.reached()
    worker.kill()
    until(lambda: not is_running(child))
