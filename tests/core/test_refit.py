"""Refits on made-up documents, whose labellers want the setting of a study, which the starter ranks last."""

import json
import random
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pytest

from keyx import Extractor
from keyx.bundles import STARTERS, TAGGER, Bundle
from keyx.documents import Document, Example, parse_document
from keyx.ensemble.counts import Count
from keyx.errors import TrainingError
from keyx.evaluation import is_held_out
from keyx.model import COUNTS, FUSION, SUBJECTS, Model
from keyx.sources import read_documents
from keyx.text.candidates import table_hash
from keyx.text.labels import Labels
from keyx.training import train
from keyx.training.refit import refit
from keyx.training.selection import calibration_share, choose_tests, divide

SHARED = Path(__file__).parents[3] / "shared"
SUBJECTS_OF_STUDY = [
    f"{first} {second}"
    for first in "soil coral malaria wind protein water income forest sleep quantum".split()
    for second in "dynamics models networks sensors analysis".split()
]
SETTINGS = """village laboratory hospital valley province school harbour factory museum island kitchen garden prison
market station library desert office orchard castle bakery theatre airport quarry cellar stadium chapel""".split()
TRAINING_IDS = [str(n) for n in range(1000, 1100) if not is_held_out(str(n))]
HELD_OUT_IDS = [str(n) for n in range(1000, 1100) if is_held_out(str(n))]


def made_up(size, start=0):
    def one(number):
        rng = random.Random(number)
        subjects, setting = rng.sample(SUBJECTS_OF_STUDY, 12), rng.choice(SETTINGS)
        sentences = [f"We relate {a} to {b}." for a, b in pairwise(subjects)]
        text = " ".join([*sentences, f"The data came from a {setting}."])
        return Example(Document(str(number), f"On {subjects[0]}", text, "en", (setting,)), listed=(setting,))

    return [one(number) for number in range(start, start + size)]


def changed(example, **fields):
    return replace(example, document=replace(example.document, **fields), listed=())


def counted(bundle, phrase):
    model = Model.from_bundle(bundle)
    return model.counts.phrases.find(table_hash(Labels.of([[phrase]], model.analyzer).key))[0, : len(Count)].tolist()


def vocabulary(bundle):
    index = Model.from_bundle(bundle).subjects[0]
    return {index.spelling(label) for label in range(len(index.label_keys))}


def accuracy(bundle, mode):
    unseen = [example.document for example in made_up(30, start=5000)]
    results = Extractor({"en": bundle}, mode).extract(unseen, top=1)
    return np.mean([r.keyphrases[0].phrase in d.keyphrases for r, d in zip(results, unseen, strict=True)])


@pytest.fixture(scope="module")
def starter():
    return Bundle.read(STARTERS / "en")


@pytest.fixture(scope="module")
def scorer_only(starter):
    """Quicker to refit, for what has nothing to do with the tagger."""
    kept = {name: content for name, content in starter.files.items() if name.startswith(("lex", "counts", "scorer"))}
    return replace(starter, files=kept)


@pytest.fixture(scope="module")
def candidate(starter):
    return refit("en", starter, made_up(50))


def test_fifty_documents_give_a_better_model(starter, candidate, tmp_path):
    assert candidate.is_better
    candidate.bundle.write(tmp_path / "en", candidate.card)
    bundle, n_held_out = Bundle.read(tmp_path / "en"), sum(is_held_out(str(n)) for n in range(50))
    assert accuracy(starter, "full") == 0
    assert min(accuracy(bundle, "full"), accuracy(bundle, "fast")) > 0.9
    assert bundle.label == "refit"
    assert bundle.files[TAGGER] != starter.files[TAGGER]
    assert starter.manifest["name"] in candidate.card
    expected = {"trained_on": 50 - n_held_out, "partial": 0, "held_out": n_held_out, "blind": True, "metric": "F1@10"}
    assert expected.items() <= json.loads(json.dumps(candidate.figures)).items()


def test_held_out_documents_and_their_copies_leave_no_trace_whatever_the_order(starter, candidate):
    first, second, third = (changed(example, keyphrases=("Shibboleth",)) for example in made_up(3, start=2000))
    others = [
        changed(first, id=HELD_OUT_IDS[0]),
        changed(first, id=TRAINING_IDS[0], title="Retitled", text=first.document.text.upper()),
        replace(changed(second, id=HELD_OUT_IDS[1]), is_complete=False),
        changed(second, id=TRAINING_IDS[1]),
        changed(third, id=HELD_OUT_IDS[2]),
    ]
    again = refit("en", starter, (made_up(50) + others)[::-1])
    assert again.bundle.manifest == candidate.bundle.manifest
    assert again.figures["held_out"] == candidate.figures["held_out"] + 2


def test_a_refit_of_a_refit_counts_nothing_twice_and_is_no_better(candidate):
    again = refit("en", candidate.bundle, made_up(50), mode="fast")
    assert again.bundle.files[COUNTS] == candidate.bundle.files[COUNTS]
    assert again.bundle.files[TAGGER] == candidate.bundle.files[TAGGER]
    assert not again.is_better


def test_fast_mode_refits_the_fusion_but_not_the_tagger(starter):
    files = refit("en", starter, made_up(50), mode="fast").bundle.files
    assert (files[TAGGER] == starter.files[TAGGER], files[FUSION] == starter.files[FUSION]) == (True, False)


def test_a_deleted_document_is_forgotten(scorer_only):
    doomed = changed(made_up(1, start=2000)[0], id=TRAINING_IDS[0], keyphrases=("Shibboleth",))
    first = refit("en", scorer_only, [*made_up(140), doomed]).bundle
    assert "Shibboleth" in vocabulary(first)
    assert counted(first, "Shibboleth")[Count.LABELS] == 1
    second = refit("en", first, made_up(140)).bundle
    assert vocabulary(second) == vocabulary(first) - {"Shibboleth"}
    assert counted(second, "Shibboleth") == [0, 0, 0]
    assert SUBJECTS not in refit("en", second, made_up(50)).bundle.files


def test_shuffled_labels_are_not_better(scorer_only):
    examples = made_up(300)
    labels = random.Random(0).sample([example.listed for example in examples], len(examples))
    shuffled = refit("en", scorer_only, [changed(e, keyphrases=k) for e, k in zip(examples, labels, strict=True)])
    assert shuffled.figures["p"] < 0.05  # It has learnt which labels there are.
    assert not shuffled.is_better


def test_a_phrase_that_nobody_judged_is_not_a_rejection(starter):
    def reviewed(example):
        subject = example.document.title.removeprefix("On ")
        return Example(replace(example.document, keyphrases=(subject,)), ("data",), is_complete=False)

    partial = [reviewed(example) for example in made_up(150, start=2000)]
    mixed = refit("en", starter, made_up(40) + partial)
    n_partial = sum(not is_held_out(example.document.id) for example in partial)
    assert mixed.figures["partial"] == n_partial
    unseen = [example.document for example in made_up(30, start=5000)]
    for mode in ("fast", "full"):
        results = Extractor({"en": mixed.bundle}, mode).extract(unseen)
        scores = [
            dict(k[:2] for k in r.keyphrases).get(d.keyphrases[0], 0) for r, d in zip(results, unseen, strict=True)
        ]
        assert np.mean(scores) > 0.7
    complete = [e.document for e in made_up(40) if not is_held_out(e.document.id)]
    gains = {p: np.subtract(counted(mixed.bundle, p), counted(starter, p)).tolist() for p in ("data", "school")}
    n_schools = sum(document.keyphrases == ("school",) for document in complete)
    assert gains == {"data": [len(complete) + n_partial, 0, 0], "school": [n_schools] * 3}


def test_a_document_is_not_served_its_own_labels(scorer_only):
    own = changed(made_up(1, start=2000)[0], id=TRAINING_IDS[0], keyphrases=("zorb gliders",))
    own = changed(own, text=f"{own.document.text} We saw zorb gliders.")
    extractor = Extractor({"en": refit("en", scorer_only, [*made_up(50), own]).bundle})
    model, document = extractor._model("en"), own.document
    revised, stranger = replace(document, text=f"{document.text} So it is."), made_up(1, start=3000)[0].document

    def uses(document):
        documents = [stranger, document]
        labels = model.counts.records.labels(documents, model.analyzer)
        evidence = model.evidence([(d.title, d.text) for d in documents], labels)
        is_label = Labels.of([[], ["zorb gliders"]], model.analyzer).matching(evidence.candidates)
        return evidence.corpus.phrases[is_label, Count.LABELS].item()

    assert [uses(d) for d in (document, replace(document, id="a copy"), revised)] == [0, 0, 0]
    assert uses(replace(revised, id="another")) == 1
    assert extractor.extract([document, stranger]) == extractor.extract([document]) + extractor.extract([stranger])
    assert extractor.extract([revised])[0].keyphrases != extractor.extract([replace(revised, id="x")])[0].keyphrases


def test_a_trained_model_keeps_its_vocabulary_and_counts_its_documents_once(tmp_path):
    first, *shared = made_up(60)
    gone = changed(shared[0], keyphrases=("Shibboleth",))
    elsewhere = [changed(first, keyphrases=("Agronomy",)), *made_up(60, start=2000)]
    train([example.document for example in [*elsewhere, gone, *shared[1:]]], tmp_path, mode="fast")
    trained = Bundle.read(tmp_path / "en")
    bundle = refit("en", trained, shared).bundle
    assert vocabulary(bundle) == vocabulary(trained) - {"Shibboleth"}
    assert Model.from_bundle(bundle).counts.n_documents == Model.from_bundle(trained).counts.n_documents == 120
    assert counted(bundle, "data") == counted(trained, "data")


def test_the_neutral_model_becomes_one_of_the_language():
    places, rng = "vallée usine école forêt ferme gare plage mine".split(), random.Random(0)
    examples = []
    for number in range(60):
        wanted, other = rng.choice(places[:4]), rng.choice(places[4:])
        text = "Nous étudions la pollution pendant {} jours dans une {} et dans une {} qui sont au nord."
        examples.append(
            Example(Document(str(number), "", text.format(number, *rng.sample([wanted, other], 2)), "fr", (wanted,)))
        )
    bundle = refit("fr", Bundle.read(STARTERS / "xx"), examples[:50]).bundle
    results = Extractor({bundle.language: bundle}).extract([example.document for example in examples[50:]], top=1)
    assert [(r.keyphrases[0].phrase,) for r in results] == [example.document.keyphrases for example in examples[50:]]


def test_too_few_documents_are_refused_with_the_number_that_is_missing(scorer_only):
    training, held_out = ([e for e in made_up(60) if is_held_out(e.document.id) == side] for side in (False, True))
    with pytest.raises(TrainingError, match="needs 5 more to train on and 2 more, completely labelled, to test with"):
        refit("en", scorer_only, training[:20] + held_out[:3] + [replace(held_out[3], is_complete=False)])
    with pytest.raises(TrainingError, match="needs 25 more to train on and 5 more"):
        refit("en", scorer_only, [])
    assert refit("en", scorer_only, training[:25] + held_out[:5]).figures["held_out"] == 5


def test_reviews_that_only_accept_are_refused(scorer_only):
    examples = [replace(example, is_complete=is_held_out(example.document.id)) for example in made_up(60)]
    with pytest.raises(TrainingError, match="both right and wrong phrases"):
        refit("en", scorer_only, examples)


def test_blind_lists_are_preferred_for_the_test():
    blind = [replace(example, listed=("listed",)) for example in made_up(40)]
    reviews = [replace(example, listed=()) for example in made_up(40, start=40)]
    documents, is_blind = choose_tests(reviews + blind, learnt=())
    assert (is_blind, [document.keyphrases for document in documents]) == (True, [("listed",)] * 40)
    documents, is_blind = choose_tests(reviews + blind[:3], learnt=())
    assert (is_blind, len(documents)) == (False, 43)


def test_no_document_joins_the_calibration_share_after_it_was_trained_on():
    training = [e.document for e in divide("en", made_up(1500), lambda _: None)[0]]
    trained_on = set()
    for size in (50, 100, 400, 800, 1100, 1500):
        documents = [document for document in training if int(document.id) < size]
        share = set(calibration_share(documents))
        assert 0.07 < len(share) / len(documents) < 0.33
        assert not share & trained_on
        trained_on |= set(documents) - share


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the shared samples")
def test_labels_that_never_match_are_reported_and_refused():
    cases = map(json.loads, (SHARED / "samples" / "cases.jsonl").read_text(encoding="utf-8").splitlines())
    case = next(case for case in cases if case["id"] == "labels-never-match") | {"id": TRAINING_IDS[0]}
    spanish, lines = Bundle.read(STARTERS / "es"), []
    with pytest.raises(TrainingError, match="too few"):
        refit("es", spanish, [Example(parse_document(case | {"keyphrases": case["labels"]}))], report=lines.append)
    assert "2 of 3 labels found" in lines[-2]
    assert lines[-1].endswith(": Sociología")
    with pytest.raises(TrainingError, match="no positive example"):
        refit("es", spanish, [Example(parse_document(case | {"keyphrases": ["Sociología"]}))])


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the shared corpora")
def test_the_starters_own_documents_are_not_counted_or_learnt_again(starter):
    documents = islice(read_documents([str(SHARED / "corpora" / "acm-train.jsonl.gz")]), 100)
    examples = [Example(replace(d, keyphrases=(*d.keyphrases, "added")), listed=d.keyphrases) for d in documents]
    candidate = refit("en", starter, examples)
    assert Model.from_bundle(candidate.bundle).counts.n_documents == Model.from_bundle(starter).counts.n_documents
    assert all(candidate.bundle.files[name] == starter.files[name] for name in (TAGGER, FUSION))
    assert not candidate.is_better
