"""Dates as a spreadsheet rewrites them when it saves a CSV file."""

import re
from datetime import datetime, timedelta

from keyx.errors import InvalidDocument
from keyx.sources.options import DateOrder

_LOCAL = re.compile(
    r"(\d{4}|\d\d?)(?:[ /.-]| de )(\d\d?|[a-z]{3,10})\.?(?:[ /.-]| de )(\d{4}|\d\d?)"
    r"(?:,? (\d\d?)((?::\d\d){1,2})(?:\s?([ap])\.?\s?m\.?)?)?",
    re.IGNORECASE,
)
_MONTHS = {
    name: number
    for names in ("jan feb mar apr may jun jul aug sep oct nov dec", "ene feb mar abr may jun jul ago sep oct nov dic")
    for number, name in enumerate(names.split(), 1)
}
_SERIAL = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?")  # Days, in a cell that lost its format: 1982 to 2091.
_SERIAL_START = datetime(1899, 12, 30)


def iso_date(cell: str, order: DateOrder | None) -> str:
    """'2024-05-31T09:30' for '31/05/2024 9:30'. What is in no such form is handed back as it is."""
    cell = cell.removesuffix(" UTC")
    if _SERIAL.fullmatch(cell):
        return (_SERIAL_START + timedelta(seconds=round(float(cell.replace(",", ".")) * 86_400))).isoformat()
    local = _LOCAL.fullmatch(cell)
    named_month = local and _MONTHS.get(local[2][:3].lower())
    if not local or not (named_month or local[2].isdecimal()):
        return cell
    first, second, third = int(local[1]), named_month or int(local[2]), int(local[3])
    if len(local[1]) == 4:
        year, month, day = first, second, third
    else:
        order = "dmy" if named_month else order
        if order is None and first != second and max(first, second) <= 12:
            raise InvalidDocument(f"the date {cell} can be read two ways; give --date-order dmy or --date-order mdy")
        is_day_first = order == "dmy" if order else first > 12
        day, month = (first, second) if is_day_first else (second, first)
        year = third if third >= 100 else third + (2000 if third < 69 else 1900)
    hour = int(local[4] or 0)
    if local[6]:
        hour = hour % 12 + (12 if local[6].lower() == "p" else 0)
    return f"{year:04}-{month:02}-{day:02}T{hour:02}{local[5] or ':00'}"
