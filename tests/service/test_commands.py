"""The commands, as processes."""

import json
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from .harness import Site, document, documents
from .servers import PASSWORD, free_port


def one_line(run):
    assert run.returncode == 1
    assert PASSWORD not in run.stdout + run.stderr
    [line] = run.stderr.splitlines()
    return line


def test_from_a_file_to_an_export_and_deletion(embedded):
    path = embedded.file([*documents(3), {"id": "bad"}])
    ingest = embedded.run("ingest", path, "--wait")
    assert ingest.returncode == 1
    assert f"{path}:4: " in ingest.stderr and "3 new, 1 refused" in ingest.stderr
    assert embedded.run("export").stdout == embedded.run("extract", path, "--top", 15, "--format", "jsonl").stdout
    assert "tidal energy" in embedded.run("show", "d1").stdout.lower()
    assert "no document has the id 'nobody'" in one_line(embedded.run("show", "nobody"))
    assert embedded.run("reprocess").returncode == 2
    assert embedded.run("reprocess", "d0").returncode == 0
    assert embedded.run("delete", "d1", "nobody").returncode == 1
    status = json.loads(embedded.run("status", "--json").stdout)
    assert status["states"] == {"queued": 1, "scored": 0, "done": 1, "skipped": 0, "failed": 0}
    assert "1 live and 0 bulk waiting" in embedded.run("status").stdout


def test_a_file_can_be_named_by_its_relative_path(embedded, monkeypatch):
    monkeypatch.chdir(embedded.folder)
    (embedded.folder / "tides.txt").write_text("Tidal energy is predictable.")
    assert [embedded.run(command, "tides.txt").returncode for command in ("ingest", "show", "delete")] == [0, 0, 0]
    assert embedded.states() == {}


@pytest.mark.parametrize("command", [["status"], ["show", "a"], ["export"]])
def test_reading_imports_no_model_code(cluster, command):
    cluster.client.submit([document("a")])
    run = cluster.run(*command, PYTHONPROFILEIMPORTTIME=1)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 0 and "sqlalchemy" in imported
    assert not imported & {"numpy", "spacy", "onnxruntime", "celery", "alembic"}


@pytest.mark.parametrize("command", [["status"], ["worker"]])
def test_a_database_that_cannot_be_used_gives_one_line(embedded, postgres, command):
    def line(url):
        return one_line(embedded.run(*command, KEYX_DATABASE_URL=url))

    assert "`keyx db upgrade`" in line(postgres.new_database().replace("postgresql://", "postgres://"))
    assert "Connection refused" in line(f"postgresql://keyx:{PASSWORD}@127.0.0.1:{free_port()}/keyx")
    assert "password authentication failed" in line(postgres.url().replace(PASSWORD, PASSWORD + "x"))
    assert "not a database" in line(f"sqlite:///{embedded.file(documents(9))}")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("KEYX_DATABASE_URL", f"mysql://keyx:{PASSWORD}@127.0.0.1/keyx"),
        ("KEYX_DATABASE_URL", f"postgresql://keyx:a@{PASSWORD}@127.0.0.1/keyx"),
        ("KEYX_DATABASE_URL", "sqlite:///:memory:"),
        ("KEYX_BROKER_URL", f"redis://:1/{PASSWORD}@127.0.0.1"),
        ("KEYX_MODE", "quick"),
    ],
)
def test_a_bad_setting_is_named_and_not_quoted(embedded, name, value):
    assert name in one_line(embedded.run("status", **{name: value}))


def test_with_the_broker_down_documents_are_stored_all_the_same(tmp_path):
    with closing(Site(tmp_path, broker_url=f"redis://:{PASSWORD}@127.0.0.1:{free_port()}/0")) as site:
        assert "cannot use the broker" in one_line(site.run("ingest", site.file(documents(1_200)), "--wait"))
        assert site.states() == {"queued": 1_200}
        assert "cannot use the broker" in one_line(site.run("worker"))


def test_a_frozen_broker_does_not_hang_a_submission(cluster, redis):
    cluster.client.submit([document("a")])
    redis.process.send_signal(signal.SIGSTOP)
    assert cluster.client.submit(documents(1_200)).effects == {"new": 1_200}
    assert cluster.client.broker_failed


def test_worker_refuses_roles_that_it_cannot_run(embedded):
    assert "the roles are intake, cpu, gpu" in one_line(embedded.run("worker", "gardener"))
    assert "KEYX_BROKER_URL" in one_line(embedded.run("worker", "intake"))
    assert "no keyx model" in one_line(embedded.run("worker", KEYX_MODEL=embedded.folder))


def test_importing_the_app_leaves_a_hosts_celery_alone():
    script = """
import celery
host = celery.Celery("host")
from keyx.workers.app import app
import keyx.workers
assert keyx.workers.app is app and celery.current_app.main == "host"
assert not [name for name in host.tasks if name.startswith("keyx")]
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
