import random

import pytest

from keyx.sources.keywords import split_keywords


@pytest.mark.parametrize(
    ("values", "keywords"),
    [
        (["agua, minería, Perú."], ["agua", "minería", "Perú"]),
        (["agua;minería ;; Agua;"], ["agua", "minería"]),
        (["agua||minería | ríos"], ["agua", "minería", "ríos"]),
        (["agua\nminería\r\nríos"], ["agua", "minería", "ríos"]),
        (["calidad\n      del agua"], ["calidad del agua"]),
        (["agua - minería - ríos"], ["agua", "minería", "ríos"]),
        (["Agua. Minería. Ríos andinos."], ["Agua", "Minería", "Ríos andinos"]),
        (["Palabras clave: agua · col·lecció"], ["agua", "col·lecció"]),
        (["['agua', \"women's health\", 'a, b']"], ["agua", "women's health", "a, b"]),
        (["<p>R&amp;D</p><p><i>E. coli</i></p>"], ["R&D", "E. coli"]),
        (["Pregnancy, high-risk; Obesity"], ["Pregnancy, high-risk", "Obesity"]),
        (["Leukemia, Myeloid, Acute", "Aged", "Humans"], ["Leukemia, Myeloid, Acute", "Aged", "Humans"]),
        (["Engineering", "steel, rust, paint"], ["Engineering", "steel", "rust", "paint"]),
        (["Neruda, Pablo, 1904-1973"], ["Neruda, Pablo, 1904-1973"]),
        (["Water -- Lima, Peru"], ["Water -- Lima, Peru"]),
        (["Diabetes Mellitus, Type 2"], ["Diabetes Mellitus, Type 2"]),
        (["1,2-dioxin, N,N-dimethyl, metals (Hg, Pb)"], ["1,2-dioxin", "N,N-dimethyl", "metals (Hg, Pb)"]),
        (["C++, .NET, TCP/IP, U.S., Pinus spp."], ["C++", ".NET", "TCP/IP", "U.S.", "Pinus spp."]),
        (["", " ", "-", "N/A", "[]"], []),
    ],
)
def test_packed_keywords(values, keywords):
    assert split_keywords(values) == keywords


def test_any_list_comes_back_whatever_packs_it():
    rng = random.Random(0)
    words = "agua río año suelo x-ray C++ H5N1 women's ADN minería".split()
    for _ in range(300):
        keywords = list(dict.fromkeys(" ".join(rng.sample(words, rng.randint(1, 3))) for _ in range(rng.randint(1, 9))))
        separator = rng.choice(["; ", ";", ", ", "||", " | ", "\n", " • "])
        assert split_keywords([separator.join(keywords) + rng.choice(["", separator])]) == keywords
        assert split_keywords(keywords) == keywords
