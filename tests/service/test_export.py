import json
from datetime import UTC, datetime
from uuid import UUID

import pytest
from typer.testing import CliRunner

from keyx import Client
from keyx.cli import app

from .harness import document

A, B = (str(UUID(int=number)) for number in (10, 11))
SPANISH = {"id": "oai:r:123/45", "language": "es", "text": "La calidad del agua. La minería daña la calidad del agua."}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A home with an English document, and the time after which it got a Spanish one."""
    home = tmp_path_factory.mktemp("export")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KEYX_MODE", "fast")
        with Client(home=home) as client:
            for record in (document(A), SPANISH):
                between = datetime.now(UTC)
                client.submit([record])
                client.wait()
    return home, between


@pytest.fixture
def export(stored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "items.csv").write_text(f"id,dc.identifier.uri\n{A},hdl:123/44\n{B},hdl:123/45\n")
    return lambda options: CliRunner().invoke(app, ["export", *options.split()], env={"KEYX_HOME": str(stored[0])})


def test_filters(export, stored, tmp_path):
    def results(options):
        return {
            r["id"]: [k["score"] for k in r["keyphrases"]] for r in map(json.loads, export(options).stdout.splitlines())
        }

    scores = results("")[A]
    assert results(f"--min-score {scores[1]}")[A] == scores[:2] != scores
    assert list(results(f"--changed-since {stored[1].isoformat()}")) == [SPANISH["id"]]
    assert list(results("--language spa")) == list(results("--id-prefix oai:")) == [SPANISH["id"]]
    assert export("--changed-since 01/02/2026").exit_code == 2
    assert export("--format csv --output out.csv").stdout == ""
    assert (tmp_path / "out.csv").read_text() == export("--format csv").stdout


def test_dspace_says_that_it_needs_the_uuids(export):
    run = export("--format dspace --top 2")
    phrases = [keyphrase["phrase"] for keyphrase in json.loads(export("--language en").stdout)["keyphrases"]]
    assert run.stdout == f"id,local.subject.keyx[en]\n{A},{phrases[0]}||{phrases[1]}\n"
    assert (run.exit_code, "'oai:r:123/45'; give DSpace's metadata export with --items" in run.stderr) == (1, True)


def test_an_empty_dspace_export_replaces_the_last_one(export, tmp_path):
    (tmp_path / "batch.csv").write_text("stale")
    assert export("--format dspace --min-score 1 --output batch.csv").exit_code == 0
    assert (tmp_path / "batch.csv").read_text() == "id,local.subject.keyx\n"


def test_dspace_files_of_two_languages_need_a_folder(export, tmp_path):
    run = export("--format dspace --items items.csv")
    assert (run.stdout, "--output FOLDER" in str(run.exception)) == ("", True)
    run = export("--format dspace --items items.csv --top 1 --output batch")
    assert (run.exit_code, run.stdout.split()) == (0, ["batch/keyx-en-001.csv", "batch/keyx-es-001.csv"])
    assert (
        tmp_path / "batch/keyx-es-001.csv"
    ).read_bytes() == f"id,local.subject.keyx[es]\n{B},calidad del agua\n".encode()
    assert "earlier export" in str(export("--format dspace --items items.csv --output batch").exception)
