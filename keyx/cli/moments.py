"""Times on the command line."""

from datetime import datetime

import typer

from keyx.errors import InvalidDocument


def parse_moment(value: str | None, option: str) -> datetime | None:
    from keyx.documents import parse_timestamp

    try:
        return parse_timestamp(value)
    except InvalidDocument:
        cause = f"{value!r} is not an ISO 8601 date or time such as 2026-05-31 or 2026-05-31T09:30:00Z"
        raise typer.BadParameter(cause, param_hint=option) from None
