"""Peak memory and rate of `keyx ingest` on one CSV file, at a tenth of the records and at all of them.

Run it from the project's root: python -m benchmarks.records CORPORA
"""

import argparse
import csv
import gzip
import json
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path


def write_table(corpus: Path, path: Path, count: int) -> None:
    """Real abstracts under new ids, as DSpace exports them."""
    with gzip.open(corpus, "rt", encoding="utf-8") as lines, path.open("w", encoding="utf-8", newline="") as out:
        records = map(json.loads, islice(lines, 2_000))  # Few, since a child's peak starts at its parent's.
        writer = csv.writer(out)
        writer.writerow(["id", "dc.title[en]", "dc.description.abstract[en]", "dc.subject[en]", "dc.language.iso"])
        for number, record in enumerate(islice(cycle(records), count)):
            writer.writerow([number, record["title"], record["text"], "||".join(record["keyphrases"]), "en_US"])


def ingest(path: Path, home: Path) -> tuple[float, float]:
    """Peak megabytes and CPU seconds, into a new SQLite database."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("KEYX_")}
    command = [sys.executable, "-m", "keyx", "ingest", "--bulk", str(path)]
    process = subprocess.Popen(command, env=environment | {"KEYX_HOME": str(home)})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("keyx ingest failed")
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1_024), usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--records", type=int, default=200_000)
    arguments = parser.parse_args()
    print("| Records | File, MB | Peak memory, MB | CPU seconds |\n|---|---|---|---|")
    for count in (arguments.records // 10, arguments.records):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "records.csv")
            write_table(arguments.corpora / "acm-train.jsonl.gz", path, count)
            peak, seconds = ingest(path, Path(folder, "home"))
            print(f"| {count:,} | {path.stat().st_size / 1e6:.0f} | {peak:.0f} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
