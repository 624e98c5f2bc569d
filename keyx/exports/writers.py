"""One streaming writer for each format."""

import csv
import json
from collections.abc import Callable, Iterable
from typing import Literal, TextIO

from keyx.results import Keyphrase, Result
from keyx.text.escaping import cell, printable

Format = Literal["table", "jsonl", "csv"]


def write_results(results: Iterable[Result], format: Format, out: TextIO) -> None:
    _WRITERS[format](results, out)
    out.flush()


def _write_table(results: Iterable[Result], out: TextIO) -> None:
    for number, result in enumerate(results):
        lines = [""] if number else []
        lines += _table_lines(result)
        out.write("".join(f"{printable(line)}\n" for line in lines))


def _table_lines(result: Result) -> list[str]:
    lines = [f"{result.id} ({result.language})" if result.language else result.id]
    if result.state != "done" or result.reason:
        lines.append(f"  {result.state}: {result.reason}" if result.reason else f"  {result.state}")
    elif not result.keyphrases:
        lines.append("  no keyphrases found")
    if result.keyphrases:
        lines.append("  rank  score  keyphrase")
    for rank, keyphrase in enumerate(result.keyphrases, 1):
        note = "" if keyphrase.field else "  (not in the text)"
        lines.append(f"  {rank:4}  {keyphrase.score:5.3f}  {keyphrase.phrase}{note}")
    if result.declared:
        lines.append(f"  declared by the authors: {'; '.join(result.declared)}")
    return lines


def _write_jsonl(results: Iterable[Result], out: TextIO) -> None:
    for result in results:
        out.write(printable(json.dumps(result.as_dict(), ensure_ascii=False)) + "\n")


def _write_csv(results: Iterable[Result], out: TextIO) -> None:
    """A row for each keyphrase, and one for a document that has none."""
    writer = csv.writer(out, lineterminator="\n")
    ranked_columns = ["rank", *Keyphrase._fields]
    writer.writerow(["id", "state", "reason", "language", "model", *ranked_columns])
    for result in results:
        about = [cell(text or "") for text in (result.id, result.state, result.reason, result.language, result.model)]
        for rank, keyphrase in enumerate(result.keyphrases, 1):
            writer.writerow([*about, rank, cell(keyphrase.phrase), *keyphrase[1:]])
        if not result.keyphrases:
            writer.writerow(about + [""] * len(ranked_columns))


_WRITERS: dict[Format, Callable[[Iterable[Result], TextIO], None]] = {
    "table": _write_table,
    "jsonl": _write_jsonl,
    "csv": _write_csv,
}
