"""Who may ask, and for how much, on a server that has a token."""

import http.client
import json
import re
import subprocess
import sys
from contextlib import closing

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keyx.web.bodies import ValueCounter
from tests.service.harness import document
from tests.web.serving import TOKEN, problem

JSON = {"Content-Type": "application/json"}


def test_every_route_but_the_health_check_needs_the_token(api):
    routes = [
        (method, path) for path, methods in api.get("/openapi.json").json()["paths"].items() for method in methods
    ]
    assert len(routes) > 15
    with httpx.Client(base_url=api.url, trust_env=False) as stranger:
        for method, path in routes:
            if path != "/healthz":
                problem(stranger.request(method, path), 401)
        for wrong in ("Bearer wrong", f"Basic {TOKEN}", f"Bearer {TOKEN}x", "Bearer", "Bearer é".encode()):
            problem(stranger.get("/v1/status", headers={"Authorization": wrong}), 401)
        problem(stranger.get("/v1/status", params={"key": TOKEN}), 401)
        problem(stranger.get("/static/%2e%2e/app.py"), 404)
        assert all(stranger.get(path).is_success for path in ("/healthz", "/", "/docs", "/static/main.js"))
    assert api.get("/v1/status", headers={"Host": "keyx.example.org"}).is_success
    assert TOKEN not in api.site.log.read_text() + api.get("/v1/status").text


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_reads_and_changes_nothing(api, site, headers):
    problem(api.post("/v1/documents", json=[document("a")], headers=headers), 403)
    problem(api.post("/v1/files", files={"file": ("a.txt", "Words")}, headers=headers), 403)
    problem(api.get("/v1/status", headers=headers), 403)
    preflight = api.options("/v1/documents", headers={**headers, "Access-Control-Request-Method": "POST"})
    assert "access-control-allow-origin" not in preflight.headers and site.states() == {}
    page = api.get("/", headers=headers)  # A link from the repository to its review page must work.
    assert page.is_success and "frame-ancestors 'none'" in page.headers["content-security-policy"]


def test_the_pages_own_requests_pass(api):
    assert api.get("/v1/status", headers={"Origin": api.url}).is_success
    assert api.get(
        "/v1/status", headers={"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}
    ).is_success


def test_a_malformed_request_gets_a_problem_that_says_why(api):
    def refusal(status, content, headers=JSON):
        problem(response := api.post("/v1/documents", content=content, headers=headers), status)
        return response.json()["detail"]

    assert "line 2 column 1" in refusal(400, '[{"id": "a"},\n}')
    assert "UTF-8" in refusal(400, '[{"id": "a", "text": "río"}]'.encode("latin-1"))
    refusal(400, "[" * 100_000)
    assert "application/json" in refusal(415, "[]", {"Content-Type": "text/plain"}) + refusal(415, "[]", {})
    assert "Content-Encoding" in refusal(415, "[]", {**JSON, "Content-Encoding": "gzip"})
    assert api.post("/v1/documents", content='\ufeff[{"id": 1, "text": "río"}]', headers=JSON).status_code == 202
    problem(api.get("/v1/nothing"), 404)
    problem(api.put("/v1/extract"), 405)


def test_a_body_is_bounded_whether_or_not_it_states_its_length(api):
    problem(api.post("/v1/labels", content=(b" " * 100_000 for _ in range(41)), headers=JSON), 413)
    for path, media_type in (("/v1/documents", "application/json"), ("/v1/files", "multipart/form-data; boundary=x")):
        with closing(http.client.HTTPConnection("127.0.0.1", api.port, timeout=30)) as connection:
            headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": media_type, "Content-Length": "1000000001"}
            connection.request("POST", path, headers=headers)  # The refusal comes before any of the body.
            assert connection.getresponse().status == 413


def test_a_body_of_tiny_values_is_refused_before_it_is_parsed(api):
    response = api.post("/v1/documents", content=b"[" + b"{}," * 1_000_000, headers=JSON)
    assert problem(response, 413) == [] and "2,000,000 values" in response.json()["detail"]
    assert api.post("/v1/documents", json=[{"id": "a", "text": '"[{,' * 1_000_000}]).status_code == 202


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.text('\\",[{é\n', max_size=6), min_size=1), st.integers(1, 9))
def test_values_are_counted_wherever_a_body_is_cut(texts, size):
    body, counter = json.dumps([{text: text} for text in texts]).encode(), ValueCounter()
    assert [counter.add(body[start : start + size]) for start in range(0, len(body), size)][-1] == 2 * len(texts)


def test_an_open_address_needs_a_token(site):
    refused = site.run("serve", "--host", "0.0.0.0", "--port", 0, KEYX_API_TOKEN=" \n")
    assert refused.returncode == 1 and "KEYX_API_TOKEN" in refused.stderr and "Traceback" not in refused.stderr


def test_schemathesis_finds_no_server_error(api, stored, tmp_path):
    stored(document("123456789/42"))
    checks = "not_a_server_error,content_type_conformance,response_schema_conformance"
    options = ["--seed=1", "--max-examples=8", "--phases=examples,fuzzing", "--generation-database=none"]
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"]
    command += [f"{api.url}/openapi.json", f"--header=Authorization: Bearer {TOKEN}", f"--checks={checks}", *options]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    api.site.sql("DELETE FROM runs")
    assert run.returncode == 0 and int(re.search(r"(\d+) generated", run.stdout)[1]) > 100, run.stdout + run.stderr
