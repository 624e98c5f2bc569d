import gzip
import io
import json
import os
import random
import sys
import tracemalloc
from itertools import islice

import pytest

from keyx.documents import MAX_TEXT_CHARS, Document
from keyx.errors import InvalidOption
from keyx.sources import Refusal, jsonl, plain, read_documents

TEXT = "La minería\n\ndaña los ríos “andinos” – aquí"
RECORDS = [{"id": "a", "title": "Año\u2028nuevo\x85", "text": TEXT}, {"id": 2, "text": "C++", "language": "eng"}]
DOCUMENTS = [Document("a", "Año\u2028nuevo\x85", TEXT), Document("2", text="C++", language="en")]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Save bytes under a name, or pipe them in as '-', and read them back."""
    monkeypatch.chdir(tmp_path)

    def read(name, data, language=None):
        if name == "-":
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        else:
            (tmp_path / name).write_bytes(data)
        return list(read_documents([name], language))

    return read


def numbered(count):
    return b"".join(b'{"id": %d, "text": "%a"}\n' % (n, random.Random(n).random()) for n in range(count))


@pytest.mark.parametrize("name", ["d.jsonl", "D.NDJSON", "d.jsonl.txt", "export", "-"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\n \n\n"])
def test_json_lines_read_the_same_however_saved(read, name, encoding, line_end):
    data = LINES.replace("\n", line_end).encode(encoding)
    assert read(name, data) == read(name, gzip.compress(data)) == DOCUMENTS


def test_joined_files_read_as_one(read):
    assert read("d.jsonl", LINES.encode("utf-8-sig") * 2 + b"\x1a") == DOCUMENTS * 2
    assert read("d.jsonl.gz", gzip.compress(LINES.encode()) * 2) == DOCUMENTS * 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_plain_text_reads_the_same_however_saved(read, tmp_path, encoding, line_end):
    expected = Document(str(tmp_path.resolve() / "d.txt"), text=TEXT)
    assert read("d.txt", TEXT.replace("\n", line_end).encode(encoding)) == [expected]


def test_a_linked_text_has_the_id_of_its_target(tmp_path):
    (tmp_path / "real.txt").write_text("Water")
    (tmp_path / "link.txt").symlink_to("real.txt")
    assert [d.id for d in read_documents([str(tmp_path / "link.txt")])] == [str(tmp_path.resolve() / "real.txt")]


def test_piped_texts_get_ids_from_their_content(read):
    [first], [again], [other] = read("-", b"Water"), read("-", b"Water"), read("-", b"Soil")
    assert first.text == "Water"
    assert first.id == again.id != other.id


def test_an_empty_text_is_a_document_and_an_empty_record_file_is_none(read):
    assert [document.text for document in read("d.txt", b"")] == [""]
    assert read("d.jsonl", b"") == []


@pytest.mark.parametrize("name", ["d.jsonl", "-"])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"id": "x", "text": "cut', "not valid JSON"),
        (b"a stray note", "not valid JSON"),
        (b"[1, 2]", "not a list"),
        (b'{"text": "no id"}', "needs an 'id'"),
        (b'{"id": "x", "text": 7}', "'text' must be a string"),
        (b'{"a": ' * 100_000, "nested too deeply"),
        (b'{"id": ' + b"9" * 5_000 + b"}", "too many digits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_is_refused_alone(read, name, line, cause):
    refusal, *rest = read(name, line + b"\n" + LINES.encode())
    assert str(refusal).startswith(f"{'<stdin>' if name == '-' else name}:1: ")
    assert cause in refusal.cause
    assert rest == DOCUMENTS


def test_a_file_of_nothing_but_bad_records_is_given_up(read):
    *refusals, last = read("d.jsonl", b"{}\n" * 9_999 + b'{"id": 1, "text": ""}\n' + b"{}\n" * 1_000_000)
    assert len(refusals) == 20_000
    assert str(last) == "d.jsonl: gave up after the limit of 10,000 bad records in a row"


def test_line_numbers_count_blank_lines(read):
    assert [refusal.line for refusal in read("d.jsonl", b"\r\n{\r\n\r\n{")] == [2, 4]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("d.pdf", b"%PDF-1.7\nplain looking", "PDF"),
        ("d.txt", b"%PDF-1.7\nplain looking", "PDF"),
        ("-", b"%PDF-1.7\nplain looking", "PDF"),
        ("d.txt.gz", gzip.compress(b"%PDF-1.7"), "PDF"),
        ("d.docx", b"PK\x03\x04", "damaged or cut short"),
        ("d.txt", b"{\\rtf1 Water}", "RTF"),
        ("d.pdf", b"", "the file is empty"),
        ("d.png", b"Water", ".png"),
        ("d.pdf", b"\n<!DOCTYPE html><p>Log in", "a web page, not PDF"),
        ("d.odt", b"PK\x03\x04", "ODT"),
        ("d.docx", b"\xd0\xcf\x11\xe0", "with a password"),
        ("d.xml", b"<!-- a map --><svg/>", "XML whose root is <svg>"),
        ("d.xml", b"<article><para>DocBook</para></article>", "neither a JATS article nor"),
        ("-", '<?xml version="1.0"?><a/>'.encode("utf-16"), "XML"),
        ("d.txt", random.Random(0).randbytes(2_000), "binary"),
        ("d.jsonl", random.Random(0).randbytes(20_000), "binary"),
        ("d.txt", TEXT.encode("utf-16-le"), "no byte-order mark"),
        ("d.txt", TEXT.encode("utf-16")[:-1], "damaged"),
        ("d.txt.gz", gzip.compress(TEXT.encode())[:-9], "cut short"),
        ("d.jsonl.gz", b"\x1f\x8b" + b"x" * 50, "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_and_damaged_files_are_refused_by_name(read, name, data, cause):
    [refusal] = read(name, data)
    assert refusal.line is None
    assert cause in refusal.cause


def test_a_folder_is_read_in_order_past_its_bad_files(tmp_path):
    (tmp_path / "c").mkdir()
    for name in ("a.pdf", "b.txt", "c/d.txt", ".DS_Store", "Thumbs.db"):
        (tmp_path / name).write_text(name)
    (tmp_path / "c/loop").symlink_to(tmp_path)
    (tmp_path / "e.txt").symlink_to("gone")
    os.mkfifo(tmp_path / "f.txt")
    items = read_documents([str(tmp_path / "missing"), str(tmp_path)])
    seen = [item.text if isinstance(item, Document) else "!" + os.path.relpath(item.file, tmp_path) for item in items]
    assert seen == ["!missing", "!a.pdf", "b.txt", "c/d.txt", "!c/loop", "!e.txt", "!f.txt"]


def test_an_empty_folder_or_path_is_refused(tmp_path):
    causes = [refusal.cause for refusal in read_documents([str(tmp_path), ""])]
    assert causes == ["the folder holds no files", "the path is empty"]


def test_the_language_option_replaces_every_tag(read):
    assert [document.language for document in read("d.jsonl", LINES.encode(), "es_ES")] == ["es", "es"]
    with pytest.raises(InvalidOption, match="not a language code"):
        read_documents([], "not a tag")


def test_records_before_a_cut_in_gzip_are_kept(read):
    packed = gzip.compress(numbered(3_000))
    *documents, refusal = read("d.jsonl.gz", packed[: len(packed) // 2])
    assert [document.id for document in documents] == [str(n) for n in range(refusal.line - 1)]
    assert len(documents) > 1_000
    assert "cut short" in refusal.cause


def test_records_are_read_as_they_are_asked_for(monkeypatch):
    pipe = io.BytesIO(numbered(10_000))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pipe))
    documents = read_documents(["-"])
    assert [document.id for document in islice(documents, 2)] == ["0", "1"]
    assert pipe.tell() < len(pipe.getvalue()) / 2


@pytest.mark.parametrize("excess", [1, 2, 30_000_000])
def test_an_oversized_line_is_dropped_without_being_held(tmp_path, monkeypatch, excess):
    monkeypatch.setattr(jsonl, "MAX_LINE_CHARS", 1_000)
    path = tmp_path / "d.jsonl"
    path.write_bytes(b"x" * (1_000 + excess) + b"\n" + LINES.encode())
    tracemalloc.start()
    refusal, *rest = read_documents([str(path)])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "longer than the limit" in refusal.cause
    assert rest == DOCUMENTS
    assert peak < 10_000_000


def test_the_longest_text_fits_and_longer_ones_are_refused(read):
    text = ("año " * MAX_TEXT_CHARS)[:MAX_TEXT_CHARS]
    assert read("d.jsonl", json.dumps({"id": "x", "text": text}).encode()) == [Document("x", text=text)]
    assert "the limit is 10,000,000" in read("d.txt", b"x" * (MAX_TEXT_CHARS + 1))[0].cause
    assert "larger than the limit" in read("d.txt", b"x" * (plain.MAX_FILE_BYTES + 1))[0].cause


@pytest.mark.parametrize("name", ["bomb.txt.gz", "bomb.jsonl.gz"])
def test_a_gzip_bomb_is_refused(read, name):
    [refusal] = read(name, gzip.compress(b"x" * 10_000_000) * 1_000)
    assert isinstance(refusal, Refusal)
    assert "limit" in refusal.cause
