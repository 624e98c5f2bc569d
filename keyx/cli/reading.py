"""Input for commands: good documents go on, and refusals are told as they come."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import typer

from keyx.cli.messages import tell
from keyx.documents import Deletion, Document

if TYPE_CHECKING:
    from keyx.sources.options import DateOrder, ReadOptions


def read_options(columns: list[str] | None, sheet: str | None, date_order: "DateOrder | None") -> "ReadOptions":
    from keyx.sources.options import ReadOptions, parse_columns

    return ReadOptions(parse_columns(columns or ()), sheet, date_order)


class Reading:
    """One pass over the documents in `paths`."""

    def __init__(
        self,
        paths: Sequence[str],
        language: str | None = None,
        options: "ReadOptions | None" = None,
        record: Mapping[str, str | None] | None = None,
    ) -> None:
        from keyx.sources import read_documents

        self._items = read_documents(paths, language, options, record)
        self.refused = 0

    def __iter__(self) -> Iterator[Document]:
        return (item for item in self.with_deletions() if isinstance(item, Document))

    def with_deletions(self) -> Iterator[Document | Deletion]:
        for item in self._items:
            if isinstance(item, Document | Deletion):
                yield item
            else:
                self.refused += 1
                tell(str(item))

    def exit_if_refused(self) -> None:
        """A command's last step, so that the exit status says whether everything was read."""
        if self.refused:
            raise typer.Exit(1)
