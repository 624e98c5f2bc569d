import io
import random
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from keyx.documents import Deletion, Document
from keyx.errors import InvalidDocument
from keyx.sources import read_documents, read_upload
from keyx.sources.oai import read_oai
from keyx.sources.source import Source

SAMPLES = Path(__file__).parents[3] / "shared" / "samples" / "oai"
STAMP = datetime(2024, 5, 31, tzinfo=UTC)
ABSTRACT = "Medimos la calidad del agua en tres ríos andinos afectados por la minería. " * 5 + "Fin."


def header(attributes="", more=""):
    return f"<header{attributes}><identifier> oai:r:1/2 </identifier><datestamp>2024-05-31</datestamp>{more}</header>"


def dc(*fields, more=""):
    """Each field is 'name text' or 'name@language text'."""
    elements = ""
    for field in fields:
        label, _, text = field.partition(" ")
        name, _, language = label.partition("@")
        elements += f"<dc:{name}{f' xml:lang={language!r}' if language else ''}>{escape(text)}</dc:{name}>"
    inner = f"<dc xmlns:dc='http://purl.org/dc/elements/1.1/'>{elements}</dc>"
    return f"<record>{header(more=more)}<metadata>{inner}</metadata></record>"


def response(body):
    return f"<OAI-PMH xmlns='http://www.openarchives.org/OAI/2.0/'>{body}</OAI-PMH>".encode()


def read(*records, data=None):
    data = data or response(f"<ListRecords>{''.join(records)}</ListRecords>")
    return list(read_oai(Source("page", None, data[:4096], io.BytesIO(data))))


def test_a_saved_page_gives_documents_and_deletions(tmp_path):
    deleted = f"<record>{header(' status=' + repr('deleted'))}</record>"
    records = dc("title Agua", "description Ríos\x0bandinos", "language spa", "subject a, b") + deleted
    (tmp_path / "page.xml").write_bytes(response(f"<ListRecords>{records}</ListRecords>"))
    assert list(read_documents([str(tmp_path)])) == [
        Document("oai:r:1/2", "Agua", "Ríos andinos", "es", ("a", "b"), STAMP),
        Deletion("oai:r:1/2", STAMP),
    ]


@pytest.mark.parametrize("count", [255, 256, 257])
def test_a_child_hands_on_every_record_whether_or_not_its_last_answer_is_full(count):
    page = response(f"<ListRecords>{dc('title Agua') * count}</ListRecords>")
    assert [item.title for item in read_upload("page.xml", io.BytesIO(page))] == ["Agua"] * count


def test_an_eprints_record_is_known_by_any_of_its_sets():
    sets = "<setSpec>7374617475733D707562</setSpec><setSpec>driver</setSpec>"
    assert read(dc("title Water", "subject QH Natural history", more=sets))[0].keyphrases is None


def test_localised_fields_are_taken_in_the_record_s_language():
    fields = [
        "title@en-US Water",
        "title@es-ES Agua",
        "subject@es-ES ",
        "subject@en-US river",
        "subject@es-ES río; lago",
    ]
    fields += ["description@en-US Rivers", "description@es-ES Ríos"]
    [spanish], [unstated] = read(dc(*fields, "language spa")), read(dc(*fields))
    assert (spanish.title, spanish.text, spanish.language, spanish.keyphrases) == (
        "Agua",
        "Ríos",
        "es",
        ("río", "lago"),
    )
    assert (unstated.title, unstated.text, unstated.keyphrases) == ("Water", "Rivers", ("river",))


@pytest.mark.parametrize(
    "note",
    [
        "Submitted by somebody on 2020-01-01. No. of bitstreams: 1 " + "checksum " * 60,
        "Made available in DSpace on 2020-01-01",
        "This work was partially funded by " + "the Ministry of Science, " * 8,
        "Tesis (Magíster en Hidrología)",
        "https://example.org/a.pdf",
    ],
    ids=lambda note: note[:12],
)
def test_notes_are_not_the_abstract(note):
    assert (
        read(dc("title x", f"description {note}", f"description {ABSTRACT}", "description 30 cm"))[0].text == ABSTRACT
    )
    assert read(dc("title x", f"description {note}"))[0].text == ""


def test_classes_are_not_keywords():
    classes = ["Ciencias::Agua", "info:eu-repo/classification/ddc/550", "551.48", "370 - Educación", "cc-by"]
    assert read(dc("title x", "subject agua", *(f"subject {name}" for name in classes)))[0].keyphrases == ("agua",)
    eprints = "<setSpec>7374617475733D707562</setSpec>"
    assert read(dc("title x", "subject QA76 Computer software", more=eprints))[0].keyphrases is None


def test_dim_keeps_keyx_s_own_field_and_the_notes_out():
    fields = [
        ("dc", "title", "", "es", "Agua"),
        ("dc", "description", "sponsorship", "es", ABSTRACT),
        ("dc", "description", "abstract", "en", "Rivers"),
        ("dc", "description", "abstract", "es_ES", "Ríos"),
        ("dc", "language", "iso", "en", "es"),
        ("dc", "subject", "", "es", "río"),
        ("dc", "subject", "", "en", "river"),
        ("dc", "subject", "classification", "es", "Hidrología"),
        ("local", "subject", "keyx", "es", "de keyx"),
    ]
    dim = "".join("<field mdschema={!r} element={!r} qualifier={!r} lang={!r}>{}</field>".format(*f) for f in fields)
    record = f"<record>{header()}<metadata><dim xmlns='http://www.dspace.org/xmlns/dspace/dim'>{dim}</dim></metadata></record>"
    assert read(record) == [Document("oai:r:1/2", "Agua", "Ríos", "es", ("río",), STAMP)]


def test_a_record_in_another_format_is_refused_alone():
    refusal, document = read(
        f"<record>{header()}<metadata><record><leader/></record></metadata></record>", dc("title x")
    )
    assert "oai:r:1/2: it has no title or abstract in a format that keyx reads" in refusal.cause
    assert document.title == "x"


def test_errors_and_empty_lists():
    assert read(data=response("<error code='noRecordsMatch'/>")) == []
    with pytest.raises(InvalidDocument, match=r"badArgument \(No\)"):
        read(data=response("<error code='badArgument'>No</error>"))
    with pytest.raises(InvalidDocument, match="holds no records"):
        read(data=response("<Identify/>"))


def test_a_page_cut_anywhere_gives_only_whole_records_and_an_error():
    data = response(f"<ListRecords>{dc('title Agua', f'description {ABSTRACT}') * 3}</ListRecords>")
    for cut in random.Random(0).sample(range(1, len(data)), 200):
        items = []
        with pytest.raises(InvalidDocument):
            items.extend(read_oai(Source("page", None, data[:cut], io.BytesIO(data[:cut]))))
        assert [item.text for item in items] == [ABSTRACT] * data[:cut].count(b"</record>")


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs the sample files")
def test_real_pages():
    items = list(read_documents([str(SAMPLES)]))
    assert Counter(map(type, items)) == {Document: 245, Deletion: 70}
    labels = {label for item in items if isinstance(item, Document) for label in item.keyphrases}
    assert {"gold mining", "Denison, Charles, 1845-1909", "Transformada Wavelet", "ATP/EMTP"} <= labels
