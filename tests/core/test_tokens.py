import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keyx.text import tokenizer as tokenizer_module
from keyx.text.characters import INVISIBLE, spelling
from keyx.text.reading import tokenize
from keyx.text.tokenizer import Tokenizer

ENGLISH = Tokenizer("en")


def sentences(text, tokenizer=ENGLISH):
    tokens = tokenize([("", text)], tokenizer)
    words = zip(tokens.sentence[tokens.is_word], tokens.word[tokens.is_word], strict=True)
    runs = itertools.groupby(words, key=lambda pair: pair[0])
    return [" ".join(tokens.words.spellings[word] for _, word in run) for _, run in runs]


@pytest.mark.parametrize(
    "term", "C++ C# .NET IL-6 H5N1 TCP/IP R&D 5G 802.11 NF-κB CD4+ Node.js O'Brien Mann–Whitney U.S.".split()
)
def test_a_term_is_one_word(term):
    assert sentences(f"({term}), and") == [f"{term} and"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("«reform»--say___farmers—now", ["reform say farmers now"]),
        ("See https://example.org/a-b or me@example.org, e.g. here", ["See or here"]),
        ("See doi:10.1000/xyz, github.com/a/b and [this](https://x.org/a_b) too", ["See and too"]),
        ("Lack of vitamin D. Rickets follows", ["Lack of vitamin D.", "Rickets follows"]),
        ("E. coli in the St. Lawrence", ["E. coli in the St. Lawrence"]),
        ("Methods\nSoil samples\nwere dried\n\nthen weighed", ["Methods", "Soil samples were dried", "then weighed"]),
        ("Journal of Peat 12. Bogs grow. Journal of Peat 13.", ["Journal of Peat 12", "Bogs grow"]),
        ("Bogs grow. Las turberas de la isla crecen.", ["Bogs grow"]),
    ],
)
def test_words_and_sentences(text, expected):
    assert sentences(text) == expected


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.text(
        st.sampled_from("ab C.,-+#(')\n\u00ad\u200b\u0301é\x1c\u3000/") | st.characters(codec="utf-8"), max_size=150
    )
)
def test_tokens_cover_the_text_at_their_offsets(text):
    pieces = ENGLISH(f" {text}")
    spans = [f" {text}"[start:end] for start, end in zip(pieces.start, pieces.end, strict=True)]
    assert [spelling(span) for span in spans] == [pieces.words.spellings[word] for word in pieces.word]
    unseen = dict.fromkeys(map(ord, INVISIBLE))
    assert "".join(spans).translate(unseen) == "".join(text.split()).translate(unseen)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.from_regex(r"(St|Dr|[abÉ1]{1,3})(-[aB2]{1,2})?[.,;:)]?", fullmatch=True)
    | st.text(st.sampled_from("aBl1-'&–·,/+#\\:()”._@"), min_size=1, max_size=8)
)
def test_chunks_are_cut_as_spacy_would_cut_them(chunk):
    pieces = ENGLISH(f" {chunk}")
    assert [pieces.words.spellings[word] for word in pieces.word] == [token.text for token in ENGLISH._spacy(chunk)]


def test_catalan_keeps_its_middle_dot_and_parts_its_elisions():
    assert sentences("L'ús de la intel·ligència", Tokenizer("ca")) == ["L ús de la intel·ligència"]


def test_a_long_run_without_spaces_keeps_its_words():
    assert sentences("peat," * 60 + "!" * 5000) == [" ".join(["peat"] * 60)]


def test_the_cache_is_bounded_and_forgetting_changes_nothing(monkeypatch):
    monkeypatch.setattr(tokenizer_module, "MAX_CACHED_CHARS", 200)
    tokenizer = Tokenizer("en")
    for number in range(300):
        assert sentences(f"Strain{number} grew (site{number})", tokenizer) == [f"Strain{number} grew site{number}"]
        assert len(tokenizer._spellings) < 40
