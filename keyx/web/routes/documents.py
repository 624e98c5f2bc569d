"""Reading results, and changing documents that are stored."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request
from pydantic import BaseModel, Field
from starlette.convertors import PathConvertor, register_url_convertor

from keyx.errors import InvalidDocument
from keyx.pipeline.intake import Selection
from keyx.results import State
from keyx.store.decisions import no_document
from keyx.store.results import STORED_KEYPHRASES
from keyx.web.problems import Cause, blaming, invalid
from keyx.web.schemas import Id, Result, Strict
from keyx.web.services import Shared


class _AnyText(PathConvertor):
    regex = "(?s:.+)"  # Starlette's own would drop a final line break, and so name another document.


register_url_convertor("any_text", _AnyText())

_DOCUMENTS = "/v1/documents"
Top = Annotated[int | None, Query(ge=1, le=1_000, description=f"Default: all. {STORED_KEYPHRASES} are stored.")]
PathId = Annotated[Id, Path(description="Percent-encoded. Slashes and colons may stay as they are.")]


class Change(BaseModel):
    id: str
    at: datetime
    deleted: bool
    result: Result | None = Field(description="As it is now.")


class Changes(BaseModel):
    changes: list[Change]
    cursor: int = Field(description="Save it once these changes are applied, and send it next time.")
    more: bool


class Reprocessing(Strict):
    ids: list[Id] | None = Field(None, max_length=10_000)
    selection: Selection | None = Field(None, description="Instead of ids. The other fields narrow it.")
    model: str | None = None
    language: str | None = None
    state: State | None = None


class Requeued(BaseModel):
    queued: int
    unknown: list[str] = Field(description="Ids that no document has.")


router = APIRouter(tags=["Documents"])


@router.get(_DOCUMENTS + "/{id:any_text}", response_model=Result)
def read_result(id: PathId, request: Request, services: Shared, top: Top = None) -> Any:
    """A document's state and keyphrases. An id that finds nothing once decoded is also tried as it was sent."""
    result = services.client.get(id, top)
    sent = request.scope["raw_path"].decode(errors="replace").removeprefix(_DOCUMENTS + "/")
    with suppress(InvalidDocument):
        result = result or (services.client.get(sent, top) if sent != id else None)
    if not result:
        raise no_document(id)
    return result.as_dict()


@router.get(_DOCUMENTS, response_model=Result)
def read_result_by_query(id: Annotated[Id, Query()], services: Shared, top: Top = None) -> Any:
    """The same, for a proxy or a library that rewrites slashes and dots in a path."""
    if not (result := services.client.get(id, top)):
        raise no_document(id)
    return result.as_dict()


@router.delete(_DOCUMENTS + "/{id:any_text}", status_code=204)
def delete_document(id: PathId, services: Shared) -> None:
    """Remove a document's text, results and labels. The id is only ever taken as percent-encoded."""
    if services.client.delete([id]):
        raise no_document(id)


@router.delete(_DOCUMENTS, status_code=204)
def delete_document_by_query(id: Annotated[Id, Query()], services: Shared) -> None:
    """The same, with the id in the query."""
    delete_document(id, services)


@router.get("/v1/changes", response_model=Changes)
def read_changes(
    services: Shared, cursor: Annotated[int, Query(ge=0)] = 0, limit: Annotated[int, Query(ge=1, le=1_000)] = 500
) -> Any:
    """The results that changed after a cursor, deletions included. Following the cursor from 0 misses none."""
    with blaming("cursor"):
        page = services.client.changes(cursor, limit)
    changes = [
        {"id": each.id, "at": each.at, "deleted": not each.result, "result": each.result and each.result.as_dict()}
        for each in page.changes
    ]
    return {"changes": changes, "cursor": page.cursor, "more": page.more}


@router.post("/v1/reprocess", status_code=202)
def reprocess(wanted: Reprocessing, services: Shared) -> Requeued:
    """Queue documents again: ids as live work, a selection as bulk work. Their keyphrases stay readable meanwhile."""
    filters = wanted.model_dump(include={"model", "language", "state"}, exclude_none=True)
    if wanted.ids is not None and not wanted.selection and not filters:
        unknown = services.client.reprocess(wanted.ids)
        return Requeued(queued=len(set(wanted.ids)) - len(unknown), unknown=unknown)
    if wanted.ids is not None or not wanted.selection:
        raise invalid([Cause("give either ids alone, or a selection: stale, failed or all", "selection")])
    with blaming("model", "language"):
        return Requeued(queued=services.client.reprocess_selection(wanted.selection, **filters), unknown=[])
