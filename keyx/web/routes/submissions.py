"""Storing documents, from JSON or from files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Body, File, Form, Query, Response, UploadFile
from pydantic import Field

from keyx.documents import Deletion, Document, storable
from keyx.errors import InvalidDocument
from keyx.sources import ReadOptions, Refusal, read_upload
from keyx.sources.keywords import split_keywords
from keyx.sources.known import parse_known
from keyx.sources.options import DateOrder, parse_columns
from keyx.web.problems import MAX_CAUSES, Cause, blaming, invalid
from keyx.web.schemas import Record, Strict, refused_record
from keyx.web.services import Shared

MAX_RECORDS = 10_000

Bulk = Annotated[bool, Query(description="A backfill: let other documents go first.")]


class Receipt(Strict):
    accepted: int = Field(default=0, description="Records that are safe in the database.")
    effects: dict[str, int] = Field(default={}, description="Those by effect: new, changed, unchanged and so on.")
    refused: int = 0
    errors: list[Cause] = Field(default=[], description=f"Why, for the first {MAX_CAUSES:,}.")


class FileReceipt(Receipt):
    ids: list[str] = Field(default=[], description=f"Of the first {MAX_CAUSES:,} documents that were accepted.")


class Upload(Strict):
    file: Annotated[list[UploadFile], File(description="One or more, in any format that `keyx ingest` reads.")]
    id: str = Field(
        default="", description="For a single file that is one document. Default: from a hash of its content."
    )
    title: str = ""
    abstract: str = Field(default="", description="Used where the file gives no text, as a scan does not.")
    language: str = ""
    keyphrases: list[str] = Field(default=[], description="Repeat the field, or put semicolons between them.")
    modified: str = ""
    column: list[str] = Field(default=[], description="For a table: FIELD=HEADING, as --column.")
    sheet: str = ""
    date_order: DateOrder | None = None


router = APIRouter(tags=["Documents"])


def _partly(model: type[Receipt]) -> dict[int | str, dict[str, Any]]:
    return {207: {"model": model, "description": "Some records were refused, and the others are stored."}}


@router.post("/v1/documents", status_code=202, responses=_partly(Receipt))
def submit_documents(
    records: Annotated[list[Record], Body(max_length=MAX_RECORDS)],
    services: Shared,
    response: Response,
    bulk: Bulk = False,
) -> Receipt:
    """Store documents and queue them. The answer comes once they are stored, and sending them again does no harm."""
    done = services.client.submit(records, bulk=bulk)
    causes = [refused_record(index, records[index], cause) for index, cause in done.refused.items()]
    receipt = Receipt(refused=len(causes), errors=causes[:MAX_CAUSES])
    _conclude(receipt, done.effects, response)
    return receipt


@router.post("/v1/files", status_code=202, responses=_partly(FileReceipt))
async def upload_files(
    upload: Annotated[Upload, Form(media_type="multipart/form-data")],
    services: Shared,
    response: Response,
    bulk: Bulk = False,
) -> FileReceipt:
    """Store and queue the documents in files. What the form says of a document wins over what its file says."""
    with blaming("column"):
        options = ReadOptions(parse_columns(upload.column), upload.sheet or None, upload.date_order)
    reading = _Reading(upload.file, _known(upload), options, FileReceipt())
    done = await to_thread.run_sync(lambda: services.client.submit(reading, bulk=bulk), limiter=services.uploads)
    _conclude(reading.receipt, done.effects, response)
    return reading.receipt


@dataclass(frozen=True, slots=True)
class _Reading:
    files: list[UploadFile]
    known: Mapping[str, Any]
    options: ReadOptions
    receipt: FileReceipt

    def __iter__(self) -> Iterator[Document | Deletion]:
        for file in self.files:
            for item in read_upload(file.filename or "upload", file.file, self.known, self.options):
                if isinstance(item, Refusal):
                    self.receipt.refused += 1
                    if self.receipt.refused <= MAX_CAUSES:
                        self.receipt.errors.append(Cause(storable(str(item)), "file"))
                    continue
                if isinstance(item, Document) and len(self.receipt.ids) < MAX_CAUSES:
                    self.receipt.ids.append(item.id)
                yield item


def _known(upload: Upload) -> dict[str, Any]:
    given = upload.model_dump(include={"id", "title", "language", "modified"})
    given |= {"text": upload.abstract, "keyphrases": split_keywords(upload.keyphrases)}
    known = {name: value for name, value in given.items() if value}
    if len(upload.file) > 1 and known.keys() - {"language"}:
        raise invalid([Cause("an id, a title, an abstract, keyphrases or a time is for a single file", "file")])
    try:
        parse_known(known)
    except InvalidDocument as error:
        raise invalid([Cause(str(error), refused_record(0, None, str(error)).field)]) from None
    return known


def _conclude(receipt: Receipt, effects: Mapping[Any, int], response: Response) -> None:
    receipt.accepted, receipt.effects = sum(effects.values()), dict(effects)
    if receipt.refused and not receipt.accepted:
        raise invalid(receipt.errors)
    if receipt.refused:
        response.status_code = 207
