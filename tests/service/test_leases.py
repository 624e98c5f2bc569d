"""The ledger's rules, on both databases."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

import pytest
from sqlalchemy import select

from keyx.errors import InvalidModel, Unavailable
from keyx.extractor import Extractor
from keyx.pipeline import holders, presence
from keyx.pipeline.runner import Runner
from keyx.pipeline.stages import FIRST
from keyx.results import Keyphrase, Result
from keyx.store import leases
from keyx.store.database import Database
from keyx.store.leases import Lease
from keyx.store.tables import jobs

from .harness import document, documents
from .servers import until

EXPIRED = -1


def claim(site, seconds=60, limit=10, chars=10**6, holder=None):
    lease = Lease("cpu", seconds, holder)
    return lease, leases.claim(site.database, lease, limit, chars)[0]


def ids(batch):
    return sorted(item.id for item in batch.values())


def commit(site, lease, batch, phrase):
    found = {n: Result(d.id, "done", keyphrases=[Keyphrase(phrase, 0.5, "text", 0, 1)]) for n, d in batch.items()}
    return leases.commit(site.database, lease, found, "fast", {}, None)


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


def test_a_claim_whose_answer_was_lost_strands_and_charges_nothing(site, monkeypatch):
    def unanswered(*arguments):
        monkeypatch.setattr(leases, "claim", real)
        real(*arguments)
        raise Unavailable("the connection was lost")

    real = leases.claim
    monkeypatch.setattr(leases, "claim", unanswered)
    monkeypatch.setattr(presence, "announce", lambda *_: None)  # Its thread would outlive the test.
    site.client.submit(documents(2))
    Runner(site.database, site.settings, dedicated=True).run(FIRST)
    assert site.states() == {"scored": 2}


def test_a_change_to_one_document_does_not_read_the_others(cluster, monkeypatch):
    client, real, fetched = cluster.client, Database.write, []
    so_far = "SELECT idx_tup_fetch + seq_tup_read FROM pg_stat_xact_user_tables WHERE relname = 'documents'"

    @contextmanager
    def counted(database):
        with real(database) as connection:
            before = connection.exec_driver_sql(so_far).scalar()
            yield connection
            fetched.append(connection.exec_driver_sql(so_far).scalar() - before)

    client.submit(documents(500))
    cluster.sql("ANALYZE")
    monkeypatch.setattr(Database, "write", counted)
    client.submit([document("d7")])
    client.labels.add("d7", "bogs")
    client.reprocess(["d7"])
    client.delete(["d7"])
    assert 0 < max(fetched) < 50


def test_a_long_document_gets_a_longer_lease(site):
    site.client.submit([{"id": "long", "text": "x" * 3_000}])
    lease = Lease("cpu", 100, chars=1_000)
    before = site.database.now()
    assert lease.seconds_for(leases.claim(site.database, lease, 1, 1)[0]) == 300
    with site.database.read() as connection:
        assert connection.scalar(select(jobs.c.leased_until)) >= before + timedelta(seconds=300)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the lease's end decides")
def test_a_holder_is_gone_even_before_it_is_reaped():
    script = "from keyx.pipeline import holders; print(holders.this_process())"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as process:
        holder = process.stdout.read().strip()
        until(lambda: holders.is_gone(holder))
    assert holders.is_gone(holder) and not holders.is_gone(holders.this_process())
