from dataclasses import replace

import numpy as np
import pytest
import spacy

from keyx import Extractor
from keyx.bundles import TAGGER, model_names, serving_bundles
from keyx.documents import parse_document
from keyx.errors import TrainingError
from keyx.training import train
from keyx.training.tagger.embeddings import load_table

VECTORS = {"the": [1, 0, 0], "Soil": [9, 9, 9], "soil": [0, 2, 0], "Perú": [0, 0, 3]}


def tagger_languages(folder):
    return {language for language, path in serving_bundles(folder).items() if (path / TAGGER).exists()}


def best_phrases(model, documents, mode="full"):
    return [result.keyphrases[0].phrase for result in Extractor.load(model, mode).extract(documents, top=1)]


def text_file(path, vectors, header=""):
    path.write_text(header + "".join(f"{word} {' '.join(map(str, row))}\r\n" for word, row in vectors.items()))
    return str(path)


def spacy_pipeline(path, vectors):
    nlp = spacy.blank("en")
    for word, row in vectors.items():
        nlp.vocab.set_vector(word, np.array(row, dtype=np.float32))
    nlp.to_disk(path)
    return str(path)


@pytest.mark.parametrize(
    "write", [text_file, lambda path, vectors: text_file(path, vectors, header="4 3\n"), spacy_pipeline]
)
def test_glove_word2vec_and_spacy_give_the_same_table(tmp_path, write):
    words = ["The", "SOIL", "Perú", "dust"]
    vocabulary, table = load_table(write(tmp_path / "vectors", VECTORS), words, width=None)
    rows = table[vocabulary.pieces(words, np.arange(4))[0]]
    np.testing.assert_allclose(rows / rows[0, 0], [[1, 0, 0], [0, 2, 0], [0, 0, 3], [0, 0, 0]])


def test_a_models_word_piece_table(tiny_encoder):
    vocabulary, table = load_table(str(tiny_encoder), ["peat-bog"], width=8)
    pieces, counts = vocabulary.pieces(["Peat-bog"], np.array([0]))
    assert [vocabulary.tokenizer.id_to_token(piece) for piece in pieces] == ["p", "##e", "##a", "##t", "b", "##o"]
    assert (counts.tolist(), table.shape[1]) == ([6], 8)


def test_embeddings_that_cannot_be_had_are_named(tmp_path):
    with pytest.raises(TrainingError, match=r"vectors:2: expected a word and its numbers"):
        load_table(text_file(tmp_path / "vectors", {"a": [1, 2], "b": ["x", "y"]}), ["a"], None)
    with pytest.raises(TrainingError, match="not all numbers"):
        load_table(text_file(tmp_path / "vectors", {"a": [1, "nan"]}), ["a"], None)
    with pytest.raises(TrainingError, match="spacy download xx_core_missing_lg"):
        load_table("xx_core_missing_lg", ["a"], None)
    with pytest.raises(TrainingError, match="is no vector file"):
        load_table(str(tmp_path), ["a"], None)


@pytest.mark.parametrize("recipe", ["default", "passon2019", "encoder"])
def test_each_recipe_trains_exports_and_serves(recipe, made_up_corpus, tiny_encoder, tmp_path):
    documents, unseen = made_up_corpus(200), made_up_corpus(40, seed=1)
    tagger = {} if recipe == "default" else {"embeddings": str(tiny_encoder)}
    train(documents, tmp_path, recipe=recipe, tagger=tagger)
    assert tagger_languages(tmp_path) == {"en", "es"}
    assert (tmp_path / "en" / "tagger.onnx").exists()
    right = [phrase in d.keyphrases for phrase, d in zip(best_phrases(tmp_path, unseen), unseen, strict=True)]
    assert np.mean(right) > 0.9
    extractor = Extractor.load(tmp_path)
    assert extractor.extract(unseen)[:5] == [extractor.extract([document])[0] for document in unseen[:5]]


def test_the_tagger_adds_phrases_that_are_no_candidates(made_up_corpus, tmp_path):
    def with_long_label(document):
        label = f"remotely operated deep water {document.keyphrases[0]} survey vehicles"
        return replace(document, text=f"{document.text} We used {label}.", keyphrases=(label, "survey"))

    train(list(map(with_long_label, made_up_corpus(200))), tmp_path)
    document = with_long_label(made_up_corpus(1, seed=1)[0])
    fast, full = (
        Extractor.load(tmp_path, mode, vocabulary=False).extract([document])[0].keyphrases for mode in ("fast", "full")
    )
    assert document.keyphrases[0] not in [keyphrase.phrase for keyphrase in fast]
    assert document.keyphrases[0] in [keyphrase.phrase for keyphrase in full[:2]]


def test_the_budget_bounds_training_and_the_seed_repeats_it(made_up_corpus, tmp_path):
    lines = []
    for folder in "ab":
        train(made_up_corpus(200), tmp_path / folder, tagger={"token_budget": 2000}, report=lines.append)
    n_tokens = next(int(line.split()[5].replace(",", "")) for line in lines if "fitting the tagger" in line)
    assert 2000 <= n_tokens < 3000
    assert model_names(tmp_path / "a") == model_names(tmp_path / "b")


def test_a_corpus_beyond_the_budget_is_sampled(made_up_corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("keyx.training.language._MIN_CORPUS_WORDS", 0)
    lines = []
    train(made_up_corpus(200), tmp_path, mode="fast", tagger={"token_budget": 2000}, report=lines.append)
    assert 50 < int(lines[0].removeprefix("en: using ").split()[0]) < 100
    assert "raise --token-budget" in lines[0]


def test_one_document_is_enough_to_finish(tmp_path):
    document = parse_document({"id": 1, "text": "Peat bogs store carbon.", "keyphrases": ["peat bogs"]})
    train([document], tmp_path)
    assert best_phrases(tmp_path, [document]) == ["Peat bogs"]


def test_a_model_with_no_tagger_serves_in_full_mode_as_in_fast(made_up_corpus, tmp_path):
    documents = made_up_corpus(30)
    train(documents, tmp_path, mode="fast")
    assert tagger_languages(tmp_path) == {"es"}
    assert Extractor.load(tmp_path, "full").extract(documents) == Extractor.load(tmp_path, "fast").extract(documents)
