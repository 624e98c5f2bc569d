"""The files under the paths that a user names."""

from collections.abc import Iterator
from pathlib import Path

from keyx.errors import InvalidDocument
from keyx.sources.refusals import refusal
from keyx.sources.source import Refusal

STDIN = "-"
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}


def walk(name: str, in_folder: bool = False) -> Iterator[str | Refusal]:
    """Names to open, in order. Only the user's own `-` comes back as STDIN."""
    path = Path(name)
    try:
        if name == STDIN and not in_folder:
            yield name
        elif not name:
            # To pathlib this is the current folder; from a shell it is an unset variable.
            raise InvalidDocument("the path is empty")
        elif path.is_dir():
            yield from _walk_folder(path, in_folder)
        elif in_folder and not path.is_file():
            raise InvalidDocument("not a regular file")  # Opening a named pipe would wait for ever.
        else:
            yield f"./{name}" if name == STDIN else name
    except (InvalidDocument, OSError) as error:
        yield refusal(name, error)


def _walk_folder(folder: Path, in_folder: bool) -> Iterator[str | Refusal]:
    if in_folder and folder.is_symlink():
        raise InvalidDocument("a link to a folder is not followed; name it as a path of its own")
    entries = sorted(entry for entry in folder.iterdir() if not _is_hidden(entry.name))
    if not entries and not in_folder:
        raise InvalidDocument("the folder holds no files")
    names = {entry.name for entry in entries}
    for entry in entries:
        if not _is_furniture(entry, names):
            yield from walk(str(entry), in_folder=True)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_FILES


def _is_furniture(entry: Path, names: set[str]) -> bool:
    """A browser saves a page's scripts, pictures and frames in a folder beside it."""
    page, _, word = entry.name.rpartition("_")
    return word in ("files", "archivos") and bool(names & {f"{page}.html", f"{page}.htm"}) and entry.is_dir()
