"""Walk the paths that a user names. One bad file never stops the others."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from keyx.documents import Document, language_code
from keyx.errors import InvalidDocument, InvalidOption
from keyx.sources.formats import reader_for
from keyx.sources.source import Refusal, Source
from keyx.sources.streams import unpack

STDIN = "-"
MAX_REFUSALS_IN_A_ROW = 10_000  # By then the fault is the file's, and a small gzip can hold millions more.
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}


def read_documents(paths: Sequence[str], language: str | None = None) -> Iterator[Document | Refusal]:
    """Stream the documents in files and folders, in order. `language` replaces every document's tag."""
    items = (item for name in paths for item in _read(name))
    if language is None:
        return items
    if (code := language_code(language)) is None:
        raise InvalidOption(f"{language!r} is not a language code such as en or es")
    return (replace(item, language=code) if isinstance(item, Document) else item for item in items)


def _read(name: str, in_folder: bool = False) -> Iterator[Document | Refusal]:
    path = Path(name)
    try:
        if name == STDIN and not in_folder:
            yield from _read_stream("<stdin>", None, cast(BufferedIOBase, sys.stdin.buffer))
        elif not name:
            # To pathlib this is the current folder; from a shell it is an unset variable.
            raise InvalidDocument("the path is empty")
        elif path.is_dir():
            yield from _read_folder(path, in_folder)
        elif in_folder and not path.is_file():
            raise InvalidDocument("not a regular file")  # Opening a named pipe would wait for ever.
        else:
            with path.open("rb") as stream:
                yield from _read_stream(name, path.resolve() if path.is_file() else None, stream)
    except (InvalidDocument, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else None
        yield Refusal("<stdin>" if name == STDIN else name, None, cause or str(error))


def _read_folder(folder: Path, in_folder: bool) -> Iterator[Document | Refusal]:
    if in_folder and folder.is_symlink():
        raise InvalidDocument("a link to a folder is not followed; name it as a path of its own")
    entries = sorted(entry for entry in folder.iterdir() if not _is_hidden(entry.name))
    if not entries and not in_folder:
        raise InvalidDocument("the folder holds no files")
    for entry in entries:
        yield from _read(str(entry), in_folder=True)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_FILES


def _read_stream(name: str, path: Path | None, stream: BufferedIOBase) -> Iterator[Document | Refusal]:
    source = Source(name, path, *unpack(stream))
    in_a_row = 0
    for item in reader_for(source)(source):
        yield item
        in_a_row = in_a_row + 1 if isinstance(item, Refusal) else 0
        if in_a_row == MAX_REFUSALS_IN_A_ROW:
            raise InvalidDocument(f"gave up after the limit of {in_a_row:,} bad records in a row")
