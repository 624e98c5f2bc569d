"""Dates as a spreadsheet rewrites them when it saves a CSV file."""

import re

from keyx.errors import InvalidDocument
from keyx.sources.options import DateOrder

_LOCAL = re.compile(
    r"(\d{4}|\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d?)(?:,? (\d\d?)((?::\d\d){1,2})(?:\s?([ap])\.?\s?m\.?)?)?", re.IGNORECASE
)


def iso_date(cell: str, order: DateOrder | None) -> str:
    """'2024-05-31T09:30' for '31/05/2024 9:30'. What is in no such form is handed back as it is."""
    if not (local := _LOCAL.fullmatch(cell)):
        return cell
    first, second, third = map(int, local.group(1, 2, 3))
    if len(local[1]) == 4:
        year, month, day = first, second, third
    else:
        if order is None and first != second and max(first, second) <= 12:
            raise InvalidDocument(f"the date {cell} can be read two ways; give --date-order dmy or --date-order mdy")
        is_day_first = order == "dmy" if order else first > 12
        day, month = (first, second) if is_day_first else (second, first)
        year = third if third >= 100 else third + (2000 if third < 69 else 1900)
    hour = int(local[4] or 0)
    if local[6]:
        hour = hour % 12 + (12 if local[6].lower() == "p" else 0)
    return f"{year:04}-{month:02}-{day:02}T{hour:02}{local[5] or ':00'}"
