"""Labels through the command line, in and out of files."""

import csv
import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keyx.curation.review import Review, ReviewedPhrase
from keyx.exports import labels as writers
from keyx.sources import ReadOptions, Refusal
from keyx.sources.labels import read_labels

from .harness import Site, document

IDS = ["007", "=1+1"]


def read(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    items = read_labels(str(path), ReadOptions(), "login")
    return [item.cause if isinstance(item, Refusal) else (item.id, *map(str, item.decisions)) for item in items]


def decided(site, identifier):
    review = site.client.labels.review(identifier)
    made = [(str(made), made.curator, made.origin, made.at) for made in review.decisions]
    return made + [(phrase, review.imported_by, "import", review.imported_at) for phrase in review.imported]


def test_several_phrases_typed_into_one_spare_row_are_several(tmp_path):
    sheet = 'id,phrase,score,status,decision\n1,"tides; risk, high;",,,\n1,a; b,0.5,suggested,no\n'
    assert read(tmp_path / "d.csv", sheet) == [("1", "add tides", "add risk, high"), ("1", "reject a; b")]


def test_a_sheet_goes_out_is_filled_in_and_comes_back(embedded, tmp_path):
    embedded.client.submit([document(IDS[0], keyphrases=["bogs"]), document(IDS[1], 1), document("other", 2)])
    embedded.client.wait()
    embedded.client.labels.add(IDS[1], "earlier")
    sheet = tmp_path / "review.xlsx"
    assert embedded.run("labels", "export", *IDS, "--output", sheet).returncode == 0
    assert embedded.run("labels", "import", sheet).stderr.endswith(" with no decision\n")
    book = openpyxl.load_workbook(sheet)
    rows = {(row[0].value, row[2].value): row for row in book.active.iter_rows(min_row=2)}
    assert all(cell.data_type != "f" for row in rows.values() for cell in row)
    rows["007", "peatland drainage"][5].value = "Sí"
    rows["007", "peatland"][5].value = 0
    rows["007", "winter rainfall"][6].value = "rainfall"
    rows["007", None][5].value = "finished"
    rows["'=1+1", None][2].value = "tides"
    book.active.append(["nobody", None, "tides", None, None, "add"])
    book.save(sheet)
    run = embedded.run("labels", "import", sheet, "--curator", "desk 2")
    assert run.returncode == 1 and "no document has the id 'nobody'" in run.stderr
    assert "Labels: 1 accepted, 1 rejected, 1 added, 1 edited, 1 reviews finished" in run.stderr
    assert [keyphrase.phrase for keyphrase in embedded.client.get("007").keyphrases] == [
        "peatland drainage",
        "rainfall",
    ]
    assert [made[:3] for made in decided(embedded, IDS[1])] == [
        ("add earlier", None, "review"),
        ("add tides", "desk 2", "import"),
    ]
    assert "Labels: 5 known already" in embedded.run("labels", "import", sheet).stderr

    for phrases in (["first"], ["second", "third"]):
        assert embedded.run("labels", "import", embedded.file([{"id": "other", "keyphrases": phrases}])).returncode == 0
    assert "imported: second; third" in embedded.run("labels", "show", "other").stdout
    assert "second" not in [row[2] for row in embedded.phrases()]

    (tmp_path / "labels.jsonl").write_text(embedded.run("labels", "export", "--format", "jsonl").stdout)
    (tmp_path / "elsewhere").mkdir()
    elsewhere = Site(tmp_path / "elsewhere")
    elsewhere.client.submit(map(document, [*IDS, "other"]))
    for _ in range(2):
        assert elsewhere.run("labels", "import", tmp_path / "labels.jsonl").returncode == 0
    assert all(decided(elsewhere, name) == decided(embedded, name) for name in [*IDS, "other"])
    elsewhere.close()


def test_keyxs_own_results_are_not_taken_as_labels(embedded, tmp_path):
    embedded.client.submit([document("a")])
    embedded.client.wait()
    for format in ("csv", "jsonl"):
        [cause] = read(tmp_path / f"results.{format}", embedded.run("export", "--format", format).stdout)
        assert "are no labels" in cause


def test_commands_record_decisions_and_blocks(embedded):
    embedded.client.submit([document("a")])
    embedded.client.wait()
    for command in (("reject", "a", "field station"), ("edit", "a", "peatland drainage", "drainage"), ("finish", "a")):
        assert embedded.run("labels", *command, "--curator", "desk 1").returncode == 0
    assert embedded.run("labels", "undo", "a").stderr == "Undone: finish\n"
    embedded.run("labels", "block", "Winter rainfalls")
    assert embedded.run("labels", "blocked").stdout == "Winter rainfalls\n"
    assert [row[2] for row in embedded.phrases()] == ["drainage", "peatland"]
    assert "desk 1 (review): reject field station" in embedded.run("labels", "show", "a").stdout
    assert embedded.run("labels", "add", "b", "bogs").stderr == "keyx: no document has the id 'b'\n"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.csv",
            "Revisión\r\n\r\nID;Frase;Decisión\r\n12.0;año;SÍ\r\n12;niño;rechazar\r\n12;;Terminado\r\n".encode(
                "cp1252"
            ),
            [("12", "accept año"), ("12", "reject niño"), ("12", "finish")],
        ),
        ("a.csv", "id,phrase,decision\n1,bogs,\n", [("1",)]),
        ("a.csv", "id,phrase,decision\n1,bogs,x\n", ["the decision 'x' is not clear; write yes, no, add or finished"]),
        ("a.csv", "id,phrase,decision\n1,,yes\n,bogs,no\n", ["the phrase is missing", "a document needs an 'id'"]),
        (
            "a.tsv",
            "id\tPalabras clave\n1\tagua; ríos\n2\t\n1\tpeces\n",
            [("1", "list agua", "list ríos", "list peces"), ("2",)],
        ),
        ("a.jsonl", '{"id": 1, "phrase": "bogs", "decision": false}\n', [("1", "reject bogs")]),
        ("a.jsonl", '{"id": 1, "keyphrases": "bogs; mires"}\n', [("1", "list bogs", "list mires")]),
        ("a.pdf", "%PDF-1.4", ["labels come as JSON Lines, CSV, TSV or xlsx, not as PDF"]),
    ],
)
def test_files_as_people_write_them(tmp_path, name, content, expected):
    assert read(tmp_path / name, content) == expected


TEXT = st.text(st.sampled_from("=+-@';,\"añ \x1b"), max_size=6).map(lambda text: " ".join(f"{text}z".split()))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(identifier=TEXT, phrase=TEXT)
def test_any_id_and_phrase_survive_a_sheet(tmp_path_factory, identifier, phrase):
    suggested = [ReviewedPhrase(phrase, "suggested", 0.5, None, None, None, None)]
    out = io.StringIO()
    writers.write_csv([Review(identifier, "T", "", "en", "done", None, None, suggested, False, [], [], [], [])], out)
    headings, row, _ = csv.reader(io.StringIO(out.getvalue()))
    filled = io.StringIO()
    csv.writer(filled).writerows([headings, [*row[:5], "no", ""]])
    assert read(tmp_path_factory.getbasetemp() / "sheet.csv", filled.getvalue()) == [(identifier, f"reject {phrase}")]
