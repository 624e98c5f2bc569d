"""Rows under their headings, from CSV, TSV or xlsx. The caller says which headings it wants."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice

from keyx.errors import InvalidDocument
from keyx.sources.archives import ZIP
from keyx.sources.delimited import MAX_LINES_ABOVE_HEADINGS, Row, delimited_rows
from keyx.sources.source import Refusal, Source
from keyx.sources.workbooks import open_sheets
from keyx.text.keys import plain_words

Rows = Iterator[Row | Refusal]
Lacking = Callable[[list[str]], Sequence[str]]  # The required fields that a row would lack as the row of headings.

MAX_COLUMNS = 16_384  # Excel's own limit.
_MAX_HEADING_CHARS = 200
_WHOLE_NUMBER = re.compile(r"(\d+)[.,]00?")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
_SPOILT = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+|#(?:N/[AD]|[¡¿]?[A-Z]{3,6}[!?])")


def read_rows(
    source: Source, wanted: Mapping[str, Sequence[str]], required: Collection[str]
) -> Iterator[tuple[int, dict[str, str]] | Refusal]:
    """Each row's line number and its trimmed cells by field. A field that the table has no column for is left out.

    `wanted` gives each field's headings, the likeliest first. Pass a cell that holds an id through `cell_id`.
    """
    names = {field: [fold(heading) for heading in headings] for field, headings in wanted.items()}
    names |= {field: [fold(heading)] for field, heading in named_columns(source, wanted).items()}

    def columns(headings: list[str]) -> dict[str, str]:
        present = set(map(fold, headings)) - {""}
        return {field: found[0] for field in names if (found := [name for name in names[field] if name in present])}

    def lacking(headings: list[str]) -> list[str]:
        found = columns(headings)
        return [field for field in required if field not in found]

    with open_table(source, lacking) as (headings, rows):
        folded = [fold(heading) for heading in headings]
        places = {field: folded.index(name) for field, name in columns(headings).items()}
        for place in places.values():
            if folded.count(folded[place]) > 1:
                raise InvalidDocument(f"two columns are headed {headings[place]!r}; rename the one that is not wanted")
        for row in rows:
            yield row if isinstance(row, Refusal) else (row[0], {f: row[1][at].strip() for f, at in places.items()})


@contextmanager
def open_table(source: Source, lacking: Lacking) -> Iterator[tuple[list[str], Rows]]:
    """The headings, and the rows below them, each at least as long. Empty rows and repeated headings are left out."""
    with ExitStack() as stack:
        if is_workbook := source.head.startswith(ZIP):
            sheets: Mapping[str, Rows] = stack.enter_context(open_sheets(source))
        else:
            sheets = {"": delimited_rows(source, lambda rows: _fit(_headings(rows, lacking)[0], lacking))}
        tables = {name: _headings(rows, lacking) for name, rows in sheets.items()}
        fitting = [name for name, (headings, _) in tables.items() if not lacking(headings)]
        if len(fitting) > 1:
            raise InvalidDocument(f"several sheets hold records ({_listed(fitting)}); choose one with --sheet NAME")
        headings, rows = max(tables.values(), key=lambda table: _fit(table[0], lacking), default=([], iter(())))
        if not headings:
            raise InvalidDocument(next((row.cause for row in rows if isinstance(row, Refusal)), "the table is empty"))
        if missing := lacking(headings):
            raise InvalidDocument(
                f"found no column for {' or '.join(missing)} among the headings {_listed(headings)}; "
                f"name it with --column {missing[0]}=HEADING"
            )
        yield headings, _body(rows, headings, source.name, cells_can_shift=not is_workbook)


def named_columns(source: Source, fields: Collection[str]) -> dict[str, str]:
    """The headings that the user gave, by field."""
    for field, _ in source.options.columns:
        if field not in fields:
            raise InvalidDocument(f"--column names {field!r}, but the fields are {_listed(fields)}")
    return dict(source.options.columns)


def fold(heading: str) -> str:
    """'titulo' for 'Título', ' TITULO: ' or 'titulo*'."""
    return "".join(plain_words(heading)) if len(heading) < _MAX_HEADING_CHARS else ""


def cell_id(cell: str) -> str:
    """The id as it was before a spreadsheet took it for a number."""
    cell = cell.strip()
    if cell.isalnum():
        return cell
    if _SPOILT.fullmatch(cell):
        raise InvalidDocument(
            f"a spreadsheet has turned the id into {cell}; format that column as text, and fill it anew"
        )
    match = _WHOLE_NUMBER.fullmatch(cell) or _KEPT_AS_TEXT.fullmatch(cell)
    return match[1] if match else cell


def _fit(headings: list[str], lacking: Lacking) -> tuple[int, int]:
    return -len(lacking(headings)), sum(map(bool, headings))


def _headings(rows: Iterable[Row | Refusal], lacking: Lacking) -> tuple[list[str], Rows]:
    """The first row that lacks nothing, and what follows it. Failing that, the nearest miss."""
    rows = iter(rows)
    nearest: list[str] = []
    refusals = []
    for row in islice(rows, MAX_LINES_ABOVE_HEADINGS + 1):
        if isinstance(row, Refusal):
            refusals.append(row)
        elif len(row[1]) > MAX_COLUMNS:
            refusals.append(Refusal("", row[0], f"a row has more than the limit of {MAX_COLUMNS:,} columns"))
        elif any(cells := [cell.strip() for cell in row[1]]):
            if not lacking(cells):
                return cells, rows
            nearest = max(nearest, cells, key=lambda headings: _fit(headings, lacking))
    return nearest, chain(refusals, rows)


def _body(rows: Rows, headings: list[str], name: str, *, cells_can_shift: bool) -> Rows:
    width = len(headings)
    for row in rows:
        if isinstance(row, Refusal):
            yield row
            continue
        line, cells = row
        first = cells[0].strip() if cells else ""
        if not first and not any(map(str.strip, cells)):
            continue
        if first.endswith(headings[0]) and list(map(fold, cells)) == list(map(fold, headings)):
            continue  # Joined files
        if len(cells) > width and cells_can_shift and any(map(str.strip, cells[width:])):
            yield Refusal(name, line, f"the row has {len(cells)} cells for {width} headings; is a quote missing?")
            continue
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        yield row


def _listed(names: Iterable[str]) -> str:
    return ", ".join(repr(name[:40]) for name in islice(filter(None, names), 30))
