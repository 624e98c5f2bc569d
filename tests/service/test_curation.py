"""Curators' decisions and the block list, on both databases."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from keyx.curation.decisions import parse_decision
from keyx.documents import Deletion, Document, parse_timestamp
from keyx.errors import InvalidLabel, InvalidOption, NotFound
from keyx.store import examples, passes, results
from keyx.store.changes import note_changes, number_changes

from .harness import document, documents

PEAT = {
    "id": "peat",
    "language": "en",
    "title": "Peatland carbon",
    "text": "Peatland drainage releases carbon. Rewetting reverses peatland drainage.",
}


def settle(site, *records):
    site.client.submit(records)
    assert site.client.wait() == 0


def listed(site, identifier="peat"):
    """The view's phrases, which must be the client's and have no gap in their ranks."""
    rows = [row for row in site.phrases() if row[0] == identifier]
    assert [row[1] for row in rows] == list(range(1, len(rows) + 1))
    assert [row[2:4] for row in rows] == [keyphrase[:2] for keyphrase in site.client.get(identifier).keyphrases]
    return [row[2] for row in rows]


def taught(site):
    found = examples.labelled_documents(site.database).values()
    return {e.document.id: e for labelled in found for e in examples.with_texts(site.database, labelled)}


def test_decisions_shape_the_list_and_can_be_undone(site):
    settle(site, PEAT)
    suggested, labels = listed(site), site.client.labels
    assert {"peatland drainage", "carbon", "Rewetting"} <= set(suggested)
    labels.reject("peat", "PEATLAND-DRAINAGES", curator="desk 1")
    labels.accept("peat", "carbon")
    labels.add("peat", "climate  policy")
    labels.add("peat", "releases carbon")
    labels.edit("peat", "Rewetting", "rewetting")
    rest = [phrase for phrase in suggested if phrase not in ("peatland drainage", "carbon", "Rewetting")]
    assert listed(site) == ["carbon", "climate policy", "releases carbon", "rewetting", *rest]
    absent, present = site.client.get("peat").keyphrases[1:3]
    assert (absent, PEAT["text"][present.start : present.end]) == (
        ("climate policy", 1, None, None, None),
        present.phrase,
    )
    review = labels.review("peat")
    first = review.decisions[0]
    assert (first.phrase, first.curator, first.origin) == ("PEATLAND-DRAINAGES", "desk 1", "review")
    assert site.database.now() - first.at < timedelta(minutes=1)
    statuses = {item.phrase: item.status for item in review.phrases if item.status != "suggested"}
    assert statuses == {"peatland drainage": "rejected", "carbon": "accepted"} | dict.fromkeys(
        ["rewetting", "climate policy", "releases carbon"], "added"
    )
    assert labels.undo("peat", first.number) == first and "peatland drainage" in listed(site)
    assert [labels.undo("peat").action for _ in range(4)] == ["edit", "add", "add", "accept"]
    assert listed(site) == suggested
    with pytest.raises(NotFound, match="no decision to undo"):
        labels.undo("peat")


def test_a_rejection_stands_through_redelivery_reprocessing_and_revision(site):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(site.client.submit, [[PEAT], [PEAT]]))
    site.client.labels.add("peat", "Bogs")
    assert listed(site) == ["Bogs"]
    settle(site)
    site.client.labels.reject("peat", "peatland drainage")
    curated = listed(site)
    settle(site, PEAT)
    site.client.reprocess(["peat"])
    settle(site)
    assert listed(site) == curated and len(set(curated)) == len(curated) and "peatland drainage" not in curated
    site.client.submit([{**PEAT, "text": "Peatland drainages dry the bog. Peatland drainages harm cranes."}])
    assert listed(site) == ["Bogs"]
    settle(site)
    assert {"Bogs", "cranes"} <= set(listed(site)) and not {"bog", "Peatland drainages"} & set(listed(site))


def test_bad_decisions_are_refused_whole(site):
    settle(site, PEAT)
    site.client.submit([Deletion("gone")])
    for identifier in ("nobody", "gone"):
        with pytest.raises(NotFound, match=identifier):
            site.client.labels.add(identifier, "bogs")
    for phrase, cause in (("...", "a letter or a digit"), (None, "missing"), ("x" * 1_001, "limit is 1,000")):
        with pytest.raises(InvalidLabel, match=cause):
            site.client.labels.add("peat", phrase)
    with pytest.raises(InvalidLabel, match="limit of 2,000 decisions"):
        site.client.labels.decide("peat", [parse_decision("add", f"p{n}") for n in range(2_001)])
    for _ in range(2):
        site.client.labels.add("peat", "a\0b 'c' \\ d:e")
    assert [str(decision) for decision in site.client.labels.review("peat").decisions] == ["add a b 'c' \\ d:e"]


def test_blocked_phrases_go_in_any_case_or_number(site):
    bees = {
        "id": "bees",
        "title": "Master's thesis: beekeeping in cities",
        "text": "This master's thesis studies urban beekeeping. The thesis shows that urban beekeeping depends on "
        "lime trees. The master's thesis ends with advice for councils.",
    }
    salud = {
        "id": "salud",
        "title": "Salud pública en la Universidad Nacional",
        "text": "La Universidad Nacional evaluó el sistema nacional de salud. Según la Universidad Nacional, el "
        "sistema nacional de salud necesita más atención primaria.",
    }
    settle(site, bees, salud)
    before = listed(site, "bees"), listed(site, "salud")
    assert "master's thesis" in before[0] and "Universidad Nacional" in before[1]
    site.client.labels.add("bees", "Theses")
    assert len(site.client.labels.block(["MASTER'S THESES", "thesis", "universidades nacionales"])) == 3
    settle(site, {**bees, "id": "later"})
    for identifier in ("bees", "later"):
        assert not {"master's thesis", "thesis", "Theses"} & set(listed(site, identifier))
        # The starter puts the title's "beekeeping" first.
        assert "urban beekeeping" in listed(site, identifier)[:3]
    assert "Universidad Nacional" not in listed(site, "salud") and "sistema nacional de salud" in listed(site, "salud")
    site.client.labels.undo("bees")
    assert site.client.labels.unblock(["Master's thesis", "Thesis", "Universidad Nacional", "bees"]) == ["bees"]
    assert (listed(site, "later"), listed(site, "salud"), site.client.labels.blocked()) == (*before, [])


def test_unblocking_an_entry_leaves_other_words_blocked(site):
    labels = site.client.labels
    labels.block(["new", "news", "car", "care", "Care"])
    assert labels.unblock(["NEWS", "care"]) == []
    assert [block.phrase for block in labels.blocked()] == ["car", "new"]


def test_a_block_reaches_every_document_even_if_its_process_dies(site, monkeypatch):
    monkeypatch.setattr(passes, "_PAGE", 7)
    settle(site, *documents(30))
    site.client.labels.block(["winter rainfall"], wait=False)
    assert sum(row[2] == "winter rainfall" for row in site.phrases()) == 30
    site.client.wait()
    assert not any(row[2] == "winter rainfall" for row in site.phrases()) and not site.sql("SELECT * FROM passes")


def test_only_people_make_labels_and_only_whole_lists_make_negatives(site):
    declared = {**PEAT, "id": "declared", "text": PEAT["text"] + "\nKeywords: bogs; theses; emissions"}
    settle(site, PEAT, declared, {**PEAT, "id": "supplied", "keyphrases": ["Mires", "carbon"]})
    settle(site, *({**PEAT, "id": name} for name in ("partial", "finished")))
    assert "Mires" not in listed(site, "supplied") and "bogs" not in listed(site, "declared")
    labels = site.client.labels
    labels.block(["thesis"])
    labels.reject("supplied", "Carbon")
    for name in ("partial", "finished"):
        labels.edit(name, "Rewetting", "restoration")
    labels.finish("finished")
    found = taught(site)
    assert {name: (e.document.keyphrases, e.rejected, e.is_complete, e.listed) for name, e in found.items()} == {
        "declared": (("bogs", "emissions"), (), True, ("bogs", "emissions")),
        "supplied": (("Mires",), ("Carbon",), True, ("Mires", "carbon")),
        "partial": (("restoration",), ("Rewetting",), False, ()),
        "finished": (("restoration",), ("Rewetting",), True, ()),
    }
    assert found["partial"].document.text == PEAT["text"]
    worth = [item.id for item in labels.worth_reviewing()]
    assert (set(worth[:2]), set(worth[2:])) == ({"peat", "partial"}, {"declared", "supplied"})
    assert labels.worth_reviewing(language="es") == []


def test_documents_are_found_by_id_title_or_phrase(site):
    settle(site, PEAT, document("d", 1), {"id": "es", "title": "Políticas públicas: 100% ríos", "text": "El agua."})
    site.client.labels.add("d", "C++")
    for query, expected in {
        "peat": ["peat"],
        "CARBON peatland": ["peat"],
        "publicas politicas": ["es"],
        "winter rainfalls": ["d"],
        "c++": ["d"],
        "%": [],
        "' | ! & \\ :* \0": [],
        "x" * 5_000: [],
    }.items():
        assert [found.id for found in site.client.labels.search(query)] == expected


def test_the_feed_has_each_change_once(site):
    def follow(cursor):
        seen = []
        while True:
            page = site.client.changes(cursor, limit=2)
            seen += [(change.id, change.result and change.result.state) for change in page.changes]
            cursor = page.cursor
            if not page.more:
                return sorted(seen), cursor

    settle(site, *documents(5))
    seen, cursor = follow(0)
    assert seen == [(f"d{n}", "done") for n in range(5)] and follow(cursor) == ([], cursor)
    since = site.database.now()
    site.client.labels.add("d0", "bogs")
    site.client.labels.block(["tidal energy"])
    site.client.delete(["d2"])
    site.client.submit([document("d4", 7)])
    assert follow(cursor)[0] == [("d0", "done"), ("d1", "done"), ("d2", None), ("d4", "queued")]
    assert [result.id for result in site.client.results(changed_since=since)] == ["d0", "d1", "d4"]
    with pytest.raises(InvalidOption, match="cursor"):
        site.client.changes(10**6)
    with pytest.raises(InvalidOption, match="limit"):
        site.client.changes(limit=0)


def test_the_feed_does_not_pass_over_a_slow_writer(cluster):
    cluster.client.submit(documents(2))
    first, second = (number for (number,) in cluster.sql("SELECT number FROM documents ORDER BY id"))
    with cluster.database.write() as slow:
        note_changes(slow, [first], cluster.database.now())
        with cluster.database.write() as quick:
            note_changes(quick, [second], cluster.database.now())
        early = cluster.client.changes()
    assert [change.id for change in early.changes + cluster.client.changes(early.cursor).changes] == ["d1", "d0"]


def test_the_feed_does_not_end_early_when_a_page_loses_a_change(site, monkeypatch):
    def number_and_change(*arguments):
        numbered = number_changes(*arguments)
        site.client.labels.add("d0", "mires")
        return numbered

    site.client.submit(documents(4))
    for number in range(4):
        site.client.labels.add(f"d{number}", "bogs")
    monkeypatch.setattr(results, "number_changes", number_and_change)
    page = site.client.changes(limit=2)
    assert ([change.id for change in page.changes], page.more) == (["d1"], True)


def test_a_sources_deletion_yields_only_to_a_later_version(site):
    def deletion(identifier, day):
        return Deletion(identifier, parse_timestamp(day))

    site.client.submit([document("a", modified="2024-01-05")])
    assert site.client.submit([deletion("a", "2024-01-04")]).effects == {"outdated": 1}
    assert site.client.submit([deletion("a", "2024-01-05"), deletion("b", "2024-01-05")]).effects == {"deleted": 2}
    assert site.states() == {} and site.sql("SELECT * FROM jobs") == []
    again = [document("a", modified="2024-01-06"), document("b", modified="2024-01-04")]
    assert site.client.submit(again).effects == {"new": 1, "outdated": 1}


def test_a_readers_note_becomes_the_reason(site):
    settle(site, Document("locked", note="it is locked"), Document("titled", "Reservoir sedimentation", note="a scan"))
    assert [(r.state, r.reason) for r in site.client.results()] == [("skipped", "it is locked"), ("done", "a scan")]
