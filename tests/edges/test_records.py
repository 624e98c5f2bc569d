import csv
import gzip
import io
import json
import random
import zipfile
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import openpyxl
import pytest

from keyx.documents import Document
from keyx.errors import InvalidDocument
from keyx.sources import ReadOptions, Refusal, delimited, json_records, read_documents, read_upload
from keyx.sources.source import Source
from keyx.sources.tables import read_rows

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"
HEADINGS = ["id", "title", "abstract", "keywords", "language"]
ROWS = [
    ["1", 'El "año"; hoy, sí', "La minería\ndaña los ríos – aquí", "minería; ríos", "es_ES"],
    ["2", "Soil", "<p>Erosion</p>", "", "English"],
]
DOCUMENTS = [
    Document("1", ROWS[0][1], ROWS[0][2], "es", ("minería", "ríos")),
    Document("2", "Soil", "<p>Erosion</p>", "en", ()),
]


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(name, data, **options):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return list(read_documents([name], options=ReadOptions(**options)))

    return read


def table(rows, delimiter=",", line_end="\n", **dialect):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n", **dialect).writerows(rows)
    return out.getvalue().replace("\n", line_end)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_a_table_reads_the_same_however_saved(read, encoding, delimiter):
    spanish = [" ID ", "TÍTULO", "Resumen:", "Palabras clave", "Idioma"]
    untidy = [["Tesis, 2024; lista"], [], spanish, [""] * 5, ROWS[0], [], spanish, ["2.0", *ROWS[1][1:], "", ""]]
    assert read("d.csv", table([HEADINGS, *ROWS], delimiter).encode(encoding)) == DOCUMENTS
    assert read("d.tsv.gz", gzip.compress(table(untidy, delimiter, "\r\n").encode(encoding))) == DOCUMENTS
    assert read("d.csv", (f"sep={delimiter}\n" + table([HEADINGS, *ROWS], delimiter)).encode(encoding)) == DOCUMENTS


def test_any_text_survives_any_dialect(read):
    rng = random.Random(1)
    for _ in range(150):
        texts = ["a" + "".join(rng.choices("añ ,;\t|\"'\n=\\€", k=rng.randrange(30))) + "z" for _ in range(8)]
        rows = [[f"r{n}", texts[n], texts[n + 4]] for n in range(4)]
        quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        saved = table(
            [["id", "title", "text"], *rows], rng.choice(",;\t|"), rng.choice(["\n", "\r\n", "\r"]), quoting=quoting
        )
        encoding = rng.choice(["utf-8", "utf-16", "cp1252"])
        assert read("d.csv", saved.encode(encoding)) == [Document(*row) for row in rows]


@pytest.mark.parametrize("name", ["d.csv", "d.json", "d.jsonl"])
def test_damage_gives_documents_or_refusals_and_never_a_crash(read, name):
    records = [dict(zip(HEADINGS, row, strict=True)) | {"year": 1.5, "more": [{"a": None}]} for row in ROWS]
    whole = {"d.csv": table([HEADINGS, *ROWS]), "d.json": json.dumps(records), "d.jsonl": json.dumps(records[0])}[name]
    rng, kinds = random.Random(2), set()
    for _ in range(300):
        data = bytearray(whole.encode())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(3)] = rng.choice(
                [b'"', b"\0", b"\xff", b"[", b"}", b"\n", b",", b"\\ud800", b"e999"]
            )
        kinds |= set(map(type, read(name, bytes(data))))
    assert kinds == {Document, Refusal}


def test_a_bad_row_is_refused_alone_with_its_line(read):
    items = read("d.csv", 'id,title\n1,"a\nb"\n,x\n3,"open\n4,"d"\n5,e,f\n1.23457E+11,g\n7,\n8,"Said" he\n9,"cut\n10,j')
    assert [(d.id, d.title) for d in items if isinstance(d, Document)] == [
        ("1", "a\nb"),
        ("4", "d"),
        ("8", "Said he"),
        ("10", "j"),
    ]
    causes = {item.line: item.cause for item in items if isinstance(item, Refusal)}
    expected = {
        4: "needs an 'id'",
        5: "quote",
        7: "3 cells",
        8: "format that column as text",
        9: "'title'",
        11: "quote",
    }
    assert causes.keys() == expected.keys()
    assert all(words in causes[line] for line, words in expected.items())


def test_tsv_may_have_no_quoting(read):
    titles = ['"Soft" power', '"Open', "Plain"]
    assert [d.title for d in read("d.tsv", "id\ttitle\n" + "".join(f"1\t{t}\n" for t in titles))] == titles


@pytest.mark.parametrize(("cell", "id_"), [("007", "007"), ("12,0", "12"), ('="007"', "007"), ("1.10", "1.10")])
def test_ids_are_kept_as_they_were_typed(read, cell, id_):
    assert read("d.csv", table([["id", "title"], [cell, "x"]], ";"))[0].id == id_


def test_unknown_headings_name_the_option_that_settles_them(read):
    data = "Lista\nSignatura;Nombre;Notas\n7;Agua;Ríos\n"
    [refusal] = read("d.csv", data)
    assert "'Signatura', 'Nombre', 'Notas'" in refusal.cause
    assert "--column id=HEADING" in refusal.cause
    assert read("d.csv", data, columns=(("id", "signatura"), ("text", "NOTAS"))) == [Document("7", text="Ríos")]
    assert "no column for title" in read("d.csv", "id,text\n1,x", columns=(("title", "gone"),))[0].cause
    assert read("d.csv", "id,text,tags\n1,x,y", columns=(("keyphrases", ""),)) == [Document("1", text="x")]


def test_named_columns_make_a_table_of_a_txt_file(read):
    assert read("d.txt", "UT\tTI\n7\tAgua\n", columns=(("id", "UT"), ("title", "TI"))) == [Document("7", "Agua")]


@pytest.mark.parametrize("heading", ["Key", "EID", "PMID", "Submission ID"])
def test_an_export_s_own_id_outranks_a_doi_that_some_records_lack(read, heading):
    assert read("d.csv", f"DOI,Title,{heading}\n,Agua,7\n") == [Document("7", "Agua")]


def test_a_refused_cell_names_the_option_that_settles_it(read):
    no_id, no_date = read("d.csv", "DOI,title,modified\n,a,\n10.1/b,b,yes\n")
    assert "'DOI' is empty; --column id=HEADING" in no_id.cause
    assert "--column modified=" in no_date.cause


@pytest.mark.parametrize(("cell", "language"), [("Español (México)", "es"), ("ESP", "es"), ("Ing.", "en")])
def test_languages_as_people_type_them(read, cell, language):
    assert read("d.csv", f"id,title,idioma\n1,x,{cell}")[0].language == language


def test_a_class_in_a_cell_takes_no_keyword_with_it(read):
    cell = "551.48; agua; Ciencias::Física, química; https://purl.org/ocde#1.05; ríos"
    assert read("d.csv", table([["id", "title", "keywords"], [1, "x", cell]]))[0].keyphrases == ("agua", "ríos")


def test_with_no_language_the_title_s_picks_the_abstract(read):
    data = "id,dc.description.abstract[en],dc.description.abstract[es],dc.title[es]\n1,Rivers,Ríos,Agua"
    assert read("d.csv", data) == [Document("1", "Agua", "Ríos", "es")]


def test_dates_that_a_spreadsheet_rewrote(read):
    def dates(cell, **options):
        return read("d.csv", f"id;title;modified\n1;x;{cell}", **options)[0]

    for cell in ("2024-05-31T21:30:00Z", "31/05/2024 21:30", "5/31/24 9:30 PM", "2024/5/31 21:30:00 UTC"):
        assert dates(cell).modified == datetime(2024, 5, 31, 21, 30, tzinfo=UTC)
    for cell in ("2024-01-05", "5 Jan 2024", "05-ene-24", "5 de enero de 2024", "45296"):
        assert dates(cell).modified == datetime(2024, 1, 5, tzinfo=UTC)
    assert "--date-order" in dates("01/02/2024").cause
    assert dates("01/02/2024", date_order="dmy").modified == datetime(2024, 2, 1, tzinfo=UTC)


def test_a_bilingual_sheet_gives_one_language(read):
    data = "id,Título,Title,Resumen,Abstract,Keywords,Palabras clave,Subjects,Idioma\n"
    data += "1,Agua,Water,Ríos,Rivers,river,río,QA76,{}"
    assert read("d.csv", data.format("")) == [Document("1", "Agua", "Ríos", "es", ("río",))]
    assert read("d.csv", data.format("Inglés")) == [Document("1", "Water", "Rivers", "en", ("river",))]


def test_a_dspace_export(read):
    record = {
        "id": "4d24f4c9-0000-4c17-a1df-6043112c6f9c",
        "collection": "123/1",
        "dc.description.abstract[en_US]": "Rivers",
        "dc.description.abstract[es]": "",
        "dc.description.abstract[es_ES]": "Ríos||Lagos",
        "dc.description.provenance[en]": "Submitted by somebody",
        "dc.description.sponsorship[es]": "Ministerio",
        "dc.description[es]": "Una nota",
        "dc.identifier.uri": "http://hdl.handle.net/123/45",
        "dc.language.iso[en_US]": "spa",
        "dc.subject": "Embarazo, alto riesgo||Ciencias::Hidrología",
        "dc.subject[]": "agua::a1b2::600",
        "dc.subject[en]": "water",
        "dc.subject.ddc[es]": "Ciencias de la tierra",
        "dc.subject.keyx[es]": "de keyx",
        "dc.title.alternative[en]": "Water",
        "dc.title[es]": "Agua",
        "local.subject.keyx[es]": "de keyx",
    }
    assert read("d.csv", table([record, record.values()])) == [
        Document(record["id"], "Agua", "Ríos\n\nLagos", "es", ("Embarazo, alto riesgo", "agua"))
    ]


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs the sample files")
def test_a_real_dspace_export():
    documents = list(read_documents([str(SAMPLES / "dspace" / "export_viu.csv")]))
    assert [(d.language, d.keyphrases, d.text[:11]) for d in documents] == [("en", ("Immigration",), "Certificate")] * 5


def test_a_workbook_reads_as_its_csv(read):
    rows = [["Tesis"], [], [None, *HEADINGS], [None, 1, *ROWS[0][1:]], [], [None, 2.0, *ROWS[1][1:]]]
    rows[-1].append("A note in the margin")
    assert read("d.xlsx", workbook(notes=[["Read me"]], data=rows, hidden=rows)) == DOCUMENTS
    dated = [["id", "title", "modified"], [1, "a_x000D_\nb", datetime(2024, 1, 2)], [12345678901234567890, "x"]]
    first, second = read("d.xlsx", workbook(data=dated))
    assert first == Document("1", "a\nb", modified=datetime(2024, 1, 2, tzinfo=UTC))
    assert (second.line, "format that column as text" in second.cause) == (3, True)


def test_several_sheets_of_records_need_a_choice(read):
    book = workbook(old=[HEADINGS, ROWS[0]], new=[HEADINGS, ROWS[1]])
    assert "'old', 'new'); choose one with --sheet" in read("d.xlsx", book)[0].cause
    assert read("d.xlsx", book, sheet="New") == DOCUMENTS[1:]
    assert "no sheet is called" in read("d.xlsx", book, sheet="other")[0].cause


@pytest.mark.parametrize(
    ("old", "new", "cause"), [(b"</sheetData>", b"<", "damaged"), (b'<row r="3"', b'<row r="99999999999"', "limit")]
)
def test_a_spoilt_sheet_keeps_the_rows_before_the_fault(read, old, new, cause):
    with (
        zipfile.ZipFile(io.BytesIO(workbook(a=[HEADINGS, *ROWS]))) as book,
        zipfile.ZipFile(out := io.BytesIO(), "w") as copy,
    ):
        for name in book.namelist():
            copy.writestr(name, book.read(name).replace(old, new))
    first, *_, last = read("d.xlsx", out.getvalue())
    assert first == DOCUMENTS[0]
    assert cause in last.cause


def test_other_callers_choose_their_own_headings():
    def rows(data):
        wanted = {"id": ["id"], "phrase": ["phrase", "frase"], "decision": ["decisión"], "by": ["curator"]}
        return list(read_rows(Source("d", None, data, io.BytesIO(data)), wanted, ["id", "phrase"]))

    assert rows(b"Review\nFRASE;Decision;ID\n\n agua ;no;7") == [(4, {"id": "7", "phrase": "agua", "decision": "no"})]
    with pytest.raises(InvalidDocument, match="two columns are headed 'frase'"):
        rows(b"id,frase,Frase\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_json_reads_as_a_table_does(read, encoding):
    records = [dict(zip(HEADINGS, row, strict=True)) for row in ROWS]
    records[0] |= {"id": 1.0, "keywords": ["minería", "ríos"], "authors": [{"id": "not this"}]}

    def saved(*values, **style):
        return "\n".join(json.dumps(value, ensure_ascii=False, **style) for value in values).encode(encoding)

    assert read("d.json", saved(records, indent=2)) == DOCUMENTS
    assert read("d.json", saved({"total": 2, "records": records})) == DOCUMENTS
    assert read("d.json", saved({"data": [], **records[0]}, indent=2)) == DOCUMENTS[:1]
    assert read("d.json", saved(*records)) == read("d.jsonl", saved(*records)) == DOCUMENTS


def test_keyx_s_own_keys_win_and_are_taken_exactly(read):
    record = {"id": " 1.0", "text": " a ", "abstract": "b", "keyphrases": ["x, y"], "tags": "z", "lastmod": "never"}
    assert read("d.jsonl", json.dumps(record)) == [Document(" 1.0", text=" a ", keyphrases=("x, y",))]
    assert read("d.jsonl", json.dumps(record), columns=(("text", "abstract"),))[0].text == "b"


@pytest.mark.parametrize("empty", ['""', "null", "NaN"])
def test_an_empty_text_does_not_hide_the_abstract(read, empty):
    assert read("d.jsonl", f'{{"id": 1, "text": {empty}, "abstract": "Ríos"}}') == [Document("1", text="Ríos")]


def test_a_list_under_an_unknown_key_is_named_as_the_cause(read):
    [refusal] = read("d.json", '{"hits": {"hits": [{"id": 1, "title": "Agua"}]}}')
    assert "under a key such as 'records'" in refusal.cause


@pytest.mark.parametrize(
    ("tail", "cause"),
    [('{"id": 2, "te', "not valid JSON"), ("[" * 100_000, "nested deeper"), ('"' + "x" * 2_000_000, "longer than")],
    ids=["cut", "deep", "long"],
)
def test_json_records_before_a_fault_are_kept(read, monkeypatch, tail, cause):
    monkeypatch.setattr(json_records, "MAX_LINE_CHARS", 1_000_000)
    bad, good, last = read("d.json", '[{"text": "x"}, {"id": 1, "text": "x"}, ' + tail)
    assert (bad.cause, good.id) == ("record 1: a document needs an 'id'", "1")
    assert "from record 3 on" in last.cause
    assert cause in last.cause


@pytest.mark.parametrize("tail", ["x" * 2_000_000, 'a","b\n' * 400_000], ids=["line", "quotes"])
def test_an_endless_row_ends_the_file(read, monkeypatch, tail):
    monkeypatch.setattr(delimited, "MAX_ROW_CHARS", 300_000)
    *items, last = read("d.csv", "id,title\n" + "1,a\n" * 200 + tail)
    assert items[0] == Document("1", "a")
    assert "cannot read from here on" in last.cause


@pytest.mark.parametrize(
    ("name", "start", "row"), [("d.csv", "id,text\n", "1,water\n"), ("d.json", "[", '{"id":1,"text":"a"},')]
)
def test_records_are_read_as_they_are_asked_for(name, start, row):
    stream = io.BytesIO((start + row * 300_000).encode())
    assert [document.id for document in islice(read_upload(name, stream), 2)] == ["1", "1"]
    assert stream.tell() < len(stream.getvalue()) / 4


def test_two_stray_quotes_do_not_join_the_rows_of_a_tsv_file(read):
    rows = [("1", '"Hard pipes', "Flow"), ("2", "Soil", "Erosion"), ("3", 'Pipes of 12"', "Rust")]
    table = "".join("\t".join(row) + "\n" for row in [("id", "title", "text"), *rows, ("4", '"Two\nlines"', "Rain")])
    assert read("a.tsv", table) == [Document(*row) for row in [*rows, ("4", "Two\nlines", "Rain")]]
