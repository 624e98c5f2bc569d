"""Keyphrases at once, for a deposit form."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Query
from pydantic import BeforeValidator, WithJsonSchema

from keyx.documents import Document, parse_document
from keyx.errors import InvalidDocument
from keyx.results import Top
from keyx.web.problems import Problem, invalid
from keyx.web.schemas import RecordOrText, Result, refused_record
from keyx.web.services import Shared

MAX_DOCUMENTS = 1_000
MAX_CHARS = 5_000_000  # A 1,000-page thesis has about three million.
MAX_TOP = 100


def _parse_top(value: object) -> Top:
    if value == "auto":
        return "auto"
    if str(value) not in map(str, range(1, MAX_TOP + 1)):
        raise ValueError(f"top is auto or a whole number from 1 to {MAX_TOP}")
    return int(str(value))


TopQuery = Annotated[
    int | Literal["auto"],
    BeforeValidator(_parse_top),
    WithJsonSchema({"anyOf": [{"type": "integer", "minimum": 1, "maximum": MAX_TOP}, {"const": "auto"}]}),
    Query(description="Phrases a document; auto is the model's own cut-off."),
]

router = APIRouter(tags=["Extraction"])


@router.post("/v1/extract", response_model=list[Result])
async def extract(
    records: Annotated[list[RecordOrText], Body(max_length=MAX_DOCUMENTS)], services: Shared, top: TopQuery = 10
) -> Any:
    """A result for each document, in order, from the active models and without blocked phrases. Nothing is stored.

    A string is a document's text. A document with no id gets its index.
    """
    documents = _parse(records)
    if (size := sum(document.size for document in documents)) > MAX_CHARS:
        detail = f"the texts have {size:,} characters; the limit is {MAX_CHARS:,}, and /v1/documents takes more"
        raise Problem(413, detail)
    return [result.as_dict() for result in await services.lanes.extract(documents, top)]


def _parse(records: list[object]) -> list[Document]:
    documents, causes = [], []
    for index, given in enumerate(records):
        record = {"text": given} if isinstance(given, str) else given
        if isinstance(record, Mapping) and record.get("id") in (None, ""):  # As a form or a Java object has it
            record = {**record, "id": index}
        try:
            documents.append(parse_document(record))
        except InvalidDocument as error:
            causes.append(refused_record(index, record, str(error)))
    if causes:
        raise invalid(causes)
    return documents
