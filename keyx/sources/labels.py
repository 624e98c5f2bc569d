"""Curators' decisions and complete lists, from a spreadsheet or from JSON Lines."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from keyx.curation.decisions import Decision, Origin, parse_decision
from keyx.documents import parse_id, parse_timestamp
from keyx.errors import InvalidDocument, InvalidLabel
from keyx.sources import formats
from keyx.sources.fields import ID_HEADINGS
from keyx.sources.folders import STDIN
from keyx.sources.jsonl import parse_lines
from keyx.sources.keywords import split_keywords
from keyx.sources.options import ReadOptions
from keyx.sources.refusals import refusing
from keyx.sources.source import Refusal, Source
from keyx.sources.streams import unpack
from keyx.sources.tables import cell_id, fold, read_rows
from keyx.text.escaping import uncell

_HEADINGS = {
    "id": ID_HEADINGS,
    "phrase": "phrase frase keyphrase keyphrases keyword keywords palabraclave palabrasclave descriptores".split(),
    "decision": "decision action accion".split(),
    "replacement": "replacement reemplazo sustitucion".split(),
    "curator": "curator curador curadora revisor revisora".split(),
    "score": "score puntuacion".split(),
    "status": "status estado".split(),
}
_ACTIONS = {
    word: action
    for action, words in {
        "accept": "accept accepted yes y ok true 1 si s aceptar aceptado aceptada verdadero",
        "reject": "reject rejected no n false 0 rechazar rechazado rechazada falso",
        "add": "add added añadir añadido añadida agregar agregado agregada",
        "edit": "edit edited editar editado editada",
        "finish": "finish finished terminar terminado terminada",
        "list": "list",
    }.items()
    for word in words.split()
}


class Labelling(NamedTuple):
    id: str
    decisions: Sequence[Decision]  # Empty for a suggestion that nobody judged


def read_labels(name: str, options: ReadOptions, curator: str | None) -> Iterator[Labelling | Refusal]:
    """`curator` stands in where the file names none."""
    shown = "<stdin>" if name == STDIN else name

    def items() -> Iterator[Labelling | Refusal]:
        with nullcontext(sys.stdin.buffer) if name == STDIN else Path(name).open("rb") as stream:
            source = Source(shown, None, *unpack(stream), options)
            format = formats.format_of(source)
            if format == formats.JSON_LINES:
                yield from parse_lines(source, partial(_from_object, curator=curator))
            elif format in (formats.TABLE, formats.XLSX, formats.TEXT):
                yield from _from_rows(source, curator)
            else:
                raise InvalidDocument(f"labels come as JSON Lines, CSV, TSV or xlsx, not as {format.name}")

    return refusing(shown, items())


def _from_object(record: object, curator: str | None) -> Labelling:
    if not isinstance(record, dict) or not record.keys() & {"labels", "decision", "keyphrases"}:
        raise InvalidLabel("a line is an object with an 'id', and 'keyphrases', a 'decision' or 'labels'")
    entries = record.get("labels", [record] if "decision" in record else None)
    if entries is None:
        phrases = record["keyphrases"]
        phrases = split_keywords([phrases]) if isinstance(phrases, str) else phrases
        if not isinstance(phrases, list) or not all(isinstance(phrase, str) for phrase in phrases):
            raise InvalidLabel("'keyphrases' must be a list of people's phrases; keyx's own results are no labels")
        entries = [
            record | {"decision": "list", "phrase": phrase} for phrase in phrases if any(map(str.isalnum, phrase))
        ]
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InvalidLabel("'labels' must be a list of objects")
    # Those two kinds come with the document itself.
    own = [entry for entry in entries if entry.get("origin") not in ("supplied", "declared")]
    return Labelling(parse_id(record.get("id")), [_decision(entry, curator) for entry in own])


def _from_rows(source: Source, curator: str | None) -> Iterator[Labelling | Refusal]:
    lists: dict[tuple[str, str], list[str]] = defaultdict(list)  # A list may run over several rows.
    for row in read_rows(source, _HEADINGS, ("id", "phrase")):
        if isinstance(row, Refusal):
            yield row
            continue
        line, cells = row[0], {field: uncell(cell) for field, cell in row[1].items()}
        if "decision" not in cells and "score" in cells:
            raise InvalidDocument("scores with no 'decision' column are keyx's own results, which are no labels")
        try:
            identifier = parse_id(cell_id(cells["id"]))
            if "decision" not in cells:
                lists[identifier, cells.get("curator", "")].append(cells["phrase"])
            elif cells["decision"] or cells.get("replacement") or cells["phrase"]:
                yield Labelling(identifier, _row_decisions(cells, curator))
        except (InvalidDocument, InvalidLabel) as error:
            yield Refusal(source.name, line, str(error))
    for (identifier, named), values in lists.items():
        try:
            yield _from_object({"id": identifier, "keyphrases": split_keywords(values), "curator": named}, curator)
        except InvalidLabel as error:
            yield Refusal(source.name, None, f"{identifier}: {error}")


def _row_decisions(cells: Mapping[str, str], curator: str | None) -> list[Decision]:
    # Only where keyx left both cells empty is the phrase surely a person's.
    is_typed = cells.get("score") == cells.get("status") == ""
    word = cells["decision"] or ("add" if is_typed and not cells.get("replacement") else "")
    if not word and not cells.get("replacement"):
        return []
    typed = [phrase.strip() for phrase in cells["phrase"].split(";") if phrase.strip()] if is_typed else []
    return [_decision({**cells, "decision": word, "phrase": phrase}, curator) for phrase in typed or [cells["phrase"]]]


def _decision(entry: Mapping[str, Any], curator: str | None) -> Decision:
    word = str(entry.get("decision", ""))
    phrase, replacement = entry.get("phrase") or None, entry.get("replacement") or None
    action = _ACTIONS.get(fold(word))
    if replacement and (not word or action in ("accept", "reject", "add")):
        action, phrase, replacement = ("edit", phrase, replacement) if phrase else ("add", replacement, None)
    if not action:
        raise InvalidLabel(f"the decision {word[:40]!r} is not clear; write yes, no, add or finished")
    at = parse_timestamp(entry.get("at"), "'at'")
    origin: Origin = "review" if entry.get("origin") == "review" else "import"
    named = entry.get("curator") or (None if at else curator)  # Whoever restores old decisions did not make them.
    return parse_decision(action, phrase, replacement, origin=origin, curator=named, at=at)
