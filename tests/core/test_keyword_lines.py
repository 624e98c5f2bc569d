import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keyx.documents import Document
from keyx.text.characters import spelling
from keyx.text.cleaning import clean
from keyx.text.keyword_lines import take_keyword_lines
from keyx.training.run import by_language

BEFORE, AFTER = "Bogs store carbon.", "Drainage releases it, and rewetting is the usual remedy that managers choose."


@pytest.mark.parametrize(
    "line",
    [
        "\nKeywords: peat, water table, E. coli\n\n",
        "\nKEY WORDS\r\nPeat; water table; E. coli.\r\n",
        "\nIndex Terms—peat, water\ntable, E. coli.\n",
        "\nPalabras\xa0claves: peat - water ta-\nble - E. coli\n12\n",
        "\nPalabras clave. Peat. Water table.\nE. coli.\n",
        "\nKeywords Peat · Water table · E. coli\n\n",
        "\n**Keywords:** peat | water table | E. coli\n\n",
        "\n## Keywords\n\n- peat\n- water table\n- E. coli\n\n",
        "<p><b>Keywords</b>: peat, water table, <i>E. coli</i></p>",
        " Keywords: peat, water table, E. coli. ",
    ],
)
def test_a_list_is_returned_and_hidden_and_nothing_else_is(line):
    text = clean(BEFORE + line + AFTER)
    shown, declared = take_keyword_lines(text)
    assert [phrase.lower() for phrase in declared] == ["peat", "water table", "e. coli"]
    assert re.findall("[A-Za-z]+", shown) == re.findall("[A-Za-z]+", BEFORE + AFTER)
    assert shown.index(AFTER) == text.index(AFTER)


def test_one_list_for_each_language_and_a_heading_ends_it():
    text = "Palabras clave: turba, GIS\nKeywords: peat, GIS\n1. Introduction\nBogs grow."
    shown, declared = take_keyword_lines(text)
    assert declared == ["turba", "GIS", "peat"]
    assert spelling(shown) == "1. Introduction Bogs grow."


def test_the_next_sentence_is_no_part_of_the_list():
    shown, declared = take_keyword_lines(
        "Keywords: neural networks, vision\nConvolutional networks classify images well."
    )
    assert (declared, spelling(shown)) == (
        ["neural networks", "vision"],
        "Convolutional networks classify images well.",
    )


def test_semicolons_keep_a_qualifier_with_its_term():
    assert take_keyword_lines("Keywords: Pregnancy, high-risk; Obesity")[1] == ["Pregnancy, high-risk", "Obesity"]


@pytest.mark.parametrize(
    "text",
    [
        "We match pages to extracted\nkeywords. The pages, the ads and the queries are vectors.",
        "Search is hard.\nKeywords are chosen by authors, editors and indexers.",
        "We used three keywords: peat, bog and fen.",
        "Keyword-based search over databases is hard.",
        "Keyword Spotting, Speaker Verification and Speech Recognition on microcontrollers.",
        "Keyword search is effective, cheap and simple.",
    ],
)
def test_prose_about_keywords_is_left_alone(text):
    assert take_keyword_lines(text) == (text, [])


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(["Keywords", "Palabras clave", ":", ".", ",", ";", " ", "\n", "-", "peat", "A", "1"])))
def test_any_text_keeps_its_length_and_only_loses_characters(pieces):
    text = "".join(pieces)
    shown, declared = take_keyword_lines(text)
    assert all(now == was or now.isspace() for was, now in zip(text, shown, strict=True))
    assert all(phrase and phrase == phrase.strip() for phrase in declared)


def test_no_model_sees_the_list(extractor):
    text = f"{BEFORE} {AFTER}"
    listed, plain = extractor.extract([f"{text}\nKeywords: paludiculture, sphagnum", text])
    assert listed.declared == ["paludiculture", "sphagnum"]
    assert listed.keyphrases == plain.keyphrases
    (trained_on,) = by_language([Document("1", "", f"{text}\nKeywords: sphagnum", "en", ("x",))], ["en"], print)["en"]
    assert trained_on.text.strip() == text
