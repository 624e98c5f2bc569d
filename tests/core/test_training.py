from dataclasses import replace

import numpy as np
import pytest
import spacy

from keyx import Extractor
from keyx.arrays import sigmoid
from keyx.bundles import model_names
from keyx.documents import parse_document
from keyx.errors import InvalidModel, InvalidOption, TrainingError
from keyx.text.lexicon import Tag
from keyx.training import train
from keyx.training.ensemble import fit_calibration
from keyx.training.lexicon import fit_lexicon, tag_texts

POLICY = {
    "id": "1",
    "language": "es",
    "title": "Políticas públicas de educación superior",
    "text": "Analizamos las políticas públicas de educación superior y su efecto en la equidad.",
}


def accuracy(model, documents):
    results = Extractor.load(model, "fast").extract(documents, top=1)
    return np.mean([r.keyphrases[0].phrase in d.keyphrases for r, d in zip(results, documents, strict=True)])


def test_a_model_learns_its_labellers_taste(made_up_corpus, tmp_path):
    assert train(made_up_corpus(200), tmp_path, mode="fast", corpora=["made-up.jsonl"]) == [tmp_path / "en"]
    unseen = made_up_corpus(50, seed=1)
    assert accuracy(None, unseen) < 0.1
    assert accuracy(tmp_path, unseen) > 0.9
    assert "made-up.jsonl" in (tmp_path / "en" / "README.md").read_text()


def test_the_seed_fixes_the_model(made_up_corpus, tmp_path):
    for folder, seed in [("a", 1), ("b", 1), ("c", 2)]:
        train(made_up_corpus(40), tmp_path / folder, dev=made_up_corpus(10, seed=1), mode="fast", seed=seed)
    assert model_names(tmp_path / "a") == model_names(tmp_path / "b") != model_names(tmp_path / "c")


def test_a_language_with_no_starter_can_be_trained(tmp_path):
    places = ["vallée", "usine", "école", "forêt", "ferme"]
    text = "Nous étudions la pollution pendant {} jours. La pollution est forte dans une {} qui est au nord."
    documents = [
        parse_document({"id": n, "text": text.format(n, places[n % 5]), "keyphrases": [places[n % 5]]})
        for n in range(60)
    ]
    assert train(documents[:50], tmp_path) == [tmp_path / "fr"]
    assert accuracy(tmp_path, documents[50:]) == 1
    assert Extractor.load(tmp_path).extract(documents[:1])[0].reason is None


def test_development_documents_with_no_label_in_their_texts_are_refused(made_up_corpus, tmp_path):
    dev = [replace(document, keyphrases=("zebras",)) for document in made_up_corpus(5, seed=1)]
    with pytest.raises(TrainingError, match="no label of the development documents"):
        train(made_up_corpus(20), tmp_path, dev=dev, mode="fast")
    assert not any(tmp_path.iterdir())


def test_labels_match_despite_their_spelling_and_absent_ones_are_reported(tmp_path):
    labels = ["POLITICAS PUBLICAS", "Educación Superior.", "política pública", "Sociología"]
    lines = []
    train([parse_document(POLICY | {"keyphrases": labels})], tmp_path, mode="fast", report=lines.append)
    assert "2 of 3 labels found" in lines[0]
    assert lines[1].endswith(": Sociología")
    assert not any("F1" in line for line in lines)

    before = model_names(tmp_path)
    with pytest.raises(TrainingError, match="no label"):
        train([parse_document(POLICY | {"keyphrases": ["Sociología"]})], tmp_path, mode="fast")
    assert model_names(tmp_path) == before


def test_refusals(tmp_path):
    with pytest.raises(TrainingError, match="no document has"):
        train([parse_document(POLICY)], tmp_path)
    with pytest.raises(InvalidOption, match="no recipe 'best'"):
        train([], tmp_path, recipe="best")


def test_calibration_recovers_the_true_odds():
    rng = np.random.default_rng(0)
    opinions = rng.normal(size=(2, 50_000))
    chosen = rng.random(50_000) < sigmoid(0.5 * opinions[0] - opinions[1] - 3)
    np.testing.assert_allclose(fit_calibration(opinions, chosen), [0.5, -1, -3], atol=0.06)


def test_a_lexicon_learns_a_pipelines_tags_in_context(tmp_path):
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add([[{"IS_ALPHA": True}]], {"POS": "NOUN"})
    ruler.add([[{"LOWER": "the"}]], {"POS": "DET"})
    ruler.add([[{"LOWER": "we"}]], {"POS": "PRON"})
    ruler.add([[{"LOWER": "we"}, {}]], {"POS": "VERB"}, index=1)
    nlp.to_disk(tmp_path)
    words = ["study", "map", "test"]
    tagged = tag_texts([f"We {verb} the {noun}." for verb in words for noun in words] * 5, "en", str(tmp_path))
    tags = fit_lexicon(tagged, np.random.default_rng(0)).tags(tagged.tokens).argmax(axis=0)
    assert tags[tagged.tokens.is_word].tolist() == [Tag.PRONOUN, Tag.VERB, Tag.DETERMINER, Tag.NOUN] * 45
    with pytest.raises(InvalidModel, match="spacy download no_such_pipeline"):
        tag_texts(["a"], "en", "no_such_pipeline")
