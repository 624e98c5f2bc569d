import csv
import io
import json
import random

import pytest

from keyx.exports import write_results
from keyx.results import Keyphrase, Result
from keyx.text.escaping import cell, uncell

DONE = Result("a", "done", None, "es", "m1", [Keyphrase("años, C++", 0.75, "title", 3, 12)], ["agua", "ríos"])
SKIPPED = Result("b", "skipped", "no model for fr", "fr")


def written(format, *results):
    out = io.StringIO()
    write_results(iter(results), format, out)
    return out.getvalue()


def with_text(text):
    return Result(text, "failed", text, keyphrases=[Keyphrase(text, 0.5, "text", 0, 1)], declared=[text])


def test_table():
    assert written("table", DONE, SKIPPED, Result("c", "done")).splitlines() == [
        "a (es)",
        "  rank  score  keyphrase",
        "     1  0.750  años, C++",
        "  declared by the authors: agua; ríos",
        "",
        "b (fr)",
        "  skipped: no model for fr",
        "",
        "c",
        "  no keyphrases found",
    ]


def test_csv():
    assert written("csv", DONE, SKIPPED).splitlines() == [
        "id,state,reason,language,model,rank,phrase,score,field,start,end",
        'a,done,,es,m1,1,"años, C++",0.75,title,3,12',
        "b,skipped,no model for fr,fr,,,,,,,",
    ]


def test_json_lines_keep_any_text_exactly():
    results = [DONE, SKIPPED, with_text('=1\n"\\\u2028\x85\x1b\udc80')]
    assert list(map(json.loads, written("jsonl", *results).splitlines())) == [r.as_dict() for r in results]


@pytest.mark.parametrize("delimiter", ",;")
@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(1)", " =1", "\t=1", "\r=1", "x;=1", 'x;"=1', "x\n=1"])
def test_no_cell_starts_a_formula(text, delimiter):
    rows = list(csv.reader(io.StringIO(written("csv", with_text(text))), delimiter=delimiter))
    assert len(rows) == 2
    assert not [cell for cell in rows[1] if cell.lstrip().startswith(tuple("=+-@"))]


@pytest.mark.parametrize("format", ["table", "jsonl", "csv"])
def test_text_cannot_steer_a_terminal(format):
    output = written(format, with_text("[bold]x[/red] :smile: \x1b[2J\x9b\r\u202e"))
    assert output.replace("\n", "").isprintable()
    assert "[bold]x[/red] :smile: \\u001b[2J" in output


@pytest.mark.parametrize("format", ["table", "jsonl", "csv"])
def test_each_result_is_written_before_the_next_is_asked_for(format):
    out, seen = io.StringIO(), []

    def results():
        yield DONE
        seen.append(out.getvalue())

    write_results(results(), format, out)
    assert "años" in seen[0]


def test_a_cell_reads_back_as_it_was():
    rng = random.Random(0)
    for _ in range(3_000):
        text = "".join(rng.choices("a';=-@ \"\n\t\x1b\u2028ñ\\", k=rng.randrange(8)))
        assert uncell(cell(text)) == text
