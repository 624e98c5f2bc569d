"""A whole installation under traffic, with the handles that faults need."""

import json
import os
import random
import signal
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count

import psycopg2
import pytest

from keyx.batching import chunks
from keyx.pipeline.stages import INTAKE_QUEUES

from ..harness import Gate, Site, children  # noqa: TID252
from ..servers import PASSWORD, Postgres, Redis, until  # noqa: TID252
from .promise import Promise
from .traffic import Traffic

_MESSAGE = 100


class Trial:
    """Each worker has one process and its own `keyx worker`, as if on a machine of its own."""

    def __init__(self, folder, seed, texts, *, mode="full", lease=90, seconds=120, durable=False):
        """`seconds` is the longest wait for anything."""
        self.rng, self.lease, self.seconds = random.Random(seed), lease, seconds
        self.stages = ["cpu"] if mode == "fast" else ["cpu", "gpu"]
        self._numbers, self._sent, self._read = count(), [], 0
        with ExitStack() as stack:
            self.postgres, self.redis = stack.enter_context(Postgres(durable=durable)), stack.enter_context(Redis())
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("KEYX_MODE", mode)
                patch.setenv("KEYX_DEVICE", "cpu")
                patch.setenv("KEYX_LEASE_SECONDS", str(lease))
                self.site = stack.enter_context(closing(Site(folder, self.postgres.new_database(), self.redis.url)))
            self.site.database.upgrade()
            self.client, self.promise = self.site.client, Promise(self.site, seconds)
            self.traffic = Traffic(self.promise, seed, texts)
            self.workers = {}  # The role of each `keyx worker`
            for role in ("intake", "cpu", *self.stages):
                self.start(role)
            self.close = stack.pop_all().close

    def start(self, role, **environment):
        process = self.site.start("worker", role, "--concurrency", 1, faults=True, **environment)
        self.workers[process] = role
        return process

    def replace(self, worker):
        """Once it has ended."""
        worker.wait(self.seconds)
        self.start(self.workers.pop(worker))

    def dismiss(self, worker):
        worker.terminate()
        assert worker.wait(self.seconds) == 0
        del self.workers[worker]

    def worker_of(self, pid):
        [worker] = [worker for worker in self.workers if pid in family(worker.pid)]
        return worker

    def processes(self, role):
        """Those that do the role's work, once all have started."""

        def reported():
            pids = [worker.pid for worker in self.client.status().workers if worker.role == role]
            return len(pids) == list(self.workers.values()).count(role) and pids

        return self.until(reported)

    def name(self, stem):
        return f"{stem}-{next(self._numbers)}"

    def until(self, condition):
        return until(condition, self.seconds)

    def logged(self):
        """What the workers have written since the fault began."""
        return self.site.log.read_bytes()[self._read :].decode(errors="replace")

    def submit(self, records):
        self.promise.expect(records)
        self.client.submit(records)

    def send(self, records, task="keyx.backfill"):
        for message in chunks(records, _MESSAGE):
            self.site.send(task, message)
            self._sent.append((task, message))

    def envelope(self, records, identifier):
        """What Celery would put in Redis for these."""
        self.site.send("keyx.ingest", records, queue=identifier, task_id=identifier)
        message = json.loads(self.redis.client.lpop(identifier))
        message["properties"]["delivery_info"]["routing_key"] = "keyx.ingest"
        return message

    def send_again(self):
        """As a producer must once Redis has lost messages: they are safe only in the database."""
        for task, message in self._sent:
            self.site.send(task, message)

    def drained(self):
        """Wait for intake to store all that was sent."""

        def is_empty():
            with self.redis.client.pipeline() as counts:
                for queue in INTAKE_QUEUES:
                    counts.llen(queue)
                return not any(counts.hlen("keyx.unacked").execute())

        # A message is in neither place for a moment, so the last is followed by one that leaves a trace.
        self.send(last := [self.marker()])
        self.until(lambda: self.client.get(last[0]["id"]) and is_empty())
        self._sent.clear()

    def marker(self):
        """A new document that the traffic leaves alone."""
        record = self.traffic.revision(self.name("marker"))
        self.promise.expect([record])
        return record

    def is_done(self, identifier):
        return (result := self.client.get(identifier)) and result.state in ("done", "skipped")

    def hold(self, stage=None, company=(), *, extended=True):
        """Stop a worker in the middle of a batch. Returns the gate that lets it go on, and its process id.

        Its lease is extended, so that a slow machine does not add a second fault to the one that is meant.
        """
        stage = stage or self.rng.choice(self.stages)
        gate = Gate(self.site.folder, self.name("gate"), f"GATE IN {'FAST' if stage == 'cpu' else 'FULL'}")
        self.submit([gate.document, *company, *(self.marker() for _ in range(3))])
        self.until(gate.path.with_suffix(".pid").exists)
        if extended:
            self.end_lease(gate.document["id"], "now() + interval '1 hour'")
        return gate, gate.reached()

    def job(self, identifier):
        """Its attempts and its token, in a list that is empty once it is finished."""
        return self.site.sql(f"SELECT attempts, token FROM jobs WHERE document = {number_of(identifier)}")

    def end_lease(self, identifier, moment):
        """Move the end of the lease on this document's batch. A row at a time, so as to deadlock with nobody."""
        token = f"(SELECT token FROM jobs WHERE document = {number_of(identifier)})"
        with closing(psycopg2.connect(self.postgres.url("keyx"))) as connection, connection.cursor() as cursor:
            connection.autocommit = True
            cursor.execute(f"SELECT document, token FROM jobs WHERE token = {token}")
            cursor.executemany(
                f"UPDATE jobs SET leased_until = {moment} WHERE document = %s AND token = %s", cursor.fetchall()
            )

    @contextmanager
    def locked(self, table):
        """Keep writers from a table, so that each stops part of the way through its transaction."""
        with closing(psycopg2.connect(self.postgres.url("keyx"))) as blocker:
            blocker.cursor().execute(f"LOCK TABLE {table} IN SHARE MODE")
            yield

    def sessions(self, condition):
        return self.site.sql(f"SELECT pid, query FROM pg_stat_activity WHERE application_name = 'keyx' AND {condition}")

    def inserting(self, identifier):
        """How many sessions wait to store this document while its table is locked. A dead process's goes on waiting."""
        return len(self.sessions(f"wait_event = 'relation' AND query LIKE 'INSERT INTO documents%{identifier}%'"))

    def suffer(self, fault, backlog):
        """One fault, while a backlog of new documents comes in. Returns the seconds that it took."""
        for role in set(self.workers.values()):
            self.processes(role)
        self._read, started = self.site.log.stat().st_size, time.monotonic()
        self.send(self.traffic.records(backlog))
        with self.traffic.running():
            fault(self)
            self.drained()
        return time.monotonic() - started

    def check(self):
        self.promise.check()
        assert PASSWORD not in self.site.log.read_text()
        assert all(worker.poll() is None for worker in self.workers), "a worker gave up"


def number_of(identifier):
    return f"(SELECT number FROM documents WHERE id = '{identifier}')"


def family(pid):
    return [pid, *(member for child in children(pid) for member in family(child))]


@contextmanager
def frozen(*pids):
    try:
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        yield
    finally:
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)
