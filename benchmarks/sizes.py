"""The two ends: how soon a command starts, and what a word costs in a very long document.

Run it from the project's root, on an idle machine: python -m benchmarks.sizes CORPORA
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import keyx
from benchmarks.service import use_mode
from keyx.cli.reading import Reading

RUNS = 7
LONG_RUNS = 3
WORDS_A_PAGE = 500
KEYX = [str(Path(sys.executable).with_name("keyx"))]
COMMANDS = {
    # Where torch is installed, spaCy would import it, and flatter keyx.
    'python -c "import spacy"': [sys.executable, "-c", "import sys; sys.modules['torch'] = None; import spacy"],
    "keyx --help": [*KEYX, "--help"],
    "keyx status": [*KEYX, "status"],
    "keyx show ID": [*KEYX, "show", "en-groundwater"],
    "keyx extract FILE": [*KEYX, "extract", "examples/battery-recycling.txt"],
}


def time_commands() -> None:
    compileall.compile_dir(Path(keyx.__file__).parent, quiet=1)  # As pip has done for spaCy.
    best = dict.fromkeys(COMMANDS, float("inf"))
    with tempfile.TemporaryDirectory() as os.environ["KEYX_HOME"]:
        subprocess.run([*KEYX, "ingest", "examples", "--wait"], check=True, capture_output=True)
        for name, command in [*COMMANDS.items()] * RUNS:
            started = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            best[name] = min(best[name], time.perf_counter() - started)
    print("| Command | Seconds | Times the first |\n|---|---|---|")
    for name, seconds in best.items():
        print(f"| `{name}` | {seconds:.2f} | {seconds / next(iter(best.values())):.2f} |")


def time_long_documents(corpora: Path) -> None:
    """The same papers end to end, as ten documents and as one, so that both meet the same new words."""
    papers = [document.text for document in Reading([str(corpora / "krapivin-train.jsonl.gz")])]
    words = " ".join(papers[20:]).split(" ")
    print("\n| Mode | Microseconds a word, 100 pages | 1,000 pages | Ratio |\n|---|---|---|---|")
    for mode in ("fast", "full"):
        costs = [0.0, 0.0]
        for column, size in [*enumerate((100 * WORDS_A_PAGE, 1_000 * WORDS_A_PAGE))] * LONG_RUNS:
            texts = [" ".join(words[start : start + size]) for start in range(0, 1_000 * WORDS_A_PAGE, size)]
            extractor = keyx.Extractor.load(mode=mode)
            extractor.extract(papers[:20])
            started = time.process_time()
            assert all(extractor.extract([text])[0].keyphrases for text in texts)
            seconds = time.process_time() - started
            costs[column] += 1e6 * seconds / sum(len(text.split()) for text in texts) / LONG_RUNS
        print(f"| `{mode}` | {costs[0]:.2f} | {costs[1]:.2f} | {costs[1] / costs[0]:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    use_mode("full")
    time_commands()
    time_long_documents(parser.parse_args().corpora)


if __name__ == "__main__":
    main()
