"""How the service is doing, and its models."""

import logging

from anyio import fail_after, to_thread
from fastapi import APIRouter, Response
from prometheus_client import generate_latest
from pydantic import Field

from keyx.errors import Unavailable
from keyx.process import check_trainable
from keyx.store.metrics import read_activity
from keyx.store.models import ModelVersion
from keyx.store.runs import Run
from keyx.store.status import Status
from keyx.web.gauges import Gauges
from keyx.web.problems import Problem
from keyx.web.schemas import Strict
from keyx.web.services import Shared

_PROBE_SECONDS = 5
_EXPOSITION = "text/plain; version=0.0.4"

log = logging.getLogger(__name__)


class Refit(Strict):
    force: bool = Field(False, description="Refit even where there are too few new labels.")


router = APIRouter(tags=["Operations"])


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz", openapi_extra={"security": []})
async def check_health(services: Shared) -> dict[str, str]:
    """200 while the database answers, else 503. It needs no token."""
    try:
        with fail_after(_PROBE_SECONDS):  # A frozen server keeps its connections open.
            await to_thread.run_sync(services.database.now, abandon_on_cancel=True, limiter=services.probes)
    except (Unavailable, TimeoutError) as error:
        log.warning("%s", str(error) or "the database does not answer")
        raise Problem(503, "the database cannot be used") from None  # Anyone may ask, so its address stays out.
    return {"status": "ok"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def read_metrics(services: Shared) -> Response:
    """For Prometheus. All but the HTTP metrics come from the database, and so cover every machine's workers."""
    gauges = Gauges(services.client.status(), read_activity(services.database))
    return Response(generate_latest(gauges) + generate_latest(services.registry), media_type=_EXPOSITION)


@router.get("/v1/status")
def read_status(services: Shared) -> Status:
    """What `keyx status --json` prints."""
    return services.client.status()


@router.get("/v1/models")
def list_models(services: Shared) -> list[ModelVersion]:
    """Every model, by language and oldest first. A refit's figures compare it with its parent on held-out labels."""
    return services.client.models.versions()


@router.post("/v1/retrain", status_code=202)
def retrain(services: Shared, refit: Refit | None = None) -> Run:
    """Queue a refit, or return the one that is queued or running. /v1/status tells how it goes."""
    if not services.settings.broker_url:
        check_trainable()
    return services.client.retrain(force=bool(refit and refit.force))
