import pytest

from keyx.bundles import STARTERS, Bundle
from keyx.model import Model
from keyx.text.characters import spelling

PAPER = """Carbon in peat bogs
Department of Ecology, Harbour University
© 2020 Moorland Press

Contents
Introduction 1
Glaciers and moraines ........ 3
Volcanoes 9
References 12

Acknowledgements
I thank my grandmother and the ferry crew.

1. Introduction
Peat bogs store carbon. Drainage of peat bogs releases carbon to the air, and fires release more of it.
Journal of Wetlands 12.
The water table sets the pace. The Harbour University farm lowered its water table by a metre.
Journal of Wetlands 13.

References
[1] Peat bogs and beavers. Tundra Books.

Appendix A
Sphagnum was weighed.
"""


def candidates_of(text):
    found = Model.from_bundle(Bundle.read(STARTERS / "en")).analyzer([("", text)])
    spans = zip(found.tokens.start[found.first], found.tokens.end[found.last], strict=True)
    phrases = [spelling(found.tokens.text[start:end]).lower() for start, end in spans]
    return dict(zip(phrases, zip(found.count.tolist(), found.n_cited.tolist(), strict=True), strict=True))


def test_only_the_paper_itself_gives_phrases():
    found = candidates_of(PAPER)
    words = set(" ".join(found).split())
    assert not words & {"ecology", "moorland", "glaciers", "volcanoes", "grandmother", "ferry", "beavers", "tundra"}
    assert {"water table", "sphagnum", "harbour university"} <= set(found)


def test_references_count_apart_and_a_running_head_counts_once():
    found = candidates_of(PAPER)
    assert found["peat bogs"] == (3, 1)
    assert found["wetlands"] == (1, 0)


def test_a_first_line_that_names_a_university_is_the_title():
    assert "dropout" in candidates_of("Dropout at Harbour University\nFew students leave.")


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Malaria kills.\nFunding: a trust.\nFindings: Bed nets cut mortality.", "mortality"),
        ("Libraries need them all.\nReferences matter\nCatalogues are full of citations.", "citations"),
        ("Energy.\nSolar grew in 2019\nWind doubled in 2020\nCoal fell in 2021\nStorage boomed in 2022", "coal"),
        ("Plotting y versus x gives de Broglie wavelengths.", "wavelengths"),
    ],
)
def test_prose_that_only_looks_like_an_aside_is_read(text, kept):
    assert kept in candidates_of(text)


def test_a_long_rule_of_marks_is_cut_short():
    tokens = Model.from_bundle(Bundle.read(STARTERS / "en")).analyzer([("", "Peat " + "_" * 5000 + " bogs")]).tokens
    assert len(tokens) < 15
    assert tokens.is_word.sum() == 2
