"""Labels of similar records."""

from dataclasses import replace

import pytest

from keyx import Client, Extractor
from keyx.subjects.suggestions import suggest
from keyx.training import train

FIELDS = {"soil erosion": "Agronomy", "coral reefs": "Marine biology", "child labour": "Sociology"}


def catalogued(documents):
    def field(document):
        return FIELDS.get(document.title.removeprefix("A survey of "), "Miscellany")

    return [replace(document, keyphrases=(*document.keyphrases, field(document))) for document in documents]


@pytest.fixture(scope="module")
def documents(made_up_corpus):
    first, *others = catalogued(made_up_corpus(600))
    return [replace(first, keyphrases=(*first.keyphrases, "Shibboleth")), *others]


@pytest.fixture(scope="module")
def model(documents, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    train(documents, folder, tagger={"epochs": 1})
    return folder


@pytest.mark.parametrize("mode", ["fast", "full"])
def test_they_are_ranked_with_the_rest_and_have_no_offsets(model, made_up_corpus, mode):
    unseen, extractor = catalogued(made_up_corpus(60, seed=1)), Extractor.load(model, mode)
    results = extractor.extract(unseen)
    for document, result in zip(unseen, results, strict=True):
        scores = [keyphrase.score for keyphrase in result.keyphrases]
        assert scores == sorted(scores, reverse=True)
        best = {keyphrase.phrase: keyphrase[2:] for keyphrase in result.keyphrases[:3]}
        assert best[document.keyphrases[1]] == (None, None, None)
        assert best[document.keyphrases[0]][0] == "text"
    assert results[:8] == [extractor.extract([document])[0] for document in unseen[:8]]
    assert [r.keyphrases[:1] for r in results] == [r.keyphrases for r in extractor.extract(unseen, top=1)]


def test_they_can_be_turned_off_and_starters_have_none(model, documents):
    for extractor in (Extractor.load(model, vocabulary=False), Extractor.load()):
        assert all(keyphrase.field for result in extractor.extract(documents[:30]) for keyphrase in result.keyphrases)


def test_a_record_is_not_its_own_neighbour(model, documents):
    own, loaded = documents[0], Extractor.load(model)._model("en")
    index = loaded.subjects[0]

    def suggested(document):
        evidence = loaded.evidence([(document.title, document.text)])
        found = suggest(index, loaded.shortlist(evidence), evidence, [document])
        return {index.spelling(label) for label in found.labels}

    revised = replace(own, text=f"{own.text} So it is.")
    assert "Shibboleth" in suggested(replace(revised, id="another"))
    assert "Shibboleth" not in suggested(own) | suggested(revised) | suggested(replace(own, id="a copy"))


@pytest.mark.parametrize("vocabulary", [True, False])
def test_the_service_stores_them_unless_told_not_to(model, documents, tmp_path, monkeypatch, vocabulary):
    monkeypatch.setenv("KEYX_MODEL", str(model))
    monkeypatch.setenv("KEYX_VOCABULARY", "on" if vocabulary else "off")
    with Client(home=tmp_path) as client:
        client.submit(documents[:5])
        client.wait()
        stored = list(client.results())
    assert stored == Extractor.load(model, vocabulary=vocabulary).extract(documents[:5], top=15)
    assert any(keyphrase.field is None for keyphrase in stored[0].keyphrases) == vocabulary
