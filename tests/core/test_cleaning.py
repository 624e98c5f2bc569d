import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keyx.text.characters import spelling
from keyx.text.cleaning import clean, is_unreadable
from keyx.text.hyphens import rejoin

DICTIONARY = {"evidence", "based", "treat", "treatment", "data", "base", "database"}
TROUBLE = [
    "<p>",
    "</i>",
    "<!--",
    "-->",
    "<script>",
    "&amp;",
    "&#0;",
    "&nbsp;",
    "&#xD800;",
    "´",
    "˜",
    "¨",
    "ı",
    "Ã©",
    "â€™",
]
TROUBLE += ["(cid:4)", "-\n", "\u00ad", "\r", "\f", " ", "a", "n", "word", "é", "<", ">", "&", ";"]


def repaired(text):
    return rejoin(clean(text), lambda words: [word in DICTIONARY for word in words])


@pytest.mark.parametrize(
    ("given_text", "expected"),
    [
        ("<p><strong>Biofilm</strong> of <em>E.&nbsp;coli</em></p>", "Biofilm of E. coli"),
        ("\x1b[1;32mPeat\x1b[0m bogs", "Peat bogs"),
        ("erosion<sup>1,2</sup> per m<sup>2</sup>", "erosion per m2"),
        ('<named-content type="x">Plasmodium</named-content> <monospace>blastn</monospace>', "Plasmodium blastn"),
        ("&lt;img" + " a=&quot;b c&quot;" * 25 + " hidden&gt;Peat", "Peat"),
        ('Schr\\"odinger, Pe{\\~n}a, $k$-means', "Schrödinger, Peña, k-means"),
        ("educaci ´on matem ´atica, la ´unica", "educación matemática, la única"),
        ("Parkinson´s, O´Brien", "Parkinson's, O'Brien"),
        ("treat- ment, treat-\n\nment, short- term", "treatment, treatment, short- term"),
        ("e-\nlearning", "e-learning"),
        ("H<sub>2</sub>O", "H2O"),
        ('<jats:p xml:lang="en">Peat</jats:p><jats:p>bogs</jats:p>', "Peat bogs"),
        ("&lt;p&gt;Peat&amp;nbsp;bogs&lt;/p&gt;", "Peat bogs"),
        ("a<script>var x = 1 < 2</script> b<!-- note -->", "a b"),
        ("x<y and y>z, p < 0.05, List<T>", "x<y and y>z, p < 0.05, List<T>"),
        ("R&D; AT&T; educaci&oacute;n", "R&D; AT&T; educación"),
        ("educaciÃ³n, EspaÃ±a, itâ€™s", "educación, España, it’s"),
        ("São Tomé, ÂNGULO, pâte", "São Tomé, ÂNGULO, pâte"),
        ("educaci´on matem´atica, Espa˜na, geometr´ıa", "educación matemática, España, geometría"),
        ("educacio´n matema´tica, Espan˜a, geometrı´a", "educación matemática, España, geometría"),
        ("educacio\u0301n, classiﬁcation", "educación, classification"),
        ("treat-\nment, nitro-\r\ngen, data- \nbase", "treatment, nitrogen, database"),
        ("evidence-\nbased, anti-\nInflation, IL-\n6", "evidence-based, anti-Inflation, IL-6"),
        ("Cost-\neffective and cost-effective", "Cost-effective and cost-effective"),
        ("pre-\nand post-test", "pre- and post-test"),
        ("nitro\u00ad\ngen", "nitrogen"),
        ("<i>coli</i>\ngrows", "coli grows"),
        ("cambi´o\nmucho", "cambió mucho"),
    ],
)
def test_repairs(given_text, expected):
    assert spelling(repaired(given_text)) == expected


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(TROUBLE) | st.text(max_size=3), max_size=25).map("".join))
def test_repairs_keep_the_length(text):
    assert len(repaired(text)) == len(text)


@pytest.mark.parametrize("text", ["<a" + " x=&quot;y&quot;" * 200, "&lt;a x=" * 50_000], ids=["quoted", "bare"])
def test_a_tag_that_never_closes_is_text(text):
    # With backtracking, either would take longer than anyone waits.
    assert spelling(clean(text)) == html.unescape(text)


def test_only_a_mostly_lost_text_is_unreadable():
    assert is_unreadable(clean("(cid:47)(cid:68) (cid:83) \ufffd\ufffd"))
    assert not is_unreadable(clean("An e(cid:14)cient method for the study of peat bogs"))
