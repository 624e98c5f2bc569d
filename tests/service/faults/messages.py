"""Messages that come twice, late or malformed, and documents that change while a worker has them."""

import json

PEAT = {
    "language": "en",
    "title": "Peatland carbon",
    "text": "Peatland drainage releases carbon. Rewetting reverses peatland drainage.",
}


def delivered_twice(trial):
    """To two intake workers at once, and then again after a curator has rejected a phrase."""
    record = {**PEAT, "id": trial.name("peat")}
    identifier = record["id"]
    trial.promise.expect([record])
    second = trial.start("intake")
    trial.processes("intake")
    trial.drained()
    with trial.locked("documents"):
        for _ in range(2):
            trial.site.send("keyx.ingest", [record], task_id=identifier)
        trial.until(lambda: trial.inserting(identifier) == 2)
    for _ in range(2):
        trial.site.send("keyx.wake", "cpu", queue="keyx.cpu")
    trial.until(lambda: trial.is_done(identifier))
    best = trial.client.get(identifier).keyphrases[0].phrase
    trial.client.labels.reject(identifier, best)
    trial.promise.decisions[identifier].append(("reject", best))
    trial.site.send("keyx.ingest", [record], task_id=identifier)
    trial.site.send("keyx.reprocess", [identifier], queue="keyx.ingest")
    trial.dismiss(second)


def delivered_out_of_order(trial):
    """Each revision of a few documents in a message of its own, shuffled, and again after one is deleted."""
    ids = [trial.name("shuffled") for _ in range(3)]
    revisions = [trial.traffic.revision(identifier) for _ in range(4) for identifier in ids]
    trial.promise.expect(revisions)
    for record in trial.rng.sample(revisions, len(revisions)):
        trial.send([record], trial.rng.choice(["keyx.ingest", "keyx.backfill"]))
    trial.until(lambda: not trial.client.delete(ids[:1]))
    trial.promise.forget(ids[0])
    trial.send(trial.rng.sample(revisions, len(revisions)), "keyx.ingest")


def malformed(trial):
    """Each is recorded once, where `keyx status` shows it, and the rest go on."""
    site, redis, name = trial.site, trial.redis.client, trial.name("bad")
    before, good = trial.client.status().refused, trial.marker()
    for _ in range(2):
        site.send("keyx.ingest", [good, {"id": "no text"}, 5], task_id=name)
    site.send("keyx.ingest", "thesis.txt")
    site.send("keyx.ingest", {**PEAT, "id": "one"}, {**PEAT, "id": "argument too many"})
    site.send("keyx.ingest", [{**PEAT, "id": "pickled"}], serializer="pickle")
    site.send("keyx.ingets", [{**PEAT, "id": "misspelt"}], queue="keyx.ingest")
    site.send("keyx.reprocess", [good["id"], "nobody", None], queue="keyx.ingest")
    envelope = trial.envelope([], name)
    for body in ("NQ==", "e3s="):  # 5 and {{
        properties = {**envelope["properties"], "correlation_id": name + body, "delivery_tag": name + body}
        redis.lpush("keyx.ingest", json.dumps({**envelope, "body": body, "properties": properties}))
    redis.lpush("keyx.ingest", "not even JSON")
    trial.until(lambda: trial.client.status().refused >= before + 11)
    trial.drained()
    report = site.run("status").stdout
    for cause in ("list of documents", "TypeError", "pickle", "no task named 'keyx.ingets'", "'nobody'"):
        assert cause in report
    assert site.sql(f"SELECT reason FROM refusals WHERE source = 'keyx.ingest message {name}, record 2'") == [
        ("a document needs a 'title' or a 'text' (id 'no text')",)
    ]
    assert trial.client.status().refused == before + 11


def changed_and_deleted_in_flight(trial):
    changed, deleted, decided = company = [trial.marker() for _ in range(3)]
    gate, _ = trial.hold(company=company)
    trial.submit([trial.traffic.revision(changed["id"])])
    trial.client.labels.add(decided["id"], "bogs")
    trial.client.delete([deleted["id"]])
    trial.promise.decisions[decided["id"]].append(("add", "bogs"))
    trial.promise.forget(deleted["id"])
    gate.open()
