"""A sheet for a curator to fill in, and people's labels as JSON Lines."""

import csv
import json
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, TextIO

from keyx.curation.decisions import Decision
from keyx.curation.review import Review
from keyx.errors import InvalidOption
from keyx.text.escaping import cell, printable

_WIDTHS = {"id": 22, "title": 50, "phrase": 36, "score": 7, "status": 11, "decision": 11, "replacement": 30}
_MAX_XLSX_ROWS = 1_048_576


def write_csv(reviews: Iterable[Review], out: TextIO) -> None:
    out.write("\ufeff")  # Without it, Excel takes the file for Windows-1252.
    csv.writer(out, lineterminator="\n").writerows(_rows(reviews))


def write_xlsx(reviews: Iterable[Review], out: BinaryIO) -> None:
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet("labels")
    sheet.freeze_panes = "A2"
    for number, width in enumerate(_WIDTHS.values(), 1):
        sheet.column_dimensions[get_column_letter(number)].width = width
    for count, row in enumerate(_rows(reviews), 1):
        if count > _MAX_XLSX_ROWS:
            raise InvalidOption(f"a sheet holds {_MAX_XLSX_ROWS:,} rows; choose fewer documents with --limit")
        sheet.append([value if value != "" else None for value in row])
    book.save(out)


def write_jsonl(reviews: Iterable[Review], out: TextIO) -> None:
    for review in reviews:
        lists = {"supplied": review.supplied, "declared": review.declared}
        labels: list[dict[str, Any]] = [
            {"decision": "list", "phrase": phrase, "origin": origin} for origin in lists for phrase in lists[origin]
        ]
        imported = [
            Decision("list", p, None, "import", review.imported_by, review.imported_at) for p in review.imported
        ]
        for made in imported + review.decisions:
            about = {"phrase": made.phrase, "replacement": made.replacement, "curator": made.curator}
            when = {"origin": made.origin, "at": made.at and made.at.isoformat()}
            labels.append({"decision": made.action, **{key: text for key, text in about.items() if text}, **when})
        if labels:
            out.write(printable(json.dumps({"id": review.id, "labels": labels}, ensure_ascii=False)) + "\n")


def _rows(reviews: Iterable[Review]) -> Iterator[list[str | float]]:
    """`decision` is always empty: a sheet that comes back late must say only what its curator typed."""
    yield list(_WIDTHS)
    for review in reviews:
        about = [cell(review.id), cell(" ".join((review.title or review.text[:200]).split()))]
        for item in review.phrases:
            if item.status != "blocked":
                yield [*about, cell(item.phrase), "" if item.score is None else item.score, item.status, "", ""]
        yield [*about, *[""] * 5]
