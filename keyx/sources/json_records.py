"""JSON: a list of records, an object that holds such a list, or one record."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import ijson

from keyx.documents import Document
from keyx.errors import InvalidDocument
from keyx.sources.decoding import decode_stream
from keyx.sources.jsonl import MAX_LINE_CHARS
from keyx.sources.records import parse_object
from keyx.sources.source import Refusal, Source

MAX_DEPTH = 200
_LISTS = frozenset("records documents docs items data results rows articles registros documentos articulos".split())
_WHERE_LISTS_ARE = "; a list of records must be the whole file, or stand under a key such as 'records'"
_OPENERS = ("start_map", "start_array")

Events = Iterator[tuple[str, Any]]


def read_json(source: Source) -> Iterator[Document | Refusal]:
    reading = _Reading(source)
    try:
        for record in _records(chain.from_iterable(reading.events())):
            reading.count, reading.size = reading.count + 1, 0
            try:
                yield parse_object(record, source.options)
            except InvalidDocument as error:
                advice = _WHERE_LISTS_ARE if reading.count == 1 and _is_wrapper(record) else ""
                yield Refusal(source.name, None, f"record {reading.count:,}: {error}{advice}")
    except InvalidDocument as error:
        raise InvalidDocument(f"cannot read from record {reading.count + 1:,} on: {error}") from None


def _is_wrapper(record: object) -> bool:
    return isinstance(record, dict) and "id" not in record and any(type(v) in (list, dict) for v in record.values())


class _Reading:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.count = 0
        self.size = 0  # Characters parsed since the last record

    def events(self) -> Iterator[list[tuple[str, Any]]]:
        """A list for each piece of the file. Those before a fault come before the error."""
        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        try:
            for piece in decode_stream(self._source.stream):
                if self.size > MAX_LINE_CHARS:
                    raise InvalidDocument(f"the record is longer than the limit of {MAX_LINE_CHARS:,} characters")
                self.size += len(piece)
                if piece:  # An empty one would mean the end.
                    parser.send(piece.encode(errors="replace"))
                yield events
                events.clear()
            parser.close()
        except (ijson.JSONError, UnicodeError, ArithmeticError, SystemError) as error:
            yield events
            cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
            raise InvalidDocument(f"not valid JSON ({' '.join(cause.split()).partition(' (right')[0][:200]})") from None
        yield events


def _records(events: Events) -> Iterator[object]:
    for event, value in events:
        if event == "start_array":
            yield from _items(events, 1)
        elif event == "start_map":
            yield from _record_or_list(events)
        else:
            yield value


def _record_or_list(events: Events) -> Iterator[object]:
    record: dict[str, object] = {}
    has_list = False
    for event, key in events:
        if event == "end_map":
            break
        event, value = next(events)
        if event == "start_array" and key.lower() in _LISTS and not {"id", "text"} & record.keys():
            has_list = True
            yield from _items(events, 2)
        else:
            record[key] = _value(event, value, events, 1)
    if not has_list or ("id" in record and {"title", "text"} & record.keys()):
        yield record


def _items(events: Events, depth: int) -> Iterator[object]:
    for event, value in events:
        if event == "end_array":
            return
        yield value if event == "string" else _value(event, value, events, depth)


def _value(event: str, value: Any, events: Events, depth: int) -> object:
    if event not in _OPENERS:
        return float(value) if event == "number" and not isinstance(value, int) else value
    if depth > MAX_DEPTH:
        raise InvalidDocument(f"the JSON is nested deeper than the limit of {MAX_DEPTH}")
    if event == "start_array":
        return list(_items(events, depth + 1))
    members = {}
    for event, key in events:
        if event == "end_map":
            break
        event, value = next(events)
        members[key] = value if event == "string" else _value(event, value, events, depth + 1)
    return members
