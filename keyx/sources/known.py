"""What the caller knows of a file: the repository's record of it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from keyx.documents import Document, parse_document

_FIELDS = ("id", "title", "text", "language", "keyphrases", "modified")


def parse_known(record: Mapping[str, Any] | None) -> dict[str, Any]:
    """The checked fields that the record gives. An empty one, as a form sends it, is not given."""
    given = {field: value for field in _FIELDS if (value := (record or {}).get(field)) not in (None, "")}
    checked = parse_document({"id": "-", "text": ""} | given)
    return {field: getattr(checked, field) for field in given if getattr(checked, field) is not None}


def with_known(document: Document, known: Mapping[str, Any]) -> Document:
    """The record's fields win, except that its text is only for a file that gave none, or not all of its own."""
    abstract, has_text = known.get("text", ""), any(map(str.isalpha, document.text))
    merged = replace(document, **{**known, "text": document.text})
    if abstract and not has_text:
        merged = replace(merged, text=abstract, note=document.note or "the file holds no text")
    elif abstract and document.note:
        merged = replace(merged, text=f"{abstract}\n\n{document.text}")
    used = [name for name, value in (("title", merged.title), ("abstract", abstract)) if value]
    if merged.note and used and not has_text:
        verb = "were" if len(used) > 1 else "was"
        return replace(merged, note=f"{merged.note}, so only the {' and '.join(used)} {verb} used")
    return merged
