"""What a delivery does to the document stored under its id. Rules only; no SQL."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from keyx.documents import Deletion, Document

Effect = Literal["new", "changed", "relabelled", "unchanged", "outdated", "repeated", "deleted"]


@dataclass(frozen=True, slots=True)
class Version:
    """What is known under an id. The default stands for an id never seen."""

    digest: str | None = None  # None: never seen, or deleted.
    modified: datetime | None = None
    labels: tuple[str, ...] = ()
    source: Document | None = None  # The last delivery that was accepted, unless that deleted it.


def deliver(stored: Version, deliveries: Sequence[Document | Deletion], now: datetime) -> tuple[Version, Effect]:
    """Apply deliveries in order. The effect compares the end with the start, so a replayed batch changes nothing."""
    version = stored
    for item in deliveries:
        if _outdated(item, version):
            continue
        if isinstance(item, Deletion):
            # A source whose clock runs ahead must not bring the document back by sending it again.
            version = Version(modified=item.modified or max(now, version.modified or now))
        else:
            labels = version.labels if item.keyphrases is None else item.keyphrases
            version = Version(_digest(item), item.modified or version.modified, labels, item)
    if version is stored:
        return version, "outdated"
    if not version.digest:
        return version, "deleted"
    if version.digest != stored.digest:
        return version, "changed" if stored.digest else "new"
    return version, "unchanged" if version.labels == stored.labels else "relabelled"


def _outdated(document: Document | Deletion, version: Version) -> bool:
    if document.modified is None or version.modified is None:
        return False
    # Many sources stamp by the day, so a tie lets an edit through. It does not undo a deletion.
    return document.modified < version.modified or (document.modified == version.modified and not version.digest)


def _digest(document: Document) -> str:
    # Stored text holds no NUL, so the parts cannot run into each other.
    content = "\0".join((document.language or "", document.title, document.text, document.note or ""))
    return hashlib.sha256(content.encode()).hexdigest()[:32]
