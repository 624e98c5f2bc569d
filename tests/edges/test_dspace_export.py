import csv
import io
from uuid import UUID

import pytest

from keyx.errors import InvalidOption
from keyx.exports.dspace import Tally, batch_files
from keyx.exports.items import Items, uuid_in
from keyx.exports.targets import fill_folder, whole_file
from keyx.results import Keyphrase, Result

A, B, C = (str(UUID(int=number)) for number in (10, 11, 12))


def result(id_, language, *phrases):
    return Result(id_, "done", language=language, keyphrases=[Keyphrase(phrase, 0.5) for phrase in phrases])


def files(*results):
    tally = Tally()
    return {name: list(csv.reader(io.StringIO(text))) for name, text in batch_files(results, uuid_in, tally)}, tally


@pytest.fixture
def items(tmp_path):
    rows = f"id,collection,dc.identifier.uri[],dc.identifier.uri[en]\n{A},123/1,http://hdl.handle.net/123/45||https://doi.org/10.1/x,\n"
    rows += f"{B},123/1,,https://r.example/xmlui/handle/UNI/7||hdl:123/9\n{C},123/1,hdl:123/9,\n"
    (tmp_path / "items.csv").write_text(rows, "utf-8-sig")
    return Items(tmp_path / "items.csv")


def test_a_file_for_each_language_with_no_empty_cell():
    found, tally = files(
        result(A.upper(), "es", "agua", 'ríos, "andinos"'),
        result(B, "en", "soil"),
        result(C, "en"),
        result(A, "en", "again"),
        result("+", "en", "a new item"),
    )
    assert found == {
        "keyx-en-001.csv": [["id", "local.subject.keyx[en]"], [B, "soil"]],
        "keyx-es-001.csv": [["id", "local.subject.keyx[es]"], [A, 'agua||ríos, "andinos"']],
    }
    assert (tally.items, tally.without_keyphrases, tally.repeated, tally.first_without_uuid) == (2, 1, 1, "+")


@pytest.mark.parametrize("phrase", ["a||b", "a|", "|a", "std::map", "=1+1", "+1", "-x", "@a", "x;=1", "a\x1b", " "])
def test_phrases_that_would_be_cut_or_run_are_left_out(phrase):
    found, tally = files(result(A, "en", phrase, "C++", "a|b\nc"), result(B, "en", phrase))
    assert found["keyx-en-001.csv"][1:] == [[A, "C++||a|b c"]]
    assert tally.unsafe_phrases == 2


def test_a_file_has_at_most_a_thousand_items():
    found, _ = files(*(result(str(UUID(int=number)), "en", "soil") for number in range(2_001)))
    assert [len(rows) - 1 for rows in found.values()] == [1_000, 1_000, 1]


def test_every_form_of_an_item_s_id_finds_its_uuid(items):
    ids = ["oai:r.example:123/45", "123/45", "hdl:123/45", "https://hdl.handle.net/123/45", "https://doi.org/10.1/x"]
    ids += ["http://r.example/handle/123/45?show=full", A, f"https://r.example/items/{A}"]
    assert {items.uuid(id_) for id_ in ids} == {A}
    assert items.uuid("oai:r.example:UNI/7") == B
    unknown = ["123/1", "123/4", "123/9", "/home/me/123/45", "https://other.example/123/45", str(UUID(int=99))]
    assert {items.uuid(id_) for id_ in unknown} == {None}


def test_two_repositories_with_the_same_handles_are_not_mixed(items):
    assert items.uuid("oai:one.example:123/45") == A
    with pytest.raises(InvalidOption, match=r"--id-prefix oai:two\.example:$"):
        items.uuid("oai:two.example:UNI/7")


@pytest.mark.parametrize(
    ("text", "cause"), [("id,dc.title\n", "dc.identifier.uri"), ("id,handle\n7,1/2", "not a UUID")]
)
def test_another_table_is_no_mapping(tmp_path, text, cause):
    (tmp_path / "items.csv").write_text(text)
    with pytest.raises(InvalidOption, match=cause):
        Items(tmp_path / "items.csv")


def test_a_failed_export_leaves_things_as_they_were(tmp_path):
    def failing():
        yield "keyx-en-001.csv", "half"
        raise OSError

    (tmp_path / "old.csv").write_text("old")
    with pytest.raises(OSError), whole_file(tmp_path / "old.csv") as out:
        out.writelines(text for _, text in failing())
    with pytest.raises(OSError):
        fill_folder(tmp_path, failing())
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.csv": "old"}
