"""The starter models' F1 on each test split, in both modes.

    python benchmarks/quality.py CORPORA

CORPORA is a folder with NAME-test.jsonl.gz for each set below. The figures are those of `keyx evaluate`.
"""

import json
import subprocess
import sys
from pathlib import Path

SETS = {
    "acm": "F1@5",
    "papyrus": "F1@5",
    "krapivin": "F1@5",
    "semeval2010": "F1@15",
    "cacic": "F1@5",
    "wicc": "F1@5",
    "psych-es": "F1@5",
    "inspec": "F1@5 F1@10",
}


def figures(corpus: Path, mode: str) -> dict[str, float]:
    command = [sys.executable, "-m", "keyx", "evaluate", str(corpus), "--mode", mode, "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print("| Test set | Metric | `fast` | `full` |\n|---|---|---|---|")
    for name, metrics in SETS.items():
        fast, full = (figures(Path(sys.argv[1], f"{name}-test.jsonl.gz"), mode) for mode in ("fast", "full"))
        for metric in metrics.split():
            print(f"| {name} | {metric} | {fast[metric]} | {full[metric]} |", flush=True)


if __name__ == "__main__":
    main()
