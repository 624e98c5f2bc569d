"""What a delivery changes, on both databases."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from keyx.errors import InvalidOption
from keyx.store.tables import metadata

from .harness import document, documents


def dump(site):
    return {name: sorted(site.sql(f"SELECT * FROM {name}"), key=repr) for name in metadata.tables}


def settle(site, *records):
    effects = site.client.submit(records).effects
    assert site.client.wait() == 0
    return effects


def test_stored_results_equal_the_librarys(site, library):
    spanish = {"id": "es", "text": 'La calidad del agua, "el año" C:\\N.\nPalabras clave: calidad del agua; ríos'}
    french = {"id": "fr", "language": "fr", "text": "La qualité de l'eau dans les rivières est très mauvaise."}
    records = [
        *documents(600),
        spanish,
        french,
        {"id": "zh", "text": "机器学习是人工智能的一个分支"},
        {"id": '\\.\n"a,b"', "text": ""},
    ]
    assert settle(site, *records) == {"new": 604}
    expected = library(records)
    assert {result.id: result for result in site.client.results()} == expected
    assert site.states() == {"done": 602, "skipped": 2}
    assert site.client.get("d1", top=2) == replace(expected["d1"], keyphrases=expected["d1"].keyphrases[:2])
    assert site.sql("SELECT * FROM current_keyphrases WHERE document_id = 'es' ORDER BY rank") == [
        ("es", rank, k.phrase, k.score, "es", expected["es"].model)
        for rank, k in enumerate(expected["es"].keyphrases, 1)
    ]


def test_the_same_batch_again_changes_nothing_even_with_a_repeated_id(site):
    batch = [document("a", 1, keyphrases=["x"]), document("b", modified="2024-01-01"), document("a", 2)]
    assert settle(site, *batch) == {"new": 2, "repeated": 1}
    assert site.sql("SELECT title FROM documents WHERE id = 'a'") == [(batch[2]["title"],)]
    before = dump(site)
    assert site.client.submit(batch).effects == {"unchanged": 2, "repeated": 1}
    assert dump(site) == before


@pytest.mark.parametrize("change", [{"title": "Wind farms"}, {"text": "Wind farms are noisy."}, {"language": None}])
def test_a_new_revision_drops_the_old_result_and_is_extracted(site, library, change):
    settle(site, document("a", keyphrases=["peat"]))
    assert site.client.submit([document("a", **change)]).effects == {"changed": 1}
    assert (site.client.get("a").state, site.sql("SELECT * FROM current_keyphrases")) == ("queued", [])
    site.client.wait()
    assert site.client.get("a") == library([document("a", **change)])["a"]
    assert site.sql("SELECT revision, phrase FROM documents, labels") == [(2, "peat")]


def test_new_keyphrases_change_the_labels_alone(site):
    settle(site, document("a", keyphrases=["peat"]))
    before = dump(site)
    assert site.client.submit([document("a", keyphrases=["bogs", 'CO₂ "flux"'])]).effects == {"relabelled": 1}
    assert dump(site) == {**before, "labels": [(1, 0, "bogs"), (1, 1, 'CO₂ "flux"')]}
    site.client.submit([document("a", keyphrases=[])])
    assert dump(site) == {**before, "labels": []}


def test_an_older_delivery_never_replaces_a_newer_one(site):
    def deliver(number, modified):
        return site.client.submit([document("a", number, modified=modified, keyphrases=[str(number)])]).effects

    assert deliver(1, "0001-01-01") == {"new": 1}
    assert deliver(1, "2024-05-02T12:00:00Z") == {"unchanged": 1}
    assert deliver(2, "2024-05-02T13:00:00+02:00") == {"outdated": 1}
    assert site.sql("SELECT phrase FROM labels") == [("1",)]
    assert deliver(3, "2024-05-02T12:00:00Z") == {"changed": 1}
    assert deliver(4, None) == {"changed": 1}
    assert deliver(2, "2024-05-01") == {"outdated": 1}
    site.client.submit([document("b", 1, modified="2024-02-01"), document("b", 2, modified="2024-01-01")])
    assert site.sql("SELECT title FROM documents WHERE id = 'b'") == [(document("b", 1)["title"],)]


@pytest.mark.parametrize("modified", ["2024-01-01", "2999-01-01"])
def test_deleting_keeps_only_the_id_and_the_time(site, modified):
    record = document("a", keyphrases=["peat"], modified=modified)
    settle(site, record)
    site.client.labels.add("a", "bog")
    site.client.reprocess(["a"])
    assert site.client.delete(["a", "never"]) == ["never"]
    assert site.client.get("a") is None
    assert [name for name, rows in dump(site).items() if rows] == ["documents", "changes", "feed", "batches"]
    assert site.sql("SELECT id, title, text, language, digest FROM documents") == [("a", "", "", None, None)]
    assert "peat" not in repr(dump(site)).lower()
    assert (site.client.delete(["a"]), site.client.reprocess(["a"])) == ([], ["a"])
    assert site.client.submit([record]).effects == {"outdated": 1}
    assert settle(site, {**record, "modified": "3000-01-01"}) == {"new": 1}
    assert site.client.get("a").state == "done"


def test_a_malformed_record_is_refused_and_the_rest_go_on(site):
    receipt = site.client.submit([document("a"), {"text": "no id"}, 7, document("b" * 2_000)])
    assert (receipt.effects, list(receipt.refused)) == ({"new": 2}, [1, 2])
    with pytest.raises(InvalidOption):
        site.client.delete("a")


def test_overlapping_writers_do_not_deadlock(site, library):
    def write(seed):
        chance = random.Random(seed)
        for round_ in range(12):
            ids = [f"d{number}" for number in chance.sample(range(60 * (round_ + 1)), 50)]
            site.client.submit([document(id_, chance.randrange(3), keyphrases=[str(seed)]) for id_ in ids])
            site.client.reprocess(ids[:20])
            site.client.delete(ids[15:25])
            if seed == 0:
                site.client.wait()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    site.client.wait()
    stored = site.sql("SELECT id, title, text, language FROM documents WHERE NOT deleted")
    expected = library([dict(zip(("id", "title", "text", "language"), row, strict=True)) for row in stored])
    assert {result.id: result for result in site.client.results()} == expected


def test_nul_bytes_and_lone_surrogates_are_stored(site):
    text = "Tidal energy is predictable.\0 Turbine arrays\0\0 turn tidal energy into power.\f \ud800"
    settle(site, {"id": "a", "language": "en", "title": "Tidal\0 energy", "text": text, "keyphrases": ["a\0b"]})
    assert "tidal energy" in [keyphrase.phrase.lower() for keyphrase in site.client.get("a").keyphrases]
    assert "\\x00" not in repr(dump(site)) and "u0000" not in repr(dump(site))


def test_a_document_of_over_a_million_characters_is_stored_whole(site):
    text = "Groundwater recharge in karst aquifers depends on winter rainfall. " * 20_000
    settle(site, {"id": "a", "language": "en", "title": "Groundwater recharge in karst aquifers", "text": text})
    assert {"groundwater recharge", "karst aquifers"} <= {k.phrase.lower() for k in site.client.get("a").keyphrases}
    assert site.sql("SELECT text FROM documents") == [(text,)]


def test_the_same_document_twice_at_once_gives_one_set_of_rows(site, library):
    text = "Peatland drainage releases carbon. Rewetting reverses peatland drainage."
    record = {"id": "a", "language": "en", "title": "Peatland carbon", "text": text}
    with ThreadPoolExecutor(2) as pool:
        effects = list(pool.map(lambda _: list(settle(site, record)), range(2)))
    assert sorted(effects) == [["new"], ["unchanged"]]
    phrases = [(keyphrase.phrase,) for keyphrase in library([record])["a"].keyphrases]
    assert site.sql("SELECT phrase FROM current_keyphrases ORDER BY rank") == phrases


def test_reprocessing_selects_and_keeps_old_results_readable(site):
    settle(site, *documents(1_100))
    done = site.client.get("d0")
    site.sql("UPDATE results SET offered_model = 'old' WHERE document = (SELECT number FROM documents WHERE id = 'd1')")
    site.sql("UPDATE results SET state = 'failed' WHERE document IN (SELECT number FROM documents WHERE id = 'd2')")
    queued = "SELECT id FROM jobs JOIN documents ON number = document ORDER BY id"
    assert (site.client.reprocess_selection("stale"), site.sql(queued)) == (1, [("d1",)])
    assert (site.client.reprocess_selection("failed"), site.sql(queued)) == (1, [("d1",), ("d2",)])
    assert site.client.reprocess(["d0"]) == []
    assert site.client.reprocess_selection("all") == 1_100
    assert site.client.get("d0") == replace(done, state="queued")
    queue = site.client.status().queues["keyx.cpu"]
    assert (queue.live, queue.bulk) == (1, 1_099)
    site.client.wait()
    assert (site.client.get("d0"), site.client.status().models) == (done, {done.model: 1_100})
