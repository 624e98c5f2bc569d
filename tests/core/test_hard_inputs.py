"""Small, model-written inputs of the kinds that keyphrase extractors get wrong."""

import json
import re
from pathlib import Path

import pytest

INPUTS = json.loads(Path(__file__).with_name("hard_inputs.json").read_text(encoding="utf-8"))
FRONT_MATTER = (
    "Submitted in partial fulfilment of the requirements for the degree. "
    "I thank my family, my supervisor and the department for their support. All rights reserved. "
)


@pytest.fixture
def result(extractor):
    return lambda name, **changes: extractor.extract([INPUTS[name] | changes])[0]


@pytest.fixture
def phrases(result):
    return lambda name, **changes: [keyphrase.phrase for keyphrase in result(name, **changes).keyphrases]


def lower(phrases):
    return [phrase.lower() for phrase in phrases]


def words(phrases):
    return set(" ".join(lower(phrases)).split())


def test_terms_with_hyphens_and_digits_stay_whole(phrases):
    found = phrases("hyphen-digit-terms")
    assert {"H5N1", "IL-6"} <= set(found[:5])
    assert not words(found) & {"il", "6", "19", "covid"}


def test_names_keep_their_capitals_and_nouns_have_none(phrases):
    assert {"Cordillera Blanca", "Perú", "deshielo", "glaciares"} <= set(phrases("proper-name-case"))


def test_phrases_are_not_stems(phrases):
    assert set(phrases("stems-shown")[:2]) == {"community libraries", "rural economies"}


def test_no_phrase_holds_or_crosses_punctuation(phrases):
    found = phrases("punctuation-runs")
    assert found[0] == "soberanía alimentaria"
    assert lower(found).count("soberanía alimentaria") == 1
    assert all(re.fullmatch(r"[^\W_]+( [^\W_]+)*", phrase) for phrase in found)
    assert all(phrase in INPUTS["punctuation-runs"]["text"] for phrase in found)


def test_singular_and_plural_are_one_entry(phrases):
    found = lower(phrases("plural-duplicates"))
    assert sum(phrase in ("red neuronal", "redes neuronales") for phrase in found) == 1
    assert sum(phrase in ("serie temporal", "series temporales") for phrase in found) == 1


def test_scores_are_ordered_probabilities_and_repeatable(result):
    scores = [keyphrase.score for keyphrase in result("score-range").keyphrases]
    assert len(scores) >= 3
    assert scores == sorted(scores, reverse=True)
    assert all(0 < score < 1 for score in scores)
    assert result("score-range") == result("score-range")


def test_one_word(phrases):
    assert phrases("single-candidate") == ["Photosynthesis"]


def test_no_candidates_gives_a_reason(result):
    found = result("no-candidates")
    assert (found.state, found.keyphrases) == ("skipped", [])
    assert "no phrase" in found.reason


def test_over_a_million_characters_are_read_to_the_end(phrases):
    text = INPUTS["over-a-million"]["text"] * 20_000 + "Sinkholes form. Farmers fear sinkholes. Sinkholes grow."
    assert {"groundwater recharge", "karst aquifers", "sinkholes"} <= set(lower(phrases("over-a-million", text=text)))


def test_a_topic_after_front_matter(phrases):
    found = phrases("late-topic", text=FRONT_MATTER * 12 + INPUTS["late-topic"]["text"])
    assert {"mangrove restoration", "blue carbon"} <= set(found[:5])
    assert "abstract" not in words(found)


def test_an_abstract_in_a_second_language_gives_no_phrases(phrases):
    found = phrases("bilingual-abstract")
    assert "deserción escolar" in found
    assert not words(found) & {"abstract", "school", "dropout", "child", "labour", "areas"}


def test_nul_is_a_space(phrases):
    found = phrases("nul-byte")
    assert "tidal energy" in found
    assert "\0" not in "".join(found)


def test_detached_accents(phrases):
    found = phrases("detached-accents")
    assert found[0] == "educación matemática"
    assert not words(found) & {"educaci", "on", "matem", "atica"}


def test_line_end_hyphens(phrases):
    found = phrases("line-end-hyphens")
    assert found[0] == "wastewater treatment"
    assert not words(found) & {"treat", "ment", "nitro", "gen", "costeffective", "waste-water"}


def test_an_unreadable_text_gives_way_to_the_title(result):
    found = result("cid-garbage")
    assert found.state == "done"
    assert "unreadable" in found.reason
    assert {keyphrase.field for keyphrase in found.keyphrases} == {"title"}
    assert "Pesca artesanal" in [keyphrase.phrase for keyphrase in found.keyphrases]
    assert result("cid-garbage", title="").state == "skipped"


def test_markup(phrases):
    found = phrases("html-in-abstract")
    assert "Escherichia coli" in found
    assert "biofilm formation" in lower(found)
    assert not words(found) & {"p", "i", "em", "strong", "nbsp", "amp", "lt"}
