"""The routes, over HTTP."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import quote

import pytest
from prometheus_client.parser import text_string_to_metric_families

from keyx.bundles import STARTERS, Bundle, model_names
from keyx.store import leases
from tests.service.harness import children, document, documents
from tests.service.servers import PASSWORD, until
from tests.web.serving import problem

JSON = {"Content-Type": "application/json"}
RAW_IDS = ["123456789/42", "oai:example.org:7/a.b", "/data/a.pdf", "https://example.org/a%20b//c/", "100%", "año+1"]
ENCODED_IDS = ["a b", "a%20b", "a?b#c", "a/../b", "line", "line\n", "%2F", "é" * 1000]


def phrases(result):
    return [keyphrase["phrase"] for keyphrase in result["keyphrases"]]


def metrics(api):
    families = text_string_to_metric_families(api.get("/metrics").text)
    return {(s.name, *(s.labels[n] for n in sorted(s.labels))): s.value for f in families for s in f.samples}


def test_a_document_is_stored_read_reprocessed_and_deleted(api, site):
    receipt = api.post("/v1/documents", json=[document("a"), document(7)])
    assert (receipt.status_code, receipt.json()["effects"]) == (202, {"new": 2})
    assert site.client.get(7).state == api.get("/v1/documents/7").json()["state"] == "queued"
    site.client.wait()
    result = api.get("/v1/documents/a").json()
    assert result == site.client.get("a").as_dict() and result["state"] == "done"
    assert phrases(api.get("/v1/documents/a?top=2").json()) == phrases(result)[:2]
    assert api.post("/v1/reprocess", json={"ids": ["a", "b"]}).json() == {"queued": 1, "unknown": ["b"]}
    assert site.states() == {"queued": 1, "done": 1}
    assert api.post("/v1/reprocess", json={"selection": "all", "state": "done"}).json()["queued"] == 1
    assert [api.delete("/v1/documents/a").status_code for _ in range(2)] == [204, 204]
    problem(api.get("/v1/documents/a"), 404)
    problem(api.delete("/v1/documents/never"), 404)


def test_any_id_names_its_own_document(api):
    ids = [*RAW_IDS, *ENCODED_IDS, ".."]
    assert api.post("/v1/documents", json=[document(identifier) for identifier in ids]).json()["accepted"] == len(ids)
    assert [api.get(f"/v1/documents/{identifier}").json()["id"] for identifier in RAW_IDS] == RAW_IDS
    for path in ("/v1/documents", "/v1/review"):
        assert [api.get(path, params={"id": identifier}).json()["id"] for identifier in ids] == ids
    problem(api.delete("/v1/documents/https://example.org/a%20b//c/"), 404)  # A deletion never guesses.
    for identifier in ids[:-1]:
        path = f"/v1/documents/{quote(identifier, safe='')}"
        assert (api.get(path).json()["id"], api.delete(path).status_code) == (identifier, 204)
    assert [result.id for result in api.site.client.results()] == [".."]
    assert api.delete("/v1/documents", params={"id": ".."}).status_code == 204


def test_a_bad_record_is_named_and_the_others_are_stored(api, site):
    bad = [
        {"title": "No id"},
        {"id": "b", "text": 3},
        "text",
        {"id": "\ud800", "text": ""},
        document(5, modified="May"),
    ]
    response = api.post("/v1/documents", content=json.dumps([document("a"), *bad, document("z")]), headers=JSON)
    receipt = response.json()
    assert (response.status_code, receipt["accepted"], receipt["refused"]) == (207, 2, 5)
    blamed = [(cause["index"], cause["id"], cause["field"]) for cause in receipt["errors"]]
    assert blamed == [(1, None, "id"), (2, "b", "text"), (3, None, None), (4, None, "id"), (5, "5", "modified")]
    assert {result.id for result in site.client.results()} == {"a", "z"}


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("/v1/documents", [{"title": "No id"}], "id"),
        ("/v1/documents", document("not in a list"), "body"),
        ("/v1/documents", [{}] * 10_001, "body"),
        ("/v1/extract", ["fine", {"text": ["no"]}], "text"),
        ("/v1/extract?top=0", ["fine"], "top"),
        ("/v1/reprocess", {}, "selection"),
        ("/v1/reprocess", {"ids": ["a"], "selection": "all"}, "selection"),
        ("/v1/reprocess", {"selection": "all", "langauge": "es"}, "langauge"),
        ("/v1/reprocess", {"selection": "all", "language": "?"}, "language"),
        ("/v1/labels", {"id": "a", "decisions": [{"action": "edit", "phrase": "x"}]}, "decisions.0.replacement"),
        ("/v1/labels", {"id": "a", "decisions": [{"action": "add", "phrase": "…"}]}, "decisions.0.phrase"),
        ("/v1/labels", {"id": "a\0", "decisions": []}, "id"),
        ("/v1/blocks", {"phrases": ["x" * 201]}, "phrases"),
        ("/v1/changes?cursor=99999999999999999999999", None, "cursor"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_field(api, path, body, field):
    assert problem(api.get(path) if body is None else api.post(path, json=body), 422) == [field]


def test_files_are_read_with_what_the_form_says(api, site):
    form = {"id": "hdl/1", "title": "Mareas", "language": "es", "keyphrases": ["mareas; energía", "costa"]}
    text = "La energía de las mareas en la bahía."
    assert api.post("/v1/files", data=form, files={"file": ("a.txt", text.encode("cp1252"))}).json()["ids"] == ["hdl/1"]
    review = site.client.labels.review("hdl/1")
    assert (review.title, review.text, review.supplied) == ("Mareas", text, ["mareas", "energía", "costa"])
    api.post("/v1/files", data={"id": "scan", "abstract": text}, files={"file": ("a.txt", b"")})
    assert site.client.labels.review("scan").text == text
    lines = f"{json.dumps(document('one'))}\nbroken\n{json.dumps(document('two'))}\n"
    both = [("file", ("many.jsonl", lines)), ("file", ("/etc/passwd", "Words of the upload."))]
    response = api.post("/v1/files", files=both)
    receipt = response.json()
    assert (response.status_code, receipt["ids"][:2], receipt["refused"]) == (207, ["one", "two"], 1)
    assert receipt["errors"][0]["detail"].startswith("many.jsonl:2:")
    assert site.client.labels.review(receipt["ids"][2]).text == "Words of the upload."
    assert problem(api.post("/v1/files", data={"id": "x"}, files=both), 422) == ["file"]
    assert problem(api.post("/v1/files", data={"modified": "May"}, files=both[1:]), 422) == ["modified"]
    assert problem(api.post("/v1/files", files={"file": ("a.pdf", b"%PDF-1.4 cut short")}), 422) == ["file"]


def test_following_the_feed_mirrors_the_store(api, site, stored):
    mirror, cursor = {}, 0

    def follow(limit):
        nonlocal cursor
        while True:
            page = api.get("/v1/changes", params={"cursor": cursor, "limit": limit}).json()
            mirror.update({change["id"]: change["result"] for change in page["changes"]})
            cursor = page["cursor"]
            if not page["more"]:
                return {identifier: result for identifier, result in mirror.items() if result}

    follow(1000)
    stored(*documents(5))
    assert len(follow(2)) == 5
    api.delete("/v1/documents/d0")
    api.post("/v1/labels", json={"id": "d1", "decisions": [{"action": "add", "phrase": "moon"}]})
    assert follow(2) == {result.id: result.as_dict() for result in site.client.results()} and not mirror["d0"]


def test_extraction_equals_the_workers_and_obeys_the_block_list(api, site, stored):
    record = document("a")
    first, second = api.post("/v1/extract?top=3", json=[record, "La calidad del agua de los ríos andinos."]).json()
    assert (second["id"], second["language"], site.states()) == ("1", "es", {})
    stored(record)
    assert first == site.client.get("a", top=3).as_dict()
    kept, blocked = phrases(site.client.get("a").as_dict())[1:4], phrases(first)[0].upper()
    assert api.post("/v1/blocks", json={"phrases": [blocked]}).json() == {"added": [blocked]}
    assert phrases(api.post("/v1/extract?top=3", json=[record]).json()[0]) == kept
    until(lambda: phrases(api.get("/v1/documents/a?top=3").json()) == kept)
    api.delete("/v1/blocks", params={"phrase": blocked})
    until(lambda: api.get("/v1/documents/a?top=3").json() == first)
    assert phrases(api.post("/v1/extract?top=auto", json=[record]).json()[0])[0] == phrases(first)[0]
    unnamed = api.post("/v1/extract", json=[{**record, "id": None}, {**record, "id": ""}]).json()
    assert [result["id"] for result in unnamed] == ["0", "1"]
    problem(api.post("/v1/extract", json=["word " * 600_000] * 2), 413)


def test_extraction_follows_the_active_model(api, site, tmp_path):
    replace(Bundle.read(STARTERS / "en"), label="other").write(tmp_path / "en", "a card")
    [name] = site.client.models.add(tmp_path)
    site.client.models.activate(name)
    assert api.post("/v1/extract", json=[document("a")]).json()[0]["model"] == name
    assert {model["name"]: model["fate"] for model in api.get("/v1/models").json()}[name] == "active"
    site.client.models.rollback()
    assert api.post("/v1/extract", json=[document("a")]).json()[0]["model"] == model_names()["en"]


def test_a_long_text_holds_up_nobody_and_its_process_is_replaced(api):
    long, earlier = [document("long", text=document("a")["text"] * 400)], set(children(api.process.pid))
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(api.post, "/v1/extract", json=long)
        [pid] = until(lambda: [pid for pid in set(children(api.process.pid)) - earlier if is_extracting(pid)])
        os.kill(pid, signal.SIGSTOP)
        assert api.get("/healthz").is_success and phrases(api.post("/v1/extract", json=[document("a")]).json()[0])
        assert not waiting.done()
        os.kill(pid, signal.SIGKILL)
        problem(waiting.result(), 503)
    assert phrases(api.post("/v1/extract", json=long).json()[0])


def is_extracting(pid):
    return (
        "spawn_main"
        in subprocess.run(["ps", "-ww", "-o", "args=", "-p", str(pid)], capture_output=True, text=True).stdout
    )


def test_two_desks_get_different_documents(api, stored):
    stored(*documents(3))

    def following(desk, *skip):
        return api.post("/v1/review/next", json={"desk": desk, "skip": skip}).json()["id"]

    best = [found.id for found in api.site.client.labels.worth_reviewing()]
    assert [following("x"), following("y"), following("x"), following("x", best[0])] == [*best[:2], best[0], best[2]]
    assert following("y", best[0], best[1]) is None
    api.get("/v1/review", params={"id": best[0], "desk": "y"})
    assert following("x") == best[1]
    api.post("/v1/labels", json={"id": best[1], "decisions": [{"action": "finish"}]})
    assert (following("x"), api.get("/v1/review/progress").json()) == (best[2], {"finished": 1, "left": 2})


def test_metrics_come_from_the_ledger_with_few_labels(api, site, stored):
    before = metrics(api)
    stored(*documents(6))
    site.client.submit([document("doomed")])
    for _ in range(leases.MAX_ATTEMPTS):
        leases.claim(site.database, lease := leases.Lease("cpu", 60), 1, 1000)
        leases.abandon(site.database, lease, "KeyError: a word of the document")
    api.post("/v1/documents?bulk=true", json=documents(2, "later"))
    api.get("/v1/documents/doomed")
    api.request("BREW", "/doomed")
    found = metrics(api)
    assert (found["keyx_documents", "done"], found["keyx_failed_documents", "error"]) == (6, 1)
    assert (found["keyx_queue_depth", "bulk", "keyx.cpu"], found["keyx_queue_depth", "live", "keyx.cpu"]) == (2, 0)
    assert found["keyx_queue_unconsumed", "keyx.cpu"] == found["keyx_active_model", "en", model_names()["en"]] == 1
    rate = "keyx_documents_per_second", "live", "keyx.gpu"
    assert found[rate] - before[rate] == pytest.approx(6 / 300)
    median, high = (found["keyx_latency_seconds", "live", quantile, "keyx.gpu"] for quantile in ("0.5", "0.99"))
    assert 0 < median <= high and ("keyx_queue_oldest_age_seconds", "keyx.cpu") in found
    requests = "keyx_http_requests_total", "GET", "/v1/documents/{id}", "200"
    assert found[requests] == before.get(requests, 0) + 1
    assert not any(word in str(found) for word in ("doomed", "BREW", "KeyError"))


def test_an_outage_is_a_503_that_passes(api, postgres):
    postgres.stop()
    try:
        answers = [api.get(path) for path in ("/healthz", "/metrics", "/v1/documents/a")]
        answers += [api.post(path, json=[document("a")]) for path in ("/v1/documents", "/v1/extract")]
    finally:
        postgres.start()
    for answer in answers:
        problem(answer, 503)
        assert answer.headers["retry-after"] and PASSWORD not in answer.text
    assert str(postgres.port) not in answers[0].text and PASSWORD not in api.site.log.read_text()
    assert api.get("/healthz").is_success and api.post("/v1/documents", json=[document("a")]).status_code == 202


def test_an_unforeseen_fault_is_a_problem_too(api, site):
    site.sql("ALTER TABLE blocks ADD CONSTRAINT unforeseen CHECK (phrase <> 'cursed')")
    response = api.post("/v1/blocks", json={"phrases": ["cursed"]})
    site.sql("ALTER TABLE blocks DROP CONSTRAINT unforeseen")
    problem(response, 500)
    assert "unforeseen" not in response.text and "IntegrityError" in site.log.read_text()
