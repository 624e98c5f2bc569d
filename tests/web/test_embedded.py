"""`keyx serve` with no settings at all: SQLite, no token, and its own workers."""

import http.client
import json
import re
import subprocess
import sys
from contextlib import closing

import pytest

from tests.service.harness import Site, children, document, is_running
from tests.service.servers import ROOT, find_program, until
from tests.web.serving import Api, problem


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with closing(Site(tmp_path_factory.mktemp("embedded"))) as site:
        with closing(Api(site, token="", KEYX_LOG_FORMAT="json")) as api:
            yield api
        print(site.log.read_text())


def test_with_no_token_only_this_machine_may_ask(api):
    for host in ("rebound.example", f"rebound.example:{api.port}", "127.0.0.1.example", "localhost.example", "[", ""):
        problem(api.get("/v1/status", headers={"Host": host}), 403)
    for host in ("localhost", f"LOCALHOST:{api.port}", f"[::1]:{api.port}"):
        assert api.get("/v1/status", headers={"Host": host}).is_success
    problem(api.get("/v1/status", headers={"X-Forwarded-For": "192.0.2.1"}), 403)
    problem(api.post("/v1/retrain", headers={"Origin": "https://other.example"}), 403)


def test_a_port_in_use_is_named(api):
    refused = api.site.run("serve", "--port", api.port)
    assert refused.returncode == 1 and f"port {api.port}" in refused.stderr and "Traceback" not in refused.stderr


def test_the_manuals_examples_run_and_their_work_gets_done(api):
    manual = (ROOT / "docs" / "http.md").read_text().replace("http://127.0.0.1:8000", api.url)
    examples = re.findall(r"^```(sh|python)\n(.*?)^```", manual, re.DOTALL | re.MULTILINE)
    curl = f'curl() {{ "{find_program("curl")}" --noproxy "*" --fail-with-body "$@"; }}'
    for language, code in examples[1:]:  # The first one starts the server.
        if language == "python":
            until(lambda: api.get("/v1/documents/123456789/42").json()["state"] == "done")
        command = ["sh", "-ec", f"{curl}\n{code}"] if language == "sh" else [sys.executable, "-c", code]
        run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=60)
        assert run.returncode == 0, code + run.stdout + run.stderr
        assert language == "sh" or "123456789/42" in run.stdout
    assert len(examples) > 5
    assert until(lambda: (result := api.get("/v1/documents/123456789/43").json())["state"] == "done" and result)[
        "model"
    ]
    [run] = until(lambda: [run for run in api.get("/v1/status").json()["latest_runs"] if run["finished_at"]])
    assert run["state"] == "done" and run["outcomes"]


def stop_during_a_request(api):
    body = json.dumps([document("last")]).encode()
    with closing(http.client.HTTPConnection("127.0.0.1", api.port, timeout=30)) as connection:
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        connection.request("POST", "/v1/documents", body[:10], headers)
        assert api.is_up()  # By this answer, the server has the first request too.
        api.process.terminate()
        until(lambda: not api.is_up())
        with pytest.raises(subprocess.TimeoutExpired):
            api.process.wait(0.5)
        connection.send(body[10:])
        assert connection.getresponse().status == 202
    assert api.process.wait(10) == 0 and api.site.client.get("last")


def test_sigterm_finishes_the_request_in_hand_and_leaves_no_worker(api):
    workers = children(api.process.pid)
    stop_during_a_request(api)
    assert workers and not any(map(is_running, workers))
    assert {json.loads(line)["level"] for line in api.site.log.read_text().splitlines()} == {"info"}


def test_sigterm_finishes_the_request_in_hand_with_no_workers(tmp_path):
    with closing(Site(tmp_path)) as site, closing(Api(site, "--no-workers", token="", KEYX_MODE="fast")) as api:
        stop_during_a_request(api)
