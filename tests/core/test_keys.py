import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keyx.text.keys import phrase_key
from keyx.text.words import key_hashes


@pytest.mark.parametrize(
    ("language", "spellings"),
    [
        ("en", "Neural Network|neural networks|NEURAL NETWORKS|neural-network|neural networks."),
        ("en", "waste water|waste-water|wastewater"),
        ("en", "case study|case studies"),
        ("en", "analysis|analyses"),
        ("en", "hypothesis|hypotheses"),
        ("en", "process|processes"),
        ("en", "approach|approaches"),
        ("en", "cache|caches"),
        ("en", "virus|viruses"),
        ("en", "bias|biases"),
        ("en", "matrix|matrices"),
        ("en", "child|children"),
        ("en", "Nash equilibrium|Nash equilibria"),
        ("en", "movie|movies"),
        ("en", "GPU|GPUs|gpus"),
        ("en", "PC|PCs"),
        ("en", "naïve Bayes|naive bayes"),
        ("en", "master's thesis|Master’s Theses"),
        ("es", "red neuronal|Redes Neuronales"),
        ("es", "POLITICAS PUBLICAS|política pública"),
        ("es", "serie temporal|series temporales"),
        ("es", "país|países"),
        ("es", "mes|meses"),
        ("es", "clase|clases"),
        ("es", "luz|luces"),
        ("es", "índice|índices"),
        ("es", "ley|leyes"),
        ("es", "interés|intereses"),
        ("es", "educación|educaciones|educacio\u0301n"),
    ],
)
def test_spellings_of_one_phrase_meet(language, spellings):
    assert len({phrase_key(phrase, language) for phrase in spellings.split("|")}) == 1


@pytest.mark.parametrize(
    ("language", "phrases"),
    [
        ("en", "university|universe|universal"),
        ("en", "C|C++|C#"),
        ("en", "cluster|clustering"),
        ("en", "new|news"),
        ("en", "aid|AIDS"),
        ("en", "GP|GPS"),
        ("en", "net|.NET"),
        ("en", "plan|plane"),
        ("en", "Web 2.0|Web 20"),
        ("es", "año|ano"),
        ("es", "política|político"),
        ("es", "caso|casa"),
    ],
)
def test_other_phrases_stay_apart(language, phrases):
    assert len({phrase_key(phrase, language) for phrase in phrases.split("|")}) == phrases.count("|") + 1


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text("abcesiuzñóS1", min_size=1, max_size=8), min_size=1, max_size=4), st.sampled_from(["en", "es"]))
def test_a_phrase_hashes_as_its_words_do_end_to_end(words, language):
    composed = 0
    for value, shift in zip(*key_hashes(phrase_key(word, language) for word in words), strict=True):
        composed = (composed * int(shift) + int(value)) % 2**64
    assert composed == int(key_hashes([phrase_key(" ".join(words), language)])[0][0])
    assert phrase_key("-".join(words), language) == phrase_key(" ".join(words), language)
