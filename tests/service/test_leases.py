"""The ledger's rules, on both databases."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from keyx import bundles
from keyx.errors import InvalidModel
from keyx.extractor import Extractor
from keyx.pipeline.runner import Runner
from keyx.pipeline.stages import FIRST, STAGES, Stage
from keyx.results import Keyphrase, Result
from keyx.store import leases
from keyx.store.leases import Lease

from .harness import document, documents

EXPIRED = -1


def claim(site, seconds=60, limit=10, chars=10**6, holder=None):
    lease = Lease("cpu", seconds, holder)
    return lease, leases.claim(site.database, lease, limit, chars)[0]


def ids(batch):
    return sorted(item.id for item in batch.values())


def commit(site, lease, batch, phrase):
    found = {n: Result(d.id, "done", keyphrases=[Keyphrase(phrase, 0.5, "text", 0, 1)]) for n, d in batch.items()}
    return leases.commit(site.database, lease, found, None)


def sweep(site):
    return leases.sweep(site.database, lambda holder: holder == "dead")


def test_live_work_goes_first_and_batches_are_bounded(site):
    site.client.submit(documents(8, "bulk"), bulk=True)
    site.client.submit([document("live"), document("bulk7", 7)])
    assert ids(claim(site)[1]) == ["bulk7", "live"]
    assert ids(claim(site, limit=3)[1]) == ["bulk0", "bulk1", "bulk2"]
    assert ids(claim(site, chars=1)[1]) == ["bulk3"]


def test_workers_claiming_at_once_share_no_document(site):
    site.client.submit(documents(400))

    def drain(_):
        claimed = []
        while batch := claim(site, limit=7)[1]:
            claimed += ids(batch)
        return claimed

    with ThreadPoolExecutor(4) as pool:
        claimed = [id_ for share in pool.map(drain, range(4)) for id_ in share]
    assert sorted(claimed) == sorted(record["id"] for record in documents(400))


def test_a_worker_that_outlives_its_lease_commits_nothing(site):
    site.client.submit([document("a")])
    late = claim(site, EXPIRED)
    with ThreadPoolExecutor(2) as pool:
        assert sum(pool.map(sweep, [site, site])) == 1
    successor = claim(site)
    assert sweep(site) == 0
    assert [commit(site, *late, "late"), commit(site, *successor, "right"), commit(site, *successor, "again")] == [
        0,
        1,
        0,
    ]
    assert site.sql("SELECT phrase FROM current_keyphrases") == [("right",)]


def test_a_document_changed_or_deleted_in_flight_gets_no_old_result(site):
    site.client.submit(documents(3))
    held = claim(site)
    site.client.submit([document("d0", 4)])
    site.client.delete(["d1"])
    assert commit(site, *held, "old") == 1
    assert site.sql("SELECT document_id FROM current_keyphrases") == [("d2",)]
    assert [item.title for item in claim(site)[1].values()] == [document("d0", 4)["title"]]


def test_a_lost_batch_is_retried_one_by_one_and_then_fails(site):
    site.client.submit(documents(2))
    assert ids(claim(site, holder="dead")[1]) == ["d0", "d1"]
    for _ in range(leases.MAX_ATTEMPTS - 1):
        assert sweep(site)
        assert ids(claim(site, EXPIRED)[1]) == ["d0"]
    sweep(site)
    assert site.client.get("d0") == Result("d0", "failed", "its worker died or stopped answering (3 attempts)")
    assert ids(claim(site)[1]) == ["d1"]


@pytest.mark.parametrize("fault", [KeyboardInterrupt, SystemExit, InvalidModel])
def test_no_document_is_charged_for_a_shutdown_or_a_damaged_model(site, monkeypatch, fault):
    def extract(*_, **__):
        raise fault

    monkeypatch.setattr(Extractor, "extract", extract)
    site.client.submit(documents(2))
    with pytest.raises(fault):
        site.client.wait()
    assert site.sql("SELECT attempts, token FROM jobs") == [(0, None), (0, None)]


@pytest.mark.parametrize(("mode", "onward"), [("full", "scored"), ("fast", "done")])
def test_a_second_stage_takes_the_languages_that_have_a_tagger(site, monkeypatch, mode, onward):
    first, second = replace(FIRST, then="second"), Stage("second", "full")
    monkeypatch.setitem(STAGES, "second", second)
    monkeypatch.setattr(bundles, "tagger_languages", lambda folder: {"en"})
    site.client.submit([document("en"), {"id": "es", "text": "La calidad del agua de los ríos es muy mala."}])
    runner = Runner(site.database, site.settings.model_copy(update={"mode": mode}), dedicated=False)
    assert runner.run(first) == ([second] if mode == "full" else [])
    assert [result.state for result in site.client.results() if result.keyphrases] == [onward, "done"]
    assert site.client.status().queues["keyx.second"].live == (mode == "full")
    runner.run(second)
    assert (site.states(), site.sql("SELECT * FROM jobs")) == ({"done": 2}, [])
