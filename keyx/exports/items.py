"""Which DSpace item a document is. Only DSpace's metadata export links a handle to the UUID that an import needs."""

import re
from pathlib import Path

from keyx.errors import InvalidDocument, InvalidOption
from keyx.sources.source import Refusal, Source
from keyx.sources.streams import unpack
from keyx.sources.tables import fold, open_table

_UUID = re.compile(r"(?:urn:uuid:|https?://.*/items/)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", re.IGNORECASE)
_HANDLE = re.compile(
    r"(?:oai:(?P<oai>.+):|hdl:|(?:https?://)?hdl\.handle\.net/|https?://(?P<web>[^/]+)/(?:.*/)?handle/)?"
    r"(?P<handle>[^/:\s]+/[^/\s?#]+)/?(?:[?#].*)?"
)


def uuid_in(identifier: str) -> str | None:
    found = _UUID.fullmatch(identifier)
    return found[1].lower() if found else None


class Items:
    def __init__(self, export: Path) -> None:
        self._uuids: dict[str, str | None] = {}  # By UUID, handle and any other URI. None: two items claim it.
        self._repositories: dict[str, str] = {}
        with export.open("rb") as stream:
            try:
                self._read(Source(str(export), export, *unpack(stream)))
            except InvalidDocument as error:
                # The advice on --column is for other commands.
                cause = str(error).partition("; name it with")[0]
                raise InvalidOption(f"--items takes DSpace's metadata export, but {export}: {cause}") from None

    def uuid(self, identifier: str) -> str | None:
        handle = _HANDLE.fullmatch(identifier)
        uuid = self._uuids.get(uuid_in(identifier) or _key(identifier))
        if uuid and handle and (kind := next(filter(handle.group, ("oai", "web")), None)):
            # Many repositories never change DSpace's default prefix, so that their handles are the same.
            first = self._repositories.setdefault(kind, handle[kind])
            if first != handle[kind]:
                raise InvalidOption(
                    f"documents of both {first} and {handle[kind]} have handles of these items; "
                    f"choose one repository, as with --id-prefix {identifier[: handle.start('handle')]}"
                )
        return uuid

    def _read(self, source: Source) -> None:
        with open_table(source, _lacking) as (headings, rows):
            id_place, uri_places = list(map(fold, headings)).index("id"), _uri_places(headings)
            for row in rows:
                if isinstance(row, Refusal):
                    raise InvalidDocument(f"line {row.line}: {row.cause}")
                line, cells = row
                if not (uuid := uuid_in(cells[id_place].strip())):
                    raise InvalidDocument(f"line {line}: the id {cells[id_place][:40]!r} is not a UUID")
                self._uuids[uuid] = uuid
                for key in {_key(uri.strip()) for place in uri_places for uri in cells[place].split("||")}:
                    self._uuids[key] = uuid if self._uuids.get(key, uuid) == uuid else None


def _key(identifier: str) -> str:
    handle = _HANDLE.fullmatch(identifier)
    return handle["handle"] if handle else identifier


def _uri_places(headings: list[str]) -> list[int]:
    names = [fold(heading.partition("[")[0]) for heading in headings]
    return [place for place, name in enumerate(names) if name in ("dcidentifieruri", "handle")]


def _lacking(headings: list[str]) -> list[str]:
    found = {"id": "id" in map(fold, headings), "dc.identifier.uri": _uri_places(headings)}
    return [name for name in found if not found[name]]
