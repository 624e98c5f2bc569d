"""The commands as a user runs them, in processes of their own."""

import csv
import json
import os
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from keyx import Extractor
from keyx.evaluation import evaluate
from keyx.sources import read_documents

EXAMPLES = Path(__file__).parents[2] / "examples"
KEYX = [sys.executable, "-m", "keyx"]


def keyx(*arguments, stdin="", command=KEYX, **settings):
    return subprocess.run(
        [*command, *map(str, arguments)], input=stdin, capture_output=True, encoding="utf-8", env=os.environ | settings
    )


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def labelled_examples():
    labels = ["nitrate", "avian influenza", "static analysis", "minimum wages", "calidad del agua", "turismo"]
    lines = (EXAMPLES / "abstracts.jsonl").read_bytes().splitlines()
    return [json.loads(line) | {"keyphrases": labels} for line in lines]


def test_version():
    assert keyx("--version").stdout == f"keyx {version('keyx')}\n"


def test_help_imports_nothing_heavy():
    run = keyx("--help", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "extract" in run.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "spacy", "torch", "sqlalchemy", "celery"}


def test_extract_prints_what_the_library_returns_in_any_locale():
    run = keyx("extract", EXAMPLES, "--format", "jsonl", "--top", 4, PYTHONIOENCODING="ascii")
    expected = Extractor.load().extract(list(read_documents([str(EXAMPLES)])), top=4)
    assert (run.returncode, run.stderr) == (0, "")
    assert list(map(json.loads, run.stdout.splitlines())) == [result.as_dict() for result in expected]
    assert {len(result.keyphrases) for result in expected} == {4}


def test_extract_reads_piped_text_and_prints_a_table():
    run = keyx("extract", "-", stdin=(EXAMPLES / "battery-recycling.txt").read_text())
    assert run.returncode == 0
    assert "rank  score  keyphrase" in run.stdout
    assert "electric vehicles" in run.stdout


def test_extract_goes_on_past_bad_input_and_says_so():
    records = [{"id": "good", "text": "Water quality in rivers."}, {"id": "bad"}, {"id": "empty", "text": ""}]
    run = keyx("extract", "gone\x1b.txt", "-", "--format", "csv", stdin=json_lines(records))
    assert run.returncode == 1
    assert run.stderr.splitlines() == [
        "gone\\u001b.txt: No such file or directory",
        "<stdin>:2: a document needs a 'title' or a 'text'",
    ]
    rows = csv.DictReader(run.stdout.splitlines())
    assert {(row["id"], row["state"], bool(row["reason"])) for row in rows} == {
        ("good", "done", False),
        ("empty", "skipped", True),
    }


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["extract", EXAMPLES, "--model", "no-such-model", "--format", "csv"], "no-such-model"),
        (["extract", EXAMPLES, "--language", "?"], "not a language code"),
        (["evaluate", EXAMPLES], "no document with 'keyphrases'"),
    ],
)
def test_an_error_is_one_line(arguments, cause):
    run = keyx(*arguments)
    assert (run.returncode, run.stdout) == (1, "")
    [line] = run.stderr.splitlines()
    assert line.startswith("keyx: ")
    assert cause in line


@pytest.mark.parametrize(("option", "value"), [("--top", 0), ("--top", "many"), ("--format", "xml"), ("--mode", "x")])
def test_a_bad_option_is_a_usage_error(option, value):
    run = keyx("extract", EXAMPLES, option, value)
    assert run.returncode == 2
    assert option in run.stderr


def test_the_mode_defaults_to_the_setting():
    run = keyx("extract", EXAMPLES, KEYX_MODE="turbo")
    assert run.returncode == 2
    assert "turbo" in run.stderr


def test_cuda_that_is_not_there_is_refused_before_any_output():
    labelled, hidden = json_lines(labelled_examples()), {"CUDA_VISIBLE_DEVICES": ""}
    for run in (
        keyx("extract", EXAMPLES, "--format", "csv", KEYX_DEVICE="cuda", **hidden),
        keyx("evaluate", "-", "--device", "cuda", stdin=labelled, **hidden),
    ):
        [line] = run.stderr.splitlines()
        assert (run.returncode, run.stdout) == (1, "") and "CUDA was asked for" in line


def test_a_closed_pipe_ends_quietly():
    with subprocess.Popen([*KEYX, "extract", EXAMPLES], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_ctrl_c_ends_quietly():
    with subprocess.Popen(
        [*KEYX, "extract", "gone", "-"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A shell's background job starts with the signal ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stderr.readline().startswith(b"gone: ")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert process.stderr.read() == b""


def test_evaluate_scores_what_extract_returns(tmp_path):
    records = labelled_examples()
    (tmp_path / "tagged.jsonl").write_text(json_lines(records))
    documents = list(read_documents([str(tmp_path / "tagged.jsonl")]))
    predicted = [[found.phrase for found in r.keyphrases] for r in Extractor.load().extract(documents, top=15)]

    untagged = [record | {"language": None} for record in records]
    run = keyx("evaluate", "-", "--json", stdin=json_lines([*untagged, {"id": "x", "text": "No labels"}]))
    assert run.returncode == 0
    assert json.loads(run.stdout) == evaluate(documents, predicted)
    assert json.loads(run.stdout)["F1@15"] > 0
    assert "1 of 9 documents have no 'keyphrases'" in run.stderr

    run = keyx("evaluate", "-", "--json", stdin=json_lines([record | {"id": "same"} for record in records]))
    assert json.loads(run.stdout) == evaluate(documents, [predicted[-1]] * len(documents))
    assert "7 documents repeat an id" in run.stderr


def test_train_writes_a_model_that_extract_uses(tmp_path):
    (tmp_path / "labelled.jsonl").write_text(json_lines(labelled_examples()[:4]) + "{\n")
    run = keyx("train", tmp_path / "labelled.jsonl", "--out", tmp_path / "model", "--mode", "fast")
    assert (run.returncode, run.stdout) == (1, f"{tmp_path / 'model/en'}\n")
    assert "labelled.jsonl:5: not valid JSON" in run.stderr
    assert "labelled.jsonl" in (tmp_path / "model/en/README.md").read_text()

    run = keyx("extract", EXAMPLES / "abstracts.jsonl", "--model", tmp_path / "model", "--format", "jsonl")
    models = {result["model"].rpartition("-")[0] for result in map(json.loads, run.stdout.splitlines())}
    assert models == {"en-custom", "es-starter"}


def test_a_command_that_serves_does_not_load_torch():
    run = keyx("extract", EXAMPLES, command=[sys.executable, "-X", "importtime", "-m", "keyx"])
    imported = {line.rpartition("| ")[2].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 0 and "spacy" in imported and "torch.nn" not in imported


def test_training_without_torch_gives_the_install_command(tmp_path):
    without_torch = [sys.executable, "-c", "import sys; sys.modules['torch'] = None; import keyx.cli; keyx.cli.main()"]
    run = keyx("train", EXAMPLES, "--out", tmp_path, command=without_torch)
    assert run.returncode == 1
    assert "pip install '.[train]'" in run.stderr
