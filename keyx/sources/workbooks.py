"""The rows of an Excel workbook's sheets, as the text that a CSV of them would hold."""

import re
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date
from typing import Any, BinaryIO, cast

from keyx.errors import InvalidDocument
from keyx.sources.archives import check_archive
from keyx.sources.delimited import Row
from keyx.sources.source import Source

MAX_WORKBOOK_BYTES = 1_000_000_000  # Unpacked. 200,000 records with abstracts take about 400 MB.
MAX_ROWS = 1_048_576  # Excel's own limit.
_ESCAPE = re.compile("_x(00[01][0-9A-Fa-f])_")  # How a workbook holds control characters.


@contextmanager
def open_sheets(source: Source) -> Iterator[dict[str, Iterator[Row]]]:
    """The sheet that the options name, or else each one that is not hidden."""
    import openpyxl

    with tempfile.TemporaryFile() as file:  # A ZIP is read from its end, and a pipe cannot seek.
        file.writelines(source.pieces(MAX_WORKBOOK_BYTES))
        check_archive(cast(BinaryIO, file), MAX_WORKBOOK_BYTES)
        # Its warnings are about styles and extensions, which hold no text.
        warnings.filterwarnings("ignore", module=r"openpyxl\.")
        with _as_damage():
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(workbook):
            yield {sheet.title: _rows(sheet) for sheet in _chosen(workbook.worksheets, source.options.sheet)}


def _chosen(sheets: list[Any], name: str | None) -> list[Any]:
    if name is None:
        return [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    if named := [sheet for sheet in sheets if sheet.title.strip().casefold() == name.strip().casefold()]:
        return named
    raise InvalidDocument(f"no sheet is called {name!r}; the sheets are {', '.join(repr(s.title) for s in sheets)}")


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs state too small a size, and rows would be lost.
    with _as_damage():
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            if number > MAX_ROWS:
                raise InvalidDocument(f"the sheet has more than the limit of {MAX_ROWS:,} rows")
            yield number, ["" if value is None else _text(value) for value in values]


def _text(value: object) -> str:
    if isinstance(value, str):
        text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), value) if "_x00" in value else value
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value:.15G}"  # Excel keeps 15 digits. A longer number shows by its exponent that it lost some.
    return value.isoformat() if isinstance(value, date) else str(value)


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except InvalidDocument:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers and converters raise.
        cause = " ".join(str(error).split())[:200]
        raise InvalidDocument(f"not an Excel workbook, or a damaged one ({cause})") from None
