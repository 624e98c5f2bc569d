"""Parsers in child processes, uploads, and what the caller knows of a file."""

import gzip
import io
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest
from typer.testing import CliRunner

from keyx.cli import app
from keyx.documents import Deletion, Document
from keyx.errors import InvalidOption
from keyx.sources import Refusal, formats, parsers, read_documents, read_upload

# A parser that does what its file says.
FAULTY = """
import ctypes, os, time
from keyx.documents import Document

def read(source):
    order = source.read(100).decode()
    if order == "crash":
        ctypes.string_at(0)
    if order == "hang":
        source.path.with_suffix(".pid").write_text(f"{os.getpid()}\\n")
        ctypes.PyDLL(None).sleep(100)
    if order == "swell":
        bytearray(3_000_000_000)
    if order == "raise":
        raise KeyError("odd")
    if order == "meet":  # Ends only if another file is being read at the same time.
        source.path.with_suffix(".here").touch()
        while len(list(source.path.parent.glob("*.here"))) < 2:
            time.sleep(0.01)
    print("noise")
    yield Document(source.name, order, str(os.getpid()))
"""
OAI = """<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><ListRecords>
<record><header status="deleted"><identifier>gone</identifier></header></record>
<record><header><identifier>kept</identifier></header><metadata>
<title xmlns="http://purl.org/dc/elements/1.1/">Water quality in rivers</title></metadata></record>
</ListRecords></OAI-PMH>"""


@pytest.fixture
def orders(tmp_path, monkeypatch):
    (tmp_path / "faulty.py").write_text(FAULTY)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(formats._SUFFIXES, ".pdf", replace(formats.PDF, reader="faulty:read"))

    def write(*orders):
        (folder := tmp_path / "files").mkdir()
        for number, order in enumerate(orders):
            (folder / f"{number:02}.pdf").write_text(order)
        return str(folder)

    return write


def is_alive(pid):
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return False
    return True


def keyx(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_a_file_that_crashes_hangs_or_swells_a_parser_fails_alone(orders, monkeypatch):
    monkeypatch.setattr(parsers, "MAX_SECONDS", 3)
    items = list(read_documents([orders("a", "crash", "b", "hang", "c", "swell", "raise", "d")]))
    assert [item.cause if isinstance(item, Refusal) else item.title for item in items] == [
        "a",
        "the PDF parser crashed, or ran past its limit of memory (Segmentation fault)",
        "b",
        "the PDF parser took longer than the limit of 3 seconds",
        "c",
        "reading it takes more than the limit of memory",
        "the parser failed (KeyError: 'odd')",
        "d",
    ]


def test_files_are_read_side_by_side_in_order_by_a_few_children_that_then_end(orders):
    wanted = ["meet", "meet", *map(str, range(60))]
    documents = list(read_documents([orders(*wanted)]))
    children = {document.text for document in documents}
    assert [document.title for document in documents] == wanted
    assert 2 <= len(children) <= parsers.files_at_once()
    assert not any(map(is_alive, children))


def test_a_slow_consumer_is_not_taken_for_a_slow_parser(orders, monkeypatch):
    monkeypatch.setattr(parsers, "MAX_SECONDS", 2)
    items = read_documents([orders("a", "b", *"c" * parsers.files_at_once())])
    next(items)
    time.sleep(2.2)
    assert all(isinstance(item, Document) for item in items)


def test_ctrl_c_leaves_no_child(orders, tmp_path):
    folder = orders("hang")
    script = (
        "import dataclasses, keyx.cli, keyx.sources.formats as f;"
        "f._SUFFIXES['.pdf'] = dataclasses.replace(f.PDF, reader='faulty:read'); keyx.cli.main()"
    )
    path = os.pathsep.join([str(tmp_path), *sys.path])
    command = [sys.executable, "-c", script, "evaluate", folder]
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": path}, stderr=subprocess.PIPE) as process:
        note = Path(folder, "00.pid")
        while process.poll() is None and not (note.exists() and note.read_text()):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (130, b"")
    assert not is_alive(note.read_text())


def test_a_packed_file_is_unpacked_for_its_parser_and_a_large_one_refused(tmp_path, monkeypatch):
    (packed := tmp_path / "d.md.gz").write_bytes(gzip.compress(b"# Water\n\nRivers"))
    assert list(read_documents([str(packed)])) == [Document(str(packed.resolve()), "Water", "Rivers")]
    (tmp_path / "e.md").write_text("# Water\n\nRivers")
    monkeypatch.setitem(formats._SUFFIXES, ".md", replace(formats.MARKDOWN, max_bytes=10))
    causes = [item.cause for item in read_documents([str(tmp_path)])]
    assert causes == ["the file is larger than the limit of 10 bytes for its format"] * 2


def test_a_saved_pages_own_folder_is_passed_over(tmp_path):
    for name in ("page.html", "page_files/frame.html", "other_files/a.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    assert [document.text for document in read_documents([str(tmp_path)])] == ["other_files/a.txt", "page.html"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.txt", "ID\tTítulo\r\n1\tAgua\r\n".encode("utf-16")),
        ("export", b"Informe\n\nid;title\n1;Agua\n"),
        ("d.csv", b"id,title\n1,Agua\n"),
        ("export", json.dumps({"id": 1, "title": "Agua"}, indent=2).encode()),
        ("d.jsonl", b'[{"id": 1, "title": "Agua"}]'),
    ],
)
def test_records_are_known_by_their_content(name, content):
    assert [(item.id, item.title) for item in read_upload(name, io.BytesIO(content))] == [("1", "Agua")]


def test_prose_that_names_fields_is_no_table():
    text = "Id, title, text\nare the three fields."
    assert [item.text for item in read_upload("d.txt", io.BytesIO(text.encode()))] == [text]


def test_uploads_from_many_threads_keep_apart_and_get_ids_from_their_content():
    def upload(number):
        [document] = read_upload("/etc/d.md", io.BytesIO(b"Number %d" % (number % 30)))
        return document

    with ThreadPoolExecutor(12) as threads:
        documents = list(threads.map(upload, range(60)))
    assert [document.text for document in documents] == [f"Number {number % 30}" for number in range(60)]
    assert len({document.id for document in documents}) == 30
    assert all(document.id.startswith("upload-") for document in documents)


def test_an_upload_that_is_dropped_halfway_does_not_reach_the_next():
    items = read_upload("d.xml", io.BytesIO(OAI.encode()))
    assert next(items) == Deletion("gone")
    items.close()
    assert [document.text for document in read_upload("d.md", io.BytesIO(b"Rivers"))] == ["Rivers"]


def test_the_record_wins_but_for_its_text():
    record = {
        "id": 7,
        "title": "Agua",
        "text": "Resumen",
        "language": "spa",
        "keyphrases": [],
        "modified": "2024-05-31",
    }
    content = b"---\ntitle: Water\nlang: en\nkeywords: rivers\n---\n"
    expected = Document("7", "Agua", "Rivers", "es", (), datetime(2024, 5, 31, tzinfo=UTC))
    assert list(read_upload("d.md", io.BytesIO(content + b"Rivers"), record)) == [expected]
    note = "the file holds no text, so only the title and abstract were used"
    assert list(read_upload("d.md", io.BytesIO(content), record)) == [replace(expected, text="Resumen", note=note)]


def test_a_record_is_for_one_document(tmp_path):
    [refusal] = read_upload("d.xml", io.BytesIO(OAI.encode()), {"id": "x"})
    assert "holds records with their own ids" in refusal.cause
    [refusal] = read_upload("d.txt", io.BytesIO(b"Rivers"), {"title": 7})
    assert "'title' must be a string" in refusal.cause
    with pytest.raises(InvalidOption, match="for a single file"):
        read_documents([str(tmp_path)], record={"id": "x"})


def test_the_commands_take_a_files_record_a_tables_options_and_deletions(tmp_path, monkeypatch):
    (tmp_path / "empty.md").touch()
    (tmp_path / "d.csv").write_text("clave,nombre\ngone,Soil erosion\n")
    (tmp_path / "page.xml").write_text(OAI)
    run = keyx("extract", tmp_path / "empty.md", "--id", "7", "--title", "Soil", "--abstract", "Erosion of slopes",
               "--format", "jsonl", "--mode", "fast")  # fmt: skip
    result = json.loads(run.stdout)
    assert (result["id"], {found["field"] for found in result["keyphrases"]}) == ("7", {"title", "text"})
    monkeypatch.setenv("KEYX_HOME", str(tmp_path / "home"))
    assert "1 new" in keyx("ingest", tmp_path / "d.csv", "--column", "id=clave", "--column", "title=nombre").stderr
    assert "1 new, 1 deleted" in keyx("ingest", tmp_path / "page.xml").stderr
