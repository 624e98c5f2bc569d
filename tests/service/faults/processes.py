"""Workers that are killed, stopped or frozen, and documents that do it to them."""

import json
import os
import signal
from contextlib import ExitStack

from keyx.workers.redelivery import MAX_DELIVERIES

from ..harness import children, document, is_running  # noqa: TID252
from .trial import family, frozen, number_of


def pool_child_killed(trial):
    gate, child = trial.hold()
    os.kill(child, signal.SIGKILL)
    gate.open()
    trial.until(lambda: trial.is_done(gate.document["id"]))


def worker_killed(trial):
    gate, child = trial.hold()
    worker = trial.worker_of(child)
    members = family(worker.pid)
    worker.kill()
    trial.until(lambda: not any(map(is_running, members)))
    gate.open()
    trial.replace(worker)
    trial.until(lambda: trial.is_done(gate.document["id"]))


def worker_terminated(trial):
    """Its batch does not end in time, and so is handed back uncharged."""
    gate, child = trial.hold(trial.stages[-1])
    worker = trial.worker_of(child)
    worker.terminate()
    assert worker.wait(trial.seconds) == 0 and not is_running(child)
    # A neighbour may have taken it since.
    assert [attempts - bool(token) for attempts, token in trial.job(gate.document["id"])] == [0]
    gate.open()
    trial.replace(worker)


def worker_frozen(trial):
    """Past its lease, which nobody can tell from slow work. The document changes before it wakes with its result."""
    gate, child = trial.hold("cpu", extended=False)
    identifier = gate.document["id"]
    with frozen(*family(trial.worker_of(child).pid)):
        gate.open()
        trial.until(lambda: trial.is_done(identifier))
        trial.submit([document(identifier, 1)])
        trial.until(lambda: trial.is_done(identifier))
    assert "took back" in trial.logged()


def worker_frozen_in_commit(trial):
    """In the middle of a COPY, which none of PostgreSQL's timeouts ends."""
    gate, child = trial.hold("cpu")
    identifier = gate.document["id"]
    holds_it = f"backend_xid = (SELECT xmax FROM documents WHERE id = '{identifier}')"
    with ExitStack() as freezing:
        # A change of the block list would get in its way before the COPY does.
        with trial.traffic.paused, trial.locked("batches"):
            gate.open()
            trial.until(
                lambda: trial.sessions(f"wait_event = 'relation' AND query LIKE 'COPY batches%' AND {holds_it}")
            )
            freezing.enter_context(frozen(child))
        trial.end_lease(identifier, "now()")
        trial.until(lambda: trial.is_done(identifier))
    assert "transactions whose process had stopped answering" in trial.logged()


def poisonous_documents(trial):
    """Each fails alone, and the rest of their batch is done."""
    causes = {
        "CRASH": "its worker died or stopped answering (3 attempts)",
        "RAISE": "ValueError: bad   byte (3 attempts)",
        "HANG": f"extraction took longer than {0.75 * trial.lease:g} seconds (3 attempts)",
        "FREEZE": "its worker died or stopped answering (3 attempts)",
    }
    poisons = [document(trial.name(title), title=title) for title in causes]
    trial.promise.doomed |= {poison["id"]: causes[poison["title"]] for poison in poisons}
    trial.submit([*poisons, *(trial.marker() for _ in range(5))])
    for slow in poisons[2:]:  # Spares each one of its attempts, which last nearly a lease.
        trial.site.sql(f"UPDATE jobs SET attempts = attempts + 1 WHERE document = {number_of(slow['id'])}")
    trial.until(lambda: all(trial.client.get(poison["id"]).state == "failed" for poison in poisons))


def intake_killed(trial):
    """First its child and then its Celery process, over one message. The next has a later version, and no time."""
    trial.drained()
    trial.dismiss(trial.worker_of(*trial.processes("intake")))
    # Under a short lease, the message would time out and be back in its place before a new process had started.
    worker = trial.start("intake", KEYX_LEASE_SECONDS=90)
    [child] = trial.processes("intake")
    [celery], identifier = children(worker.pid), trial.name("twice")
    old, new = document(identifier, 0), document(identifier, 1)
    trial.promise.expect([new])
    with trial.locked("documents"):
        for record in (old, new):
            trial.send([record], "keyx.ingest")
        for times, pid in enumerate((child, celery), 1):
            trial.until(lambda times=times: trial.inserting(identifier) == times)
            os.kill(pid, signal.SIGKILL)
        trial.until(lambda: trial.inserting(identifier) == 3)


def message_kills_intake(trial):
    """For the last time that it may. It is refused where `keyx status` shows it, and the messages behind it go on."""
    trial.drained()
    [child], identifier = trial.processes("intake"), trial.name("deadly")
    message = trial.envelope([document(identifier)], identifier)
    trial.redis.client.set(f"keyx.deliveries.{message['properties']['delivery_tag']}", MAX_DELIVERIES - 1)
    with trial.locked("documents"):
        trial.redis.client.lpush("keyx.ingest", json.dumps(message))
        trial.until(lambda: trial.inserting(identifier))
        os.kill(child, signal.SIGKILL)
        trial.until(lambda: not is_running(child))
    trial.until(lambda: any(identifier in refusal.subject for refusal in trial.client.status().latest_refusals))
