"""These need keyx's entry point, and so an installed keyx."""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc, DocBin

import keyx
from keyx.errors import InvalidModel, InvalidOption

STARTERS = Path(keyx.__file__).parent / "starters"
TEXTS = [
    "Tidal energy \U0001f30a comes from turbine arrays.\n\nCost-effective  turbine arrays store tidal energy in C++.",
    "",
    "Medimos la calidad del agua en tres ríos de los Andes que han sido afectados por la minería de cobre.",
    "Groundwater recharge depends on winter rainfall. We measured groundwater recharge at ten field stations.",
]


def pipeline(language="en", **config):
    nlp = spacy.blank(language)
    nlp.add_pipe("keyx", config=config)
    return nlp


def found(doc):
    spans = doc.spans["keyx"]
    return doc._.keyphrases, [(span.start, span.end, span.label_) for span in spans], list(spans.attrs["scores"])


@pytest.fixture(scope="module")
def nlp():
    return pipeline()


@pytest.fixture(scope="module")
def docs(nlp):
    return list(nlp.pipe(TEXTS, batch_size=3))


def test_it_gives_the_librarys_results_with_a_span_for_each_phrase(nlp, docs):
    results = keyx.Extractor.load().extract([{"text": text, "language": "en"} for text in TEXTS])
    assert [doc._.keyphrases for doc in docs] == [result.keyphrases for result in results]
    assert [doc._.keyx["state"] for doc in docs] == ["done", "skipped", "done", "done"]
    assert docs[2]._.keyx["language"] == "es"
    for doc in docs:
        assert doc.spans["keyx"].attrs["scores"] == [keyphrase.score for keyphrase in doc._.keyphrases]
        for span, keyphrase in zip(doc.spans["keyx"], doc._.keyphrases, strict=True):
            assert span.start_char <= keyphrase.start < keyphrase.end <= span.end_char
    assert docs[3].spans["keyx"][0].text.lower() == "groundwater recharge"
    assert found(nlp(TEXTS[0])) == found(docs[0])
    assert nlp.make_doc("Not processed")._.keyphrases is None


def test_results_survive_serialisation(nlp, docs):
    packed = DocBin(docs=docs, store_user_data=True).to_bytes()
    for copies in (
        [Doc(nlp.vocab).from_bytes(d.to_bytes()) for d in docs],
        DocBin().from_bytes(packed).get_docs(nlp.vocab),
    ):
        assert list(map(found, copies)) == list(map(found, docs))


def test_a_used_component_can_be_pickled_for_another_process(nlp, docs):
    copy = pickle.loads(pickle.dumps(nlp.get_pipe("keyx")))
    assert found(copy(nlp.make_doc(TEXTS[0]))) == found(docs[0])


def test_a_saved_pipeline_keeps_its_options_and_its_model(tmp_path):
    shutil.copytree(STARTERS / "es", tmp_path / "model")
    nlp = pipeline("es", model=str(tmp_path / "model"), mode="fast", top=2)
    expected = found(nlp(TEXTS[2]))
    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(tmp_path / "model")
    loaded = spacy.load(tmp_path / "saved")
    loaded.to_disk(tmp_path / "saved")
    pipeline("es", model=str(tmp_path / "saved/keyx/es"), mode="fast", top=2).to_disk(tmp_path / "saved")
    assert len(expected[0]) == 2 and found(loaded(TEXTS[2])) == expected
    with pytest.raises(InvalidModel, match="model"):
        pipeline("es", model=str(tmp_path / "model"))(TEXTS[2])


@pytest.mark.parametrize("config", [{"mode": "turbo"}, {"top": 0}, {"top": "all"}, {"device": "tpu"}])
def test_a_wrong_option_is_refused_at_once(config):
    with pytest.raises(InvalidOption, match=next(iter(config))):
        pipeline(**config)


def test_spacy_finds_it_with_no_import_costs_others_nothing_and_forks_after_use(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    code = f"""
import sys, spacy
spacy.blank("en")
ours = {{name for name in sys.modules if name.startswith(("keyx", "onnx"))}}
assert ours == {{"keyx", "keyx.component", "keyx.results"}}, ours
assert not spacy.tokens.Doc.has_extension("keyphrases")
nlp = spacy.load({str(tmp_path)!r})
alone = [doc._.keyphrases for doc in nlp.pipe({TEXTS!r})]
assert alone[0] and alone == [doc._.keyphrases for doc in nlp.pipe({TEXTS!r}, n_process=2, batch_size=2)]
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert run.returncode == 0, run.stderr
