"""Trained models, kept in the database so that workers need no shared disk."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from keyx.bundles import Bundle
from keyx.documents import storable
from keyx.errors import NotFound
from keyx.store import bulk
from keyx.store.database import Database, clock
from keyx.store.tables import model_files, models

_PIECE_BYTES = 8_000_000  # PostgreSQL's driver sends a value as text, and in one go.


@dataclass(frozen=True, slots=True)
class ModelVersion:
    name: str
    language: str
    # active, replaced, rolled back, rejected or imported; or overridden, by KEYX_MODEL
    fate: str
    parent: str | None = None  # What it was refitted from and compared with
    created_at: datetime | None = None  # None for a model on disk
    figures: dict[str, Any] = field(default_factory=dict)

    @property
    def comparison(self) -> str:
        return comparison(self.figures)


def comparison(figures: Mapping[str, Any]) -> str:
    """A refit's figures against its parent's, in words."""
    return (
        f"{figures['metric']} is {figures['candidate']:.1f} against {figures['active']:.1f} on {figures['held_out']:,} "
        f"held-out {'lists' if figures['blind'] else 'documents, reviews among them'} (p = {figures['p']:.4f})"
        f"{'' if figures['beats_chance'] else ', and its phrases fit other documents nearly as well'}"
    )


def save_files(connection: Connection, bundle: Bundle) -> None:
    """The slow part, to be done before any lock is taken."""
    for checksum, name in sorted((checksum, name) for name, checksum in bundle.manifest["files"].items()):
        content = bundle.files[name]
        for piece, start in enumerate(range(0, len(content), _PIECE_BYTES)):
            row = {"checksum": checksum, "piece": piece, "content": content[start : start + _PIECE_BYTES]}
            connection.execute(bulk.insert_if_absent(connection, model_files), row)


def save(
    connection: Connection,
    bundle: Bundle,
    card: str,
    verdict: str,
    parent: str | None = None,
    figures: Mapping[str, Any] | None = None,
) -> None:
    """After `save_files`. A name stands for its content, so a model that is there already is left as it is."""
    manifest = bundle.manifest
    about = {"name": manifest["name"], "language": bundle.language, "manifest": manifest, "card": storable(card)}
    history = {"verdict": verdict, "parent": parent, "created_at": clock(connection), "figures": dict(figures or {})}
    connection.execute(bulk.insert_if_absent(connection, models), about | history)


def load(database: Database, name: str) -> tuple[Bundle, str]:
    with database.read() as connection:
        return read(connection, name)


def read(connection: Connection, name: str) -> tuple[Bundle, str]:
    """A checked bundle, and its card."""
    row = connection.execute(select(models.c.manifest, models.c.card).where(models.c.name == storable(name))).first()
    if row is None:
        raise NotFound(f"there is no model named {name!r}; `keyx models list` shows them")
    pieces = select(model_files.c.content).order_by(model_files.c.piece)
    files = {
        file: b"".join(connection.scalars(pieces.where(model_files.c.checksum == checksum)))
        for file, checksum in row.manifest["files"].items()
    }
    return Bundle.checked(row.manifest, files, f"the model {name}"), row.card


def versions(connection: Connection) -> list[ModelVersion]:
    """Oldest first, each with the fate that it had when it was stored."""
    query = select(*models.c["name", "language", "verdict", "parent", "created_at", "figures"])
    return [ModelVersion(*row) for row in connection.execute(query.order_by(models.c.number))]
