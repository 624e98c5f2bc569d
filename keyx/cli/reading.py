"""Input for commands: good documents go on, and refusals are told as they come."""

from collections.abc import Iterator, Sequence

import typer

from keyx.cli.messages import tell
from keyx.documents import Document


class Reading:
    """One pass over the documents in `paths`."""

    def __init__(self, paths: Sequence[str], language: str | None = None) -> None:
        from keyx.sources import read_documents

        self._items = read_documents(paths, language)
        self.refused = 0

    def __iter__(self) -> Iterator[Document]:
        for item in self._items:
            if isinstance(item, Document):
                yield item
            else:
                self.refused += 1
                tell(str(item))

    def exit_if_refused(self) -> None:
        """A command's last step, so that the exit status says whether everything was read."""
        if self.refused:
            raise typer.Exit(1)
