import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keyx.documents import Document, parse_document, storable
from keyx.sources import Refusal, read_documents

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
records = st.lists(st.fixed_dictionaries({"id": st.integers(), "title": st.text(), "text": st.text()}), max_size=4)
prose = st.text("abcdefghijklmnopqrstuvwxyz áéíóúñ.,\n", max_size=200)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def read(name, data):
        (folder / name).write_bytes(data)
        return list(read_documents([str(folder / name)]))

    return read


def lines(records, end="\n", escaped=False):
    return "".join(json.dumps(record, ensure_ascii=escaped) + end for record in records)


@seeded
@given(records, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n", "\r"]), st.booleans())
def test_any_records_come_back(read, records, encoding, end, escaped):
    assert read("d.jsonl", lines(records, end, escaped).encode(encoding)) == list(map(parse_document, records))


@seeded
@given(prose, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
def test_any_prose_comes_back(read, text, encoding):
    assert [document.text for document in read("d.txt", text.encode(encoding))] == [text]


@seeded
@given(st.binary(max_size=300))
def test_no_bytes_between_two_records_harm_them(read, junk):
    items = read("d.jsonl", '{"id": 1, "text": "ñ"}\n'.encode() + junk + '\n{"id": 2, "text": "é"}'.encode())
    assert [items[0], items[-1]] == [Document("1", text="ñ"), Document("2", text="é")]


@seeded
@given(st.sampled_from(["d.txt", "d.jsonl"]), st.sampled_from([b"", b"\xff\xfe", b"\x1f\x8b\x08", b'{"']), st.binary())
def test_any_bytes_give_storable_documents_or_refusals(read, name, opening, data):
    for item in read(name, opening + data):
        assert item.cause if isinstance(item, Refusal) else storable(item.text) == item.text


@seeded
@given(records, st.data())
def test_gzip_cut_anywhere_is_reported(read, records, data):
    packed = gzip.compress(lines(records).encode())
    *documents, last = read("d.jsonl.gz", packed[: data.draw(st.integers(2, len(packed) - 1))])
    assert "cut short" in last.cause
    assert documents == list(map(parse_document, records))[: len(documents)]
