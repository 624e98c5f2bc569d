"""Files that appear whole or not at all, so that a failed export neither spoils the last one nor passes for one."""

import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TextIO

from keyx.errors import InvalidOption


def is_stdout(output: Path) -> bool:
    """Its device is named too, since that leads to whatever file the shell has opened, which must not be replaced."""
    return str(output) in ("-", "/dev/stdout")


def opened(output: Path | None) -> AbstractContextManager[TextIO]:
    return nullcontext(sys.stdout) if output is None or is_stdout(output) else whole_file(output)


@contextmanager
def whole_file(path: Path) -> Iterator[TextIO]:
    if path.exists() and not path.is_file():  # A pipe or a device, or else a folder for `open` to refuse.
        with path.open("w", encoding="utf-8", newline="") as out:
            yield out
        return
    path = path.resolve()
    if not path.parent.is_dir():
        raise InvalidOption(f"there is no folder {path.parent}")
    with tempfile.TemporaryDirectory(prefix=".keyx-", dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        with draft.open("w", encoding="utf-8", newline="") as out:
            yield out
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


def fill_folder(folder: Path, files: Iterable[tuple[str, str]]) -> list[Path]:
    """Write each name's text, and return the paths."""
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.glob("keyx-*.csv")):
        raise InvalidOption(
            f"{folder} holds an earlier export, which could be imported over this one; name a new folder"
        )
    with tempfile.TemporaryDirectory(prefix=".keyx-", dir=folder) as scratch:
        for name, text in files:
            Path(scratch, name).write_bytes(text.encode())
        return [draft.replace(folder / draft.name) for draft in sorted(Path(scratch).iterdir())]
