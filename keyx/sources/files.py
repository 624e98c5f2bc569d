"""Documents from the paths that a user names, or from an upload. One bad file never stops the others."""

import os
import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from keyx.documents import Document, parse_language
from keyx.errors import InvalidDocument, InvalidOption
from keyx.sources.folders import STDIN, walk
from keyx.sources.formats import format_of
from keyx.sources.known import parse_known, with_known
from keyx.sources.options import ReadOptions
from keyx.sources.parsers import Parsers, files_at_once
from keyx.sources.refusals import refusal, refusing
from keyx.sources.source import Item, Refusal, Source
from keyx.sources.streams import unpack

_UPLOAD_PARSERS = Parsers()
_UPLOAD_TURNS = threading.BoundedSemaphore(files_at_once())


def read_documents(
    paths: Sequence[str],
    language: str | None = None,
    options: ReadOptions | None = None,
    record: Mapping[str, Any] | None = None,
) -> Iterator[Item]:
    """Stream the documents in files and folders, in order. `language` replaces every document's tag.

    `record` is what the caller knows of a single file, as for `read_upload`.
    """
    code = parse_language(language)
    known = parse_known(record)
    if known and (len(paths) != 1 or Path(paths[0]).is_dir()):
        raise InvalidOption("an id, a title or an abstract is for a single file, not for several or for a folder")
    known |= parse_known({"language": code})
    return _in_order(paths, _Reading(Parsers(), options or ReadOptions(), known, "stdin"))


def read_upload(
    name: str, stream: BinaryIO, record: Mapping[str, Any] | None = None, options: ReadOptions | None = None
) -> Iterator[Item]:
    """The documents in a stream, whose `name` only hints at its format. Threads may call this at once.

    The record's id, title, language, keyphrases and modified win over the file's, and its text stands in where the
    file gives none. Of these, a file of many records takes the language alone.
    """
    with _UPLOAD_TURNS, ExitStack() as cleanup:
        try:
            reading = _Reading(_UPLOAD_PARSERS, options or ReadOptions(), parse_known(record), "upload")
            items = reading.start(name, None, stream, cleanup)
        except (InvalidDocument, OSError) as error:
            items = iter([refusal(name, error)])
        yield from items


def _in_order(paths: Sequence[str], reading: "_Reading") -> Iterator[Item]:
    names = (found for path in paths for found in walk(path))
    begun: deque[tuple[Iterator[Item], ExitStack]] = deque()

    def begin(found: str | Refusal) -> None:
        cleanup = ExitStack()
        begun.append((iter([found]) if isinstance(found, Refusal) else reading.open(found, cleanup), cleanup))

    def finish(keep: int) -> Iterator[Item]:
        while len(begun) > keep:
            yield from begun[0][0]
            begun.popleft()[1].close()

    def items() -> Iterator[Item]:
        ahead = files_at_once() - 1
        try:
            for found in names:
                # A pipe may keep us waiting, so what came before it goes first.
                yield from finish(0 if isinstance(found, str) and not _is_file(found) else ahead)
                begin(found)
            yield from finish(0)
        finally:
            for _, cleanup in begun:
                cleanup.close()
            reading.parsers.close()

    if paths and _is_file(paths[0]):
        begin(next(names))  # Its parser then starts up while the caller loads a model.
    return items()


def _is_file(name: str) -> bool:
    return name != STDIN and os.path.isfile(name)  # noqa: PTH113 (pathlib raises where it may not look)


@dataclass(frozen=True, slots=True)
class _Reading:
    parsers: Parsers
    options: ReadOptions
    known: Mapping[str, Any]
    origin: str

    def open(self, name: str, cleanup: ExitStack) -> Iterator[Item]:
        shown = "<stdin>" if name == STDIN else name
        try:
            if name == STDIN:
                return self.start(shown, None, sys.stdin.buffer, cleanup)
            path = Path(name)
            return self.start(
                name, path.resolve() if path.is_file() else None, cleanup.enter_context(path.open("rb")), cleanup
            )
        except (InvalidDocument, OSError) as error:
            return iter([refusal(shown, error)])

    def start(self, name: str, path: Path | None, stream: BinaryIO, cleanup: ExitStack) -> Iterator[Item]:
        """A child begins on the file now; a format that is read in this process waits until its items are taken."""
        source = Source(name, path, *unpack(stream), self.options, self.origin)
        format = format_of(source)
        if not format.is_one_document and self.known.keys() - {"language"}:
            raise InvalidDocument(f"{format.name} holds records with their own ids and titles; give none with it")
        items = self.parsers.start(source, format, cleanup) if format.max_bytes else format.load()(source)
        if self.known or format.is_one_document:
            items = (with_known(item, self.known) if isinstance(item, Document) else item for item in items)
        return refusing(name, items)
