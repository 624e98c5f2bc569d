"""Redis and PostgreSQL, gone while there is work."""

from contextlib import closing

import psycopg2

from .trial import frozen


def _resumes(trial):
    """By themselves, and for a producer's message too."""
    trial.send(deposit := [trial.marker()], "keyx.ingest")
    trial.until(lambda: trial.is_done(deposit[0]["id"]))


def redis_killed(trial):
    """It comes back empty. A batch that ends meanwhile is stored."""
    gate, _ = trial.hold("cpu")
    trial.redis.stop()
    try:
        gate.open()
        trial.until(lambda: trial.client.get(gate.document["id"]).state != "queued")
        trial.submit([trial.marker()])
    finally:
        trial.redis.start()
    trial.send_again()
    _resumes(trial)


def redis_flushed(trial):
    gate, _ = trial.hold()
    trial.redis.client.flushall()
    gate.open()
    trial.send_again()
    _resumes(trial)


def redis_frozen(trial):
    """Until a worker's wait for it has timed out."""
    gate, _ = trial.hold()
    with frozen(trial.redis.process.pid):
        gate.open()
        trial.until(lambda: "cannot use the broker" in trial.logged())
    trial.send_again()
    _resumes(trial)


def database_down_past_the_lease(trial):
    """A worker keeps its finished batch, and intake its message."""
    gate, child = trial.hold("cpu")
    identifier = gate.document["id"]
    with frozen(*(pid for stage in trial.stages for pid in trial.processes(stage) if pid != child)):
        trial.end_lease(identifier, "now()")  # In place of waiting for it.
        trial.postgres.stop()
    try:
        gate.open()
        trial.send([trial.marker()], "keyx.ingest")
        trial.until(lambda: trial.logged().count("waiting for it") >= len(trial.workers))
    finally:
        trial.postgres.start()
    _resumes(trial)
    trial.until(lambda: trial.is_done(identifier))
    assert "took back" not in trial.logged()


def database_crashed_in_commit(trial):
    """Commits are made to wait for a standby that does not exist. So they hold, though nobody hears that they did."""
    gate, _ = trial.hold()
    with closing(psycopg2.connect(trial.postgres.url())) as admin:
        admin.autocommit = True
        admin.cursor().execute("ALTER SYSTEM SET synchronous_standby_names = 'absent'")
        admin.cursor().execute("SELECT pg_reload_conf()")
        try:
            trial.until(lambda: trial.sessions("wait_event = 'SyncRep'"))
            gate.open()
            trial.send([trial.marker()], "keyx.ingest")
            trial.until(lambda: len(trial.sessions("wait_event IN ('SyncRep', 'transactionid')")) >= 4)
        finally:
            admin.cursor().execute("ALTER SYSTEM RESET synchronous_standby_names")
            trial.postgres.stop()
            trial.postgres.start()
    _resumes(trial)
