"""Shapes that several routes share."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from keyx.documents import MAX_LABEL_CHARS, MAX_LABELS, MAX_TEXT_CHARS, MAX_TITLE_CHARS, parse_id
from keyx.results import State
from keyx.web.problems import Cause

_FIELDS = {
    "id": {"type": ["string", "integer"], "examples": ["123456789/42"]},
    "title": {"type": "string", "maxLength": MAX_TITLE_CHARS, "examples": ["Tidal energy"]},
    "text": {"type": "string", "maxLength": MAX_TEXT_CHARS, "examples": ["Turbine arrays turn tides into power."]},
    "language": {"type": "string", "description": "Such as en or es. Without it, the text decides."},
    "keyphrases": {
        "type": "array",
        "items": {"type": "string", "maxLength": MAX_LABEL_CHARS},
        "maxItems": MAX_LABELS,
        "description": "People's labels. They feed refits, and are never copied into the result.",
    },
    "modified": {"type": "string", "description": "The source's ISO 8601 time. An older delivery is ignored."},
}
_DOCUMENT = {"type": "object", "description": "It needs a title or a text.", "properties": _FIELDS}
_QUOTED_FIELD = re.compile(f"'({'|'.join(_FIELDS)})'")

Id = Annotated[str, BeforeValidator(parse_id)]
# Only described here. `parse_document` checks each, so that one bad record does not take the others with it.
Record = Annotated[Any, WithJsonSchema({**_DOCUMENT, "required": ["id"]})]
RecordOrText = Annotated[Any, WithJsonSchema({"anyOf": [_DOCUMENT, {"type": "string"}]})]


class Strict(BaseModel):
    """A misspelt key is refused: passing over it could turn a narrow request into a wide one."""

    model_config = ConfigDict(extra="forbid")


class Keyphrase(BaseModel):
    phrase: str
    score: float
    field: Literal["title", "text"] | None = Field(description="Null for a phrase that is not in the document.")
    start: int | None = Field(description="In Unicode code points, not bytes or UTF-16 units.")
    end: int | None


class Result(BaseModel):
    id: str
    state: State
    reason: str | None
    language: str | None
    model: str | None
    keyphrases: list[Keyphrase] = Field(description="Best first.")
    declared: list[str] = Field(description="What the authors list on a keywords line.")


def refused_record(index: int, record: object, cause: str) -> Cause:
    named = _QUOTED_FIELD.search(cause)
    field = named[1] if named else None
    # The id is checked first, so it is sound where another field is to blame.
    identifier = record.get("id") if isinstance(record, Mapping) and field != "id" else None
    return Cause(cause, field, index, None if identifier is None else str(identifier))
