import random
import runpy
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

import pytest

from keyx.documents import Document
from keyx.evaluation import evaluate, metric_form
from keyx.sources import read_documents

SHARED = Path(__file__).parents[3] / "shared"


@pytest.mark.parametrize(
    ("phrase", "language", "form"),
    [
        ("Neural-Networks", "en", "neural network"),
        ("classiﬁcation", "en", "classif"),
        ("generalization", "en", "gener"),  # Snowball would keep "general".
        ("Redes neuronales", "es", "red neuronal"),
        ("evaluación", "es", "evalu"),
        ("niños", "es", "nin"),
        ("Cafés", None, "cafes"),
        ("Cafés", "zh", "cafes"),
        ("++", "en", ""),
    ],
)
def test_metric_form(phrase, language, form):
    assert metric_form(phrase, language) == form


def test_a_worked_example():
    documents = [
        Document("a", "Neural networks", "for parsing", "en", ("neural network", "parsing", "syntax")),
        Document("b", "", "A party", "en", ("art",)),
        Document("unlabelled", "", "Water", "en"),
    ]
    predicted = [["Neural networks", "neural network", "b", "c", "d", "syntax", "parsing"], [], ["water"]]
    # In a, ranks 1, 5 and 6 of six distinct phrases are right, and "syntax" is absent. So is b's only label.
    assert evaluate(documents, predicted) == {
        "F1@5": 25.0,  # (4/8 + 0) / 2
        "F1@10": 23.1,  # (6/13 + 0) / 2
        "F1@15": 16.7,  # (6/18 + 0) / 2
        "F1@M": 60.0,  # 6 / (6 + 4)
        "present F1@5": 28.6,  # 2/7
        "present F1@10": 33.3,  # 4/12
        "present F1@15": 23.5,  # 4/17
        "present F1@M": 50.0,  # 4 / (6 + 2)
    }


def test_nothing_to_score_gives_zeros():
    assert set(evaluate([], []).values()) == {0.0}


def test_predictions_must_pair_with_documents():
    with pytest.raises(ValueError, match="shorter"):
        evaluate([Document("a")], [])


@pytest.mark.skipif(not (SHARED / "tools/score.py").exists(), reason="needs the reference scorer and its corpora")
@pytest.mark.parametrize("corpus", ["acm", "papyrus", "psych-es", "wicc"])
def test_agrees_with_the_reference_scorer(corpus):
    documents = list(islice(read_documents([str(SHARED / f"corpora/{corpus}-test.jsonl.gz")]), 100))
    # The reference joins by id, and psych-es repeats some.
    documents = [replace(document, id=str(n)) for n, document in enumerate(documents)]
    rng = random.Random(0)
    pools = [[*d.keyphrases, *map(str.upper, d.keyphrases), *d.text.split()[:20], "?"] for d in documents]
    predicted = [rng.choices(pool, k=rng.randrange(25)) for pool in pools]
    score = runpy.run_path(str(SHARED / "tools/score.py"))["score"]
    by_id = {document.id: phrases for document, phrases in zip(documents, predicted, strict=True)}
    assert evaluate(documents, predicted) == score(list(map(asdict, documents)), by_id)
