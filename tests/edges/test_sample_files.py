"""Real files, where they lie beside the checkout."""

from pathlib import Path

import pytest

from keyx import Extractor
from keyx.sources import read_documents
from keyx.sources.pdf import LOCKED, SCANNED

SAMPLES = Path(__file__).parents[3] / "shared/samples"
pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs ../shared/samples")


@pytest.fixture(scope="module")
def documents():
    return {
        Path(d.id).name: d for d in read_documents([str(SAMPLES / kind) for kind in ("pdf", "docx", "html", "jats")])
    }


@pytest.fixture(scope="module")
def results(documents):
    return dict(zip(documents, Extractor.load().extract(documents.values()), strict=True))


def phrases(result):
    return [found.phrase.lower() for found in result.keyphrases]


def test_every_file_gives_phrases_in_its_language_or_its_reason(results):
    skipped = {name: result.reason for name, result in results.items() if result.state != "done"}
    assert skipped == {"password_user.pdf": LOCKED, "scanned_no_text.pdf": SCANNED}
    named = {name: name[:2] for name in results if name[2] == "_"}
    assert {name: results[name].language for name in named} == named
    assert "heart failure" in phrases(results["en_2col_hindawi.pdf"])[:5]
    assert "garbled" in results["es_2col_partly_garbled.pdf"].reason


@pytest.mark.parametrize("pair", [("es_tinf-33-e200057.pdf", "tinf-33-e200057.xml"), ("es_scielo_y.html", "es_y.xml")])
def test_an_article_gives_much_the_same_in_two_formats(documents, results, pair):
    assert documents[pair[0]].title == documents[pair[1]].title
    assert len(set(phrases(results[pair[0]])) & set(phrases(results[pair[1]]))) >= 6


@pytest.mark.parametrize(
    ("name", "furniture"),
    [
        ("en_2col_hindawi.pdf", "Rehabilitation Research and Practice"),
        ("es_2col_partly_garbled.pdf", "enero-febrero"),
        ("es_tinf-33-e200057.pdf", "UN ESTUDIO DE RESPONSABILIDAD"),
        ("en_plos_one.html", "Subject Area"),
    ],
)
def test_running_heads_and_menus_are_gone(documents, name, furniture):
    assert furniture not in documents[name].text


def test_labels_are_the_authors_own(documents):
    assert documents["en_plos_one.html"].keyphrases is None
    assert documents["tinf-33-e200057.xml"].keyphrases[1:3] == ("Málaga", "Páginas web")
    assert documents["es_rsp-48-2-0322.xml"].keyphrases[0] == "Infecciones Estreptocócicas, epidemiologia"
