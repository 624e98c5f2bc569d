"""What an operator reads, from real workers and from the formatter alone."""

import json
import logging
import signal
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keyx import logs
from keyx.errors import Unavailable

from .harness import document
from .servers import PASSWORD, until

PRIVATE = "Embargoed"
FORGED = "a\n2030-01-01T00:00:00.000Z ERROR keyx[1]: forged\r\x1b[2J\u2028\x85"


def line(format, message, *arguments, name="keyx.test", error=None):
    failure = error and (type(error), error, error.__traceback__)
    return logs.Formatter(format).format(logging.LogRecord(name, logging.ERROR, "", 1, message, arguments, failure))


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)


def test_every_process_of_a_worker_writes_json_that_follows_a_document_and_holds_no_text_or_password(cluster, redis):
    environment = {"KEYX_LOG_FORMAT": "json", "KEYX_LOG_LEVEL": "DEBUG", "KEYX_MODE": "fast", "KEYX_REFIT_SCHEDULE": 1}
    worker = cluster.start("worker", "intake", "cpu", "beat", "--concurrency", 1, faults=True, **environment)
    cluster.send("keyx.ingest", [document(FORGED, text=f"{PRIVATE} tidal energy.")])
    cluster.reaches(done=1)
    cluster.send("keyx.ingest", [document("raises", title="RAISE"), {"id": "refused", "text": [PRIVATE]}])
    cluster.send("keyx.ingest", [document("unread", text=PRIVATE)], "one argument too many")
    cluster.reaches(done=1, failed=1)
    cluster.send("keyx.ingest", [document("crashes", title="CRASH", text=PRIVATE)])
    until(lambda: "WorkerLostError" in cluster.log.read_text() or "SIGKILL" in cluster.log.read_text())
    redis.stop()
    until(lambda: "Cannot connect to redis" in cluster.log.read_text())
    redis.start()
    until(lambda: "queued a train run" in cluster.log.read_text())
    worker.send_signal(signal.SIGTERM)
    assert worker.wait(15) == 0

    written = cluster.log.read_text()
    assert PRIVATE not in written and PASSWORD not in written
    records = [json.loads(line) for line in written.splitlines()]
    assert {"celery.app.trace", "multiprocessing", "keyx.workers.roles"} <= {record["logger"] for record in records}
    assert any(record["message"] == "queued a train run" for record in records)
    about = {name: [record for record in records if record.get("document") == name] for name in (FORGED, "raises")}
    steps = {record["message"].rpartition("': ")[2].split()[0] for record in about[FORGED]}
    assert steps == {"accepted", "claimed", "extracted"}
    assert sum("ValueError" in record.get("traceback", "") for record in about["raises"]) == 3
    assert [record["level"] for record in about["raises"]][-1] == "error"
    assert [record["level"] for record in records if record.get("document") == "refused"] == ["warning"]


def test_the_error_that_ends_a_worker_is_json_too(embedded):
    run = embedded.run("worker", "intake", KEYX_LOG_FORMAT="json")
    assert run.returncode == 1
    assert "needs KEYX_BROKER_URL" in json.loads(run.stderr)["message"]


def test_warnings_and_uncaught_exceptions_are_records_and_finer_lines_are_off():
    run = python(
        "import logging, threading, warnings, keyx.logs\n"
        "keyx.logs.configure('json')\n"
        "logging.getLogger('keyx.a').debug('no'), logging.getLogger('celery').info('no'), warnings.warn('old')\n"
        f"thread = threading.Thread(target=int, args=['{PRIVATE}']); thread.start(); thread.join()\n"
        f"dict()['{PRIVATE}']"
    )
    warning, in_thread, in_main = map(json.loads, run.stderr.splitlines())
    assert "UserWarning: old" in warning["message"]
    assert in_thread["traceback"].startswith("ValueError\n") and in_main["traceback"].startswith("KeyError\n")
    assert PRIVATE not in run.stderr and run.returncode == 1


def test_importing_keyx_changes_no_logging():
    run = python(
        "import logging, sys, warnings, celery.signals, keyx, keyx.cli, keyx.logs, keyx.workers\n"
        "assert not logging.root.handlers and not logging.getLogger('keyx').level\n"
        "assert sys.excepthook is sys.__excepthook__ and warnings.showwarning.__module__ == 'warnings'\n"
        "assert not celery.signals.setup_logging.receivers"
    )
    assert (run.returncode, run.stderr) == (0, "")


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text(st.characters(exclude_categories=()) | st.sampled_from(FORGED + "%s")))
def test_no_text_makes_a_second_line(text):
    assert line("text", "refused %s", text).isprintable() and line("text", text).isprintable()
    assert line("json", "refused %s", text).isprintable()
    first, *rest = line("text", "failed", error=OSError(text)).splitlines()
    assert first.endswith("failed") and [each[:11] for each in rest] == ["    OSError"]


@pytest.mark.parametrize("format", ["text", "json"])
@pytest.mark.parametrize(
    ("message", "arguments", "kept"),
    [
        ("Cannot connect to %s", [f"redis://:{PASSWORD}@127.0.0.1:1/0"], "redis://:***@127.0.0.1:1/0"),
        ("Cannot connect to %s", [f"redis+socket:///run/redis?password={PASSWORD}&db=1"], "password=***&db=1"),
        ("Header %s", [f"Bearer {PASSWORD}"], "Bearer ***"),
        ("Could not restore message: %r", [{"body": PRIVATE}], "<dict>"),
        ("Task %(name)s raised: %(exc)s", [{"name": "keyx.ingest", "exc": PRIVATE}], "keyx.ingest"),
        ("Raised %r", [UnicodeEncodeError("utf-8", PRIVATE, 0, 1, "no")], "UnicodeEncodeError"),
        ("Raised %s", [ConnectionRefusedError(111, "Connection refused")], "Connection refused"),
        ("%s", [Unavailable("cannot use the broker")], "cannot use the broker"),
        ("One value: %d", [PRIVATE, 2], "One value"),
    ],
)
def test_a_library_line_keeps_its_cause_and_loses_what_is_private(format, message, arguments, kept):
    written = line(format, message, *arguments, name="kombu")
    assert kept in written and PRIVATE not in written and PASSWORD not in written
