import gzip
import logging
import threading
import time
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from keyx.cli import app
from keyx.errors import InvalidOption, Unavailable
from keyx.pipeline.harvest import harvest_all, run_harvests
from keyx.pipeline.intake import Intake
from keyx.pipeline.repositories import plan_harvest
from keyx.sources import endpoints
from keyx.store import harvests

from .replay import Replay, error, record, response
from .servers import until


@pytest.fixture
def server():
    with closing(Replay()) as replay:
        yield replay


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(endpoints, "time", SimpleNamespace(sleep=waits.append, monotonic=time.monotonic))
    return waits


def intake(site):
    return Intake(site.database, site.settings, lambda _: None)


def harvest(site, url, *arguments, **options):
    lines = []
    outcome = run_harvests(intake(site), [plan_harvest(site.database, url, *arguments, **options)], lines.append)
    return dict(outcome.effects), lines[-1] if outcome.failed else None


def cut(body):
    return 200, {}, body[: body.index(b"<resumptionToken")]


def test_a_harvest_and_then_only_what_changed(site, server):
    assert harvest(site, server.url, "col_1") == ({"new": 6}, None)
    assert server.requests[0] == {"verb": "ListRecords", "metadataPrefix": "oai_dc", "set": "col_1"}
    assert site.client.status().queues["keyx.cpu"].bulk == 6
    server.day = "2024-06-20"
    server.records[0] = record(0, "2024-06-11", title="Wave energy")
    server.records[1] = record(1, "2024-06-11", deleted=True)
    server.records[2] = record(2, "2024-06-11")  # As after keyphrases were written back
    server.records[3] = record(3, "2024-06-11", subject="waves")
    assert harvest(site, server.url, "col_1") == ({"changed": 1, "deleted": 1, "unchanged": 1, "relabelled": 1}, None)
    assert server.requests[4]["from"] == "2024-06-09T10:00:00Z"
    assert site.client.get("oai:r:123/1") is None
    server.granularity = "YYYY-MM-DD"
    harvest_all(intake(site), print)
    assert server.requests[-1] == {
        "verb": "ListRecords",
        "metadataPrefix": "oai_dc",
        "set": "col_1",
        "from": "2024-06-19",
    }


def test_the_start_only_moves_back_and_a_new_format_starts_again(embedded, server):
    def first_request(*arguments, **options):
        server.requests.clear()
        harvest(embedded, server.url, *arguments, **options)
        return next(request for request in server.requests if "metadataPrefix" in request)

    assert first_request(since=datetime(2024, 1, 1, tzinfo=UTC))["from"] == "2024-01-01T00:00:00Z"
    assert first_request(since=datetime(2025, 1, 1, tzinfo=UTC))["from"] == "2024-06-09T10:00:00Z"
    assert first_request(since=datetime(2023, 1, 1, tzinfo=UTC))["from"] == "2023-01-01T00:00:00Z"
    assert "from" not in first_request(full=True)
    assert first_request(None, "dim") == {"verb": "ListRecords", "metadataPrefix": "dim"}
    assert first_request()["metadataPrefix"] == "dim"
    assert len(harvests.read_all(embedded.database)) == 1


def test_passing_faults_are_ridden_out(embedded, server, waits):
    server.faults = {
        0: [(503, {"Retry-After": "7"}, b""), (302, {"Location": "/moved?verb=ListRecords"}, b"")],
        1: [cut, (502, {}, b"Bad gateway"), lambda body: (200, {}, body.replace(b"Tidal ", b"Tidal\x0c"))],
        2: [
            (429, {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, b""),
            lambda body: (200, {"Content-Encoding": "gzip"}, gzip.compress(body)),
        ],
    }
    assert harvest(embedded, server.url) == ({"new": 6}, None)
    assert waits == [7, 1, 2, 0]


@pytest.mark.parametrize("expiry", [error("badResumptionToken"), error("badResumptionToken", 422), (422, {}, b"{}")])
def test_an_expired_token_starts_the_list_again(embedded, server, expiry):
    server.faults = {2: [expiry]}
    assert harvest(embedded, server.url) == ({"new": 6, "unchanged": 4}, None)
    assert server.pages() == [0, 1, 2, 0, 1, 2]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (cut, "cut short"),
        ((503, {}, b""), "busy"),
        ((503, {"Retry-After": "86400"}, b""), "a wait of 86,400 seconds"),
        ((403, {}, b""), "HTTP 403"),
        ((200, {"Content-Type": "text/html"}, b"<html><br>Log in</html>"), "not OAI-PMH"),
        ((200, {}, b"<html/>"), "not OAI-PMH"),
        ((302, {"Location": "?verb=ListRecords&resumptionToken=1"}, b""), "redirects more"),
        ((200, {}, b" " * 20_000), "larger than the limit"),
        ((200, {}, gzip.compress(b" " * 20_000)), "larger than the limit"),
        (lambda body: (200, {}, body.replace(b">2 +/", b">1 +/")), "loop"),
        (error("badResumptionToken"), "expired 4 times"),
        (error("badArgument"), "badArgument (Sorry)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_lasting_fault_is_named_and_never_ends_the_list(embedded, server, monkeypatch, fault, cause):
    monkeypatch.setattr(endpoints, "MAX_PAGE_BYTES", 10_000)
    server.faults = {1: [fault] * 50}
    assert cause in harvest(embedded, server.url)[1]
    [known] = harvests.read_all(embedded.database)
    assert (known.since, cause in known.failure) == (None, True)
    assert len(server.pages()) < 20
    server.faults = {}
    assert harvest(embedded, server.url)[1] is None
    assert embedded.states() == {"queued": 6}
    assert harvests.read_all(embedded.database)[0].failure is None


def test_endless_new_tokens_are_a_loop_too(embedded, server, monkeypatch):
    monkeypatch.setattr("keyx.pipeline.harvest.MAX_IDLE_PAGES", 5)
    pages = (f"<ListRecords><resumptionToken>0 +/&amp;{n}</resumptionToken></ListRecords>" for n in range(50))
    server.faults = {0: [(200, {}, response(page)) for page in pages]}
    assert "loop" in harvest(embedded, server.url)[1]
    assert len(server.pages()) == 6


def test_of_two_runs_at_once_the_one_behind_gives_way(site, server):
    def overtaken(body):
        assert harvest(site, server.url) == ({"new": 4}, None)
        return 200, {}, body

    server.faults = {1: [overtaken]}
    assert harvest(site, server.url) == ({"new": 2, "unchanged": 2}, None)
    assert server.pages() == [0, 1, 1, 2]
    [known] = harvests.read_all(site.database)
    assert (known.token, known.finished) == (None, "2024-06-10T12:00:00+00:00")


def test_one_failing_source_does_not_stop_the_others(embedded, server):
    for set_spec in "ab":
        harvest(embedded, server.url, set_spec)
    server.records[9] = record(9, "2024-06-11")
    server.faults = {0: [(404, {}, b"")]}
    with pytest.raises(Unavailable, match=r"could not harvest \S+ \(set a\);"):
        harvest_all(intake(embedded), print)
    assert embedded.client.get("oai:r:123/9")


def test_a_query_is_part_of_the_source_but_is_not_shown(embedded, server):
    server.records = {0: record(0)}
    for journal in "ab":
        harvest(embedded, f"{server.url}?journal={journal}&key=secret")
    assert server.requests[1] == {"journal": "b", "key": "secret", "verb": "ListRecords", "metadataPrefix": "oai_dc"}
    assert ["secret" in known.source for known in harvests.read_all(embedded.database)] == [False, False]


def test_workers_harvest_on_their_schedule(cluster, server):
    harvest(cluster, server.url)
    server.records[9] = record(9, "2024-06-11")
    cluster.start("worker", "harvest", "beat", KEYX_HARVEST_SCHEDULE=1, KEYX_REFIT_SCHEDULE="off")
    cluster.reaches(queued=7)


def test_a_password_goes_to_its_server_and_nowhere_else(embedded, server, caplog):
    caplog.set_level(logging.DEBUG)
    with closing(Replay()) as other:
        server.faults = {1: [(302, {"Location": f"{other.url}?verb=ListRecords&resumptionToken=1"}, b"")]}
        server.faults[2] = [(401, {}, b"")]
        _, failure = harvest(embedded, server.url.replace("//", "//me:s%40cret@") + "?verb=Identify")
    assert (set(server.credentials), other.credentials) == ({"Basic bWU6c0BjcmV0"}, [None])
    with pytest.raises(InvalidOption) as refusal:
        harvest(embedded, server.url.replace("//", "//me:1/cret@"))
    assert "HTTP 401" in failure
    assert "cret" not in failure + caplog.text + str(refusal.value) + repr(harvests.read_all(embedded.database))


def test_the_command_resumes_after_a_kill_and_remembers_until_told(embedded, server):
    def run(*arguments):
        environment = embedded.settings.as_environment() | {"KEYX_MODE": "fast"}
        return CliRunner().invoke(app, ["harvest", *arguments], env=environment)

    killed = threading.Event()
    server.faults = {2: [lambda body: killed.wait(60) and (200, {}, body)]}
    process = embedded.start("harvest", server.url)
    until(lambda: len(server.requests) == 3)
    process.kill()
    killed.set()
    assert server.pages() == [0, 1, 2]
    assert "oai_dc: part way" in run("--list").stdout
    resumed = run("--wait")
    assert (resumed.exit_code, server.pages(), embedded.states()) == (0, [2], {"done": 6})
    assert "Documents: 2 new" in resumed.stderr
    assert run(server.url, "--forget").exit_code == 0
    assert harvests.read_all(embedded.database) == []
