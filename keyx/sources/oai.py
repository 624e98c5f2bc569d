"""OAI-PMH responses, saved or just fetched, whose records are in Dublin Core (`oai_dc`, `qdc`) or DSpace's `dim`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import BinaryIO

from keyx.documents import Deletion, Document, language_code, parse_document, parse_id, parse_timestamp
from keyx.errors import InvalidDocument
from keyx.sources import xml
from keyx.sources.descriptions import Value, describe
from keyx.sources.fields import Role, dublin_core_role
from keyx.sources.source import Refusal, Source

_PARTS = [f"{{*}}{name}" for name in "record responseDate resumptionToken error granularity ListRecords".split()]
_DUBLIN_CORE = ("{http://purl.org/dc/elements/1.1/}", "{http://purl.org/dc/terms/}")
_DIM_FIELD = "{http://www.dspace.org/xmlns/dspace/dim}field"
_EPRINTS_SET = re.compile(r"(?:737461747573|7375626A65637473|7479706573)3D")  # "status=", "subjects=", "types=" in hex


class Response:
    """One pass over a response's records. What it says about the list is known once they have all been read."""

    def __init__(self, name: str, stream: BinaryIO, head: bytes) -> None:
        self._name, self._elements = name, xml.elements(stream, _PARTS, head)
        self.date = self.token = self.granularity = ""
        self.errors: dict[str, str] = {}  # By code
        self.is_list = False

    def __iter__(self) -> Iterator[Document | Deletion | Refusal]:
        for element in self._elements:
            match _name(str(element.tag)):
                case "record" if (header := element.find("{*}header")) is not None:  # MARC has records too.
                    try:
                        yield _record(header, element.find("{*}metadata"))
                    except InvalidDocument as error:
                        identifier = header.findtext("{*}identifier", "").strip()[:200]
                        yield Refusal(self._name, element.sourceline, f"{identifier or 'a record'}: {error}")
                case "responseDate":
                    self.date = _text(element)
                case "resumptionToken":
                    self.token = _text(element)
                case "granularity":
                    self.granularity = _text(element)
                case "error":
                    self.errors[element.get("code", "")[:50]] = " ".join(_text(element).split())[:200]
                case "ListRecords":
                    self.is_list = True

    @property
    def failure(self) -> str:
        """The server's errors in words. That no record matches is not one."""
        return "; ".join(f"{code} ({words})" for code, words in self.errors.items() if code != "noRecordsMatch")


def read_oai(source: Source) -> Iterator[Document | Deletion | Refusal]:
    response = Response(source.name, source.stream, source.head)
    is_empty = True
    for item in response:
        is_empty = False
        yield item
    if response.failure:
        raise InvalidDocument(f"the saved response is the server's error: {response.failure}")
    if is_empty and not response.is_list and not response.errors:
        raise InvalidDocument("the OAI-PMH response holds no records; save one to ListRecords or GetRecord")


def _record(header: xml.Element, metadata: xml.Element | None) -> Document | Deletion:
    about = [(_name(str(child.tag)), (child.text or "").strip()) for child in header]
    named = dict(about)
    identifier, modified = named.get("identifier", ""), parse_timestamp(named.get("datestamp"))
    if header.get("status") == "deleted":
        return Deletion(parse_id(identifier), modified)
    values: dict[Role, list[Value]] = {"keyphrases": []}
    for field in () if metadata is None else metadata.iter():
        tag = field.tag
        if tag == _DIM_FIELD:
            is_dublin_core = field.get("mdschema") in ("dc", "dcterms")
            role = dublin_core_role(field.get("element", ""), field.get("qualifier")) if is_dublin_core else None
        else:
            role = _role(str(tag))
        if role and (text := _text(field)):
            if role in ("title", "keyphrases"):
                text = " ".join(text.split())  # A line break there is the XML's layout.
            values.setdefault(role, []).append((text, language_code(field.get(xml.LANGUAGE) or field.get("lang", ""))))
    if any(name == "setSpec" and _EPRINTS_SET.match(text) for name, text in about):
        del values["keyphrases"]  # Its subjects are the nodes of a classification tree.
    record = describe(values)
    if record["title"] is None and record["text"] is None:
        raise InvalidDocument("it has no title or abstract in a format that keyx reads: oai_dc, qdc or dim")
    return parse_document({**record, "id": identifier, "modified": modified})


@lru_cache(maxsize=256)
def _role(tag: str) -> Role | None:
    return dublin_core_role(tag.partition("}")[2], None) if tag.startswith(_DUBLIN_CORE) else None


@lru_cache(maxsize=256)
def _name(tag: str) -> str:
    return tag.rpartition("}")[2]


def _text(element: xml.Element) -> str:
    return ("".join(element.itertext()) if len(element) else element.text or "").strip()
