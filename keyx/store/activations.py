"""Which stored model serves each language, and the way back to the one before."""

from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import Connection, Row, func, insert, select

from keyx.errors import NotFound
from keyx.store.database import clock
from keyx.store.locks import lock_rules
from keyx.store.tables import activations, models

Cause = Literal["promotion", "activation", "rollback"]


def generation(connection: Connection) -> int:
    """A number that changes whenever an active model does."""
    return connection.scalar(select(func.max(activations.c.number))) or 0


def active_manifests(connection: Connection) -> dict[str, dict[str, Any]]:
    names = [row.model for row in _latest(_log(connection)).values() if row.model]
    manifests = connection.scalars(select(models.c.manifest).where(models.c.name.in_(names)))
    return {manifest["language"]: manifest for manifest in manifests}


def activate(connection: Connection, language: str, model: str | None, cause: Cause) -> bool:
    """None is the starter. Returns whether anything changed."""
    lock_rules(connection, to_change=True)
    now = _latest(_log(connection)).get(language)
    if (now.model if now else None) == model:
        return False
    _append(connection, language, model, cause, now.number if now else 0)
    return True


def roll_back(connection: Connection, language: str | None) -> tuple[str, str | None]:
    """Undo a language's last activation, or the last of any. Returns the language, and the model that is back."""
    lock_rules(connection, to_change=True)
    log = _log(connection)
    undoable = [row for row in _latest(log).values() if row.fallback is not None and language in (None, row.language)]
    if not undoable:
        raise NotFound(f"no model{f' for {language!r}' if language else ''} has an earlier one to go back to")
    undone = max(undoable, key=lambda row: row.number)
    model, fallback = next(((row.model, row.fallback) for row in log if row.number == undone.fallback), (None, None))
    _append(connection, undone.language, model, "rollback", fallback)
    return undone.language, model


def fates(connection: Connection) -> dict[str, str]:
    """Of the stored models that were ever active."""
    found, serving = {}, dict[str, str | None]()
    for row in _log(connection):
        if earlier := serving.get(row.language):
            found[earlier] = "rolled back" if row.cause == "rollback" else "replaced"
        serving[row.language] = row.model
        if row.model:
            found[row.model] = "active"
    return found


def _log(connection: Connection) -> Sequence[Row[Any]]:
    return connection.execute(select(activations).order_by(activations.c.number)).all()


def _latest(log: Sequence[Row[Any]]) -> dict[str, Row[Any]]:
    return {row.language: row for row in log}


def _append(connection: Connection, language: str, model: str | None, cause: Cause, fallback: int | None) -> None:
    row = {"language": language, "model": model, "cause": cause, "fallback": fallback, "at": clock(connection)}
    connection.execute(insert(activations), row)
