"""What a user can say about files that do not say it themselves."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from keyx.errors import InvalidOption

DateOrder = Literal["dmy", "mdy"]


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """Readers' messages name these as `--column`, `--sheet` and `--date-order`."""

    columns: tuple[tuple[str, str], ...] = ()  # A field, and the heading of the column that holds it.
    sheet: str | None = None
    date_order: DateOrder | None = None


def parse_columns(given: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """From `--column FIELD=HEADING` options. With no heading, the field is not read."""
    columns = []
    for option in given:
        field, equals, heading = option.partition("=")
        if not equals or not field.strip():
            raise InvalidOption(f"--column takes FIELD=HEADING, such as text=Resumen, not {option!r}")
        columns.append((field.strip().lower(), heading.strip()))
    return tuple(columns)
