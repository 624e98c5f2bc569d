"""What the workers have done lately, wherever they run."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import Row, case, func, select

from keyx.store.database import Database, clock
from keyx.store.tables import batches, has_failed, results

WINDOW_SECONDS = 300
QUANTILES = (0.5, 0.95, 0.99)
# How a reason starts, for each kind. A reason is free text, and a metric's labels must be few.
_FAILURES = {"worker_died": "its worker died", "too_slow": "extraction took longer", "out_of_memory": "MemoryError"}
_OTHER_FAILURE = "error"


@dataclass(frozen=True, slots=True)
class Flow:
    documents_per_second: float
    latencies: dict[float, float]  # Seconds from being queued to leaving the stage, by quantile of documents


@dataclass(frozen=True, slots=True)
class Activity:
    flows: dict[tuple[str, int], Flow]  # By stage and priority, where there was any work in the window
    failures: dict[str, int]  # Documents that are `failed` now, by kind


def read_activity(database: Database) -> Activity:
    kinds = case(*((results.c.reason.startswith(start), kind) for kind, start in _FAILURES.items()))
    failed = select(func.coalesce(kinds, _OTHER_FAILURE).label("kind")).where(has_failed).subquery()
    failures = dict.fromkeys([*_FAILURES, _OTHER_FAILURE], 0)
    recent = defaultdict(list)
    with database.read() as connection:
        for kind, count in connection.execute(select(failed.c.kind, func.count()).group_by(failed.c.kind)):
            failures[kind] = count
        since = clock(connection) - timedelta(seconds=WINDOW_SECONDS)
        for row in connection.execute(select(batches).where(batches.c.at > since)):
            recent[row.stage, row.priority].append(row)
    return Activity({key: _flow(rows) for key, rows in recent.items()}, failures)


def _flow(rows: list[Row[Any]]) -> Flow:
    """Each document counts with its batch's latency, which is that of the batch's oldest."""
    total, seen = sum(row.documents for row in rows), 0
    latencies: dict[float, float] = {}
    for row in sorted(rows, key=lambda row: row.latency):
        seen += row.documents
        latencies = {quantile: row.latency for quantile in QUANTILES if seen >= quantile * total} | latencies
    return Flow(total / WINDOW_SECONDS, latencies)
