"""The ledger's state as Prometheus metrics."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from keyx.pipeline.stages import QUEUED_ROLES, STAGES
from keyx.store.metrics import WINDOW_SECONDS, Activity
from keyx.store.status import Status
from keyx.store.tables import BULK, LIVE

_PRIORITIES = {LIVE: "live", BULK: "bulk"}
_LATELY = f"over the last {WINDOW_SECONDS} seconds"


@dataclass(frozen=True)
class Gauges(Collector):
    status: Status
    activity: Activity

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from self._queues()
        yield from self._flows()
        status = self.status
        yield _gauge("documents", "Stored documents", "state", status.states)
        yield _gauge("failed_documents", "Documents that are failed now", "reason", self.activity.failures)
        yield GaugeMetricFamily(
            "keyx_refused_records", "Celery records that were refused, and are kept", status.refused
        )
        yield _gauge("workers", "Live processes", "role device", Counter((w.role, w.device) for w in status.workers))
        active = dict.fromkeys(status.active_models.items(), 1)
        yield _gauge("active_model", "1 for the model that serves each language", "language model", active)
        runs = {(run.kind, run.state): (run.finished_at or run.queued_at).timestamp() for run in status.latest_runs}
        yield _gauge("last_run_timestamp_seconds", "When the last run ended, or was queued", "kind state", runs)

    def _queues(self) -> Iterator[GaugeMetricFamily]:
        queues, unconsumed = self.status.queues, self.status.unconsumed
        depths = {(name, kind): getattr(queues[name], kind) for name in queues for kind in _PRIORITIES.values()}
        yield _gauge("queue_depth", "Documents that wait", "queue priority", depths)
        yield _gauge("queue_running", "Documents in workers' hands", "queue", {n: q.running for n, q in queues.items()})
        ages = {name: queue.oldest_seconds or 0 for name, queue in queues.items()}
        yield _gauge("queue_oldest_age_seconds", "How long the oldest has waited", "queue", ages)
        idle = {role.queue: 0 for role in QUEUED_ROLES.values()} | dict.fromkeys(unconsumed, 1)
        yield _gauge("queue_unconsumed", "1 where a queue needs a worker and has none", "queue", idle)

    def _flows(self) -> Iterator[GaugeMetricFamily]:
        flows = {
            (stage.queue, name): self.activity.flows.get((stage.name, priority))
            for stage in STAGES.values()
            for priority, name in _PRIORITIES.items()
        }
        rates = {key: flow.documents_per_second if flow else 0 for key, flow in flows.items()}
        yield _gauge("documents_per_second", f"Documents that left a stage, {_LATELY}", "queue priority", rates)
        latencies = {(*key, str(q)): s for key, flow in flows.items() if flow for q, s in flow.latencies.items()}
        about = f"From being queued to leaving a stage, {_LATELY}"
        yield _gauge("latency_seconds", about, "queue priority quantile", latencies)


def _gauge(name: str, about: str, labels: str, values: Mapping[Any, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"keyx_{name}", about, labels=labels.split())
    for key, value in values.items():
        family.add_metric([key] if isinstance(key, str) else key, value)
    return family
