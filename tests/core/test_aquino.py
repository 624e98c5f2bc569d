"""The aquino2015 recipe, on a small rule-based spaCy pipeline."""

from dataclasses import replace

import numpy as np
import pytest
import spacy

from keyx import Client, Extractor
from keyx.bundles import Bundle
from keyx.documents import Example
from keyx.ensemble.counts import CorpusCounts
from keyx.ensemble.evidence import Evidence
from keyx.ensemble.features import feature_matrix
from keyx.errors import InvalidModel, InvalidOption
from keyx.model import Model
from keyx.recipes import AQUINO_2015
from keyx.text.analyzer import Analyzer
from keyx.text.labels import Labels
from keyx.text.pipeline import PIPELINES
from keyx.text.tokenizer import Delimiters
from keyx.training import train
from keyx.training.refit import refit


@pytest.fixture(autouse=True)
def _pipeline(tmp_path_factory, monkeypatch):
    nlp, folder = spacy.blank("en"), tmp_path_factory.mktemp("pipeline")
    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add([[{"IS_ALPHA": True}]], {"POS": "NOUN"})
    ruler.add([[{"LOWER": {"IN": ["of", "on", "to", "in", "we", "the", "a"]}}]], {"POS": "ADP"})
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "LOC", "pattern": "North Sea"}])
    nlp.to_disk(folder)
    monkeypatch.setitem(PIPELINES, "en", str(folder))


def analyse(text, **rules):
    analyzer = Analyzer("en", None, replace(AQUINO_2015.candidates, **rules))
    found = analyzer([("", text)])
    spans = zip(found.tokens.start[found.first], found.tokens.end[found.last], strict=True)
    return analyzer, found, [found.tokens.text[start:end] for start, end in spans]


def test_terms_occur_three_times_have_four_words_at_most_and_nouns_at_their_ends():
    *_, terms = analyse("side of the water table. " * 3 + "peat bog. " * 2)
    assert sorted(terms) == ["side", "side of the water", "table", "water", "water table"]


def test_pruning_loses_no_frequent_term():
    words = np.random.default_rng(0).choice(["peat", "bog", "fen", "of", "moss", "."], 600)
    _, pruned, _ = analyse(" ".join(words))
    _, everything, _ = analyse(" ".join(words), min_count=1)
    assert pruned.n_words.max() == 4
    assert pruned.key.tolist() == everything.key[everything.count >= 3].tolist()


def test_the_delimiters_are_parameters():
    text = "peat-bog // fen moss. " * 3
    *_, terms = analyse(text, delimiters=Delimiters(sentence=("//", ". "), word=("-",)))
    assert sorted(terms) == ["bog", "fen", "fen moss", "moss", "peat"]
    _, found, _ = analyse(text, delimiters=Delimiters(sentence=("-",), word=("//", ".")))
    assert len(set(found.tokens.sentence[found.tokens.is_word])) == 4


def test_a_named_entity_is_the_whole_of_one():
    analyzer, found, terms = analyse("We sail the North Sea. " * 3)
    evidence = Evidence.of(found, CorpusCounts.of_batch(found, Labels.of([()], analyzer)))
    values = dict(zip(terms, feature_matrix(evidence, ["named_entity"])[:, 0], strict=True))
    assert [term for term, value in values.items() if value] == ["North Sea"]
    assert {"North", "Sea", "sail"} <= set(values)


def test_it_trains_the_papers_ensembles_and_runs_on_the_cpu_stage(made_up_corpus, tmp_path, monkeypatch):
    def thrice(documents):
        return [replace(d, text=f"{d.text} " * 3, keyphrases=(*d.keyphrases, "absent")) for d in documents]

    train(thrice(made_up_corpus(150)), tmp_path / "model", recipe="aquino2015")
    ensembles = Model.from_bundle(Bundle.read(tmp_path / "model" / "en")).scorer.ensembles
    bags = ensembles.classifiers, ensembles.positive_autoencoders, ensembles.negative_autoencoders
    assert [bag.weights[0].shape for bag in bags] == [(15, 20, 20), (5, 20, 20), (10, 20, 20)]

    unseen, extractor = thrice(made_up_corpus(30, seed=1)), Extractor.load(tmp_path / "model")
    results = extractor.extract(unseen, top="auto")
    assert {len(result.keyphrases) for result in results} == {2}  # The mean number of labels
    assert np.mean([r.keyphrases[0].phrase in d.keyphrases for r, d in zip(results, unseen, strict=True)]) > 0.9

    examples = [Example(replace(d, id=f"new {d.id}")) for d in thrice(made_up_corpus(60, seed=2))]
    assert refit("en", Bundle.read(tmp_path / "model" / "en"), examples).figures["candidate"] > 15

    monkeypatch.setenv("KEYX_MODEL", str(tmp_path / "model"))
    with Client(home=tmp_path) as client:
        client.submit(unseen[:3])
        client.wait()
        assert list(client.results()) == extractor.extract(unseen[:3], top=15)


def test_a_missing_pipeline_gives_its_command_and_tagger_options_are_refused(made_up_corpus, tmp_path, monkeypatch):
    monkeypatch.setitem(PIPELINES, "en", "xx_core_missing_sm")
    with pytest.raises(InvalidModel, match="python -m spacy download xx_core_missing_sm"):
        train(made_up_corpus(5), tmp_path, recipe="aquino2015")
    with pytest.raises(InvalidOption, match="has no tagger"):
        train(made_up_corpus(5), tmp_path, recipe="aquino2015", tagger={"epochs": 1})
