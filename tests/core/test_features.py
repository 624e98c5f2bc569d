import math

import numpy as np
import pytest

from keyx.bundles import STARTERS, Bundle
from keyx.documents import Document
from keyx.ensemble.counts import CorpusCounts, Count
from keyx.ensemble.evidence import Evidence
from keyx.ensemble.features import feature_matrix
from keyx.model import Model
from keyx.recipes import DEFAULT
from keyx.text.keys import phrase_key
from keyx.text.words import key_hashes
from keyx.training.examples import Corpus
from keyx.training.scorer import take_census

ANALYZER = Model.from_bundle(Bundle.read(STARTERS / "en")).analyzer
# 2 + 6 + 4 words. "soil erosion" starts at words 0, 4 and 8.
WORKED = Document(
    "0", "Soil erosion", "Rain causes soil erosion on farms. Soil erosion is costly.", "en", ("soil erosion",)
)
OTHERS = [
    Document("1", "", "We map soil erosion.", "en", ("Soil Erosion", "maps")),
    Document("2", "", "We measure soil erosion on farms.", "en", ("farms",)),
    Document("3", "", "We study the rain.", "en", ("soil erosion",)),
]


def row(candidates, phrase):
    return candidates.key.tolist().index(int(key_hashes([phrase_key(phrase, "en")])[0][0]))


def evidence(counted, *, leave_out=False):
    counts = take_census(Corpus(counted, ANALYZER)).counts
    ((found, _),) = Corpus([WORKED], ANALYZER, counted=leave_out).evidence(counts)
    return found


@pytest.mark.parametrize(
    ("feature", "expected"),
    [
        ("term_length", 2),
        ("term_frequency", 3 / 12),
        ("idf", math.log(4 / 3)),
        ("tf_idf", math.log(4 / 3) * 3 / 12),
        ("first_occurrence", 0),
        ("position_in_sentence", 2 / 3),
        ("in_title", 1),
        ("members_in_title", 1),
        ("sentence_length", (2 + 6 + 4) / 3 / 6),
        ("z_score", (250 - np.mean([250, 167, 0])) / (np.std([250, 167, 0]) + 0.1)),
        ("last_occurrence", 8 / 12),
        ("spread", 8 / 12),
        ("normalised_frequency", 1),
        ("lowest_position_in_sentence", 0),
        ("highest_position_in_sentence", 2 / 6),
        ("shortest_sentence", 2 / 6),
        ("longest_sentence", 1),
        ("log_frequency", math.log(3)),
        ("keyphraseness", 2),
    ],
)
def test_worked_example(feature, expected):
    found = evidence(OTHERS)
    assert feature_matrix(found, [feature])[row(found.candidates, "soil erosion"), 0] == pytest.approx(
        expected, abs=1e-5
    )


def test_a_training_document_looks_as_it_would_had_it_never_been_counted():
    left_out, unseen = evidence([WORKED, *OTHERS], leave_out=True), evidence(OTHERS)
    assert unseen.corpus.phrases[row(unseen.candidates, "soil erosion"), Count.CHOSEN] == 1
    np.testing.assert_array_equal(
        feature_matrix(left_out, DEFAULT.ensemble.features), feature_matrix(unseen, DEFAULT.ensemble.features)
    )


def test_an_abbreviation_and_its_long_form_get_each_others_counts():
    text = "We train a support vector machine (SVM). The SVM is fast. An SVM beats a forest (CART)."
    candidates = ANALYZER([("", text)])
    counts = take_census(Corpus(OTHERS, ANALYZER)).counts
    theirs = np.expm1(feature_matrix(Evidence.of(candidates, counts), ["abbreviation"])[:, 0])
    rows = [row(candidates, phrase) for phrase in ("support vector machine", "SVM", "vector machine", "forest", "CART")]
    np.testing.assert_allclose(theirs[rows], [3, 1, 0, 0, 0], atol=1e-5)


def test_a_word_broken_at_a_line_end_is_counted_with_the_rest():
    text = "Cost-\neffective waste-\nwater treatment is rare. Wastewater treat-\nment with algae is cost-effective, "
    candidates = ANALYZER([("", text + "and wastewater treatment removes nitro-\ngen.")])
    assert candidates.count[row(candidates, "wastewater treatment")] == 3
    assert "Cost-effective" in candidates.tokens.words.spellings


@pytest.mark.parametrize("text", ["", "of the", "Peat"])
def test_features_are_finite_for_next_to_nothing(text):
    counts: CorpusCounts = take_census(Corpus(OTHERS, ANALYZER)).counts
    candidates = ANALYZER([("", text)])
    features = feature_matrix(
        Evidence(candidates, counts.find(candidates), counts.n_documents), DEFAULT.ensemble.features
    )
    assert len(features) == (text == "Peat")
    assert np.isfinite(features).all()
