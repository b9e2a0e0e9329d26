"""The API's operations: health, metrics and refits."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel, Field

from likemind.server import metrics
from likemind.server.health import Problem
from likemind.server.registry.fitting import Stage
from likemind.server.service import service_of

router = APIRouter(tags=["Operations"])

_STAGES = (
    "`ready` once the model that was asked for is serving. Another stands in while that is being fitted "
    "(`quick`), or while there is too little to learn from (`no-history`)."
)


class Health(BaseModel):
    status: Literal["ok", "degraded"] = Field(description="`degraded` while there are problems.")
    model: str = Field(description="The name of the model now serving.")
    stage: Stage = Field(description=_STAGES)
    problems: list[Problem]


class Refit(BaseModel):
    running: bool
    error: str | None = Field(description="Why the last refit left the old model serving, if it did.")
    warning: str | None = Field(description="Why the last refit could not read the data again.")
    model: str = Field(description="The model now serving, with its settings.")
    stage: Stage = Field(description=_STAGES)
    fitted: str = Field(description="When the model now serving was made.")


@router.get("/health")
async def health(request: Request) -> Health:
    """200 whenever lists can be served."""
    service = service_of(request)
    serving = service.serving
    problems = service.problems
    status: Literal["ok", "degraded"] = "degraded" if problems else "ok"
    return Health(status=status, model=serving.model, stage=serving.stage, problems=problems)


@router.get("/metrics", response_class=Response)
def prometheus(request: Request) -> Response:
    """Metrics in the Prometheus text format."""
    return Response(metrics.report(service_of(request)), media_type=CONTENT_TYPE_LATEST)


@router.post("/api/refit", status_code=202)
async def start_refit(
    request: Request,
    force: Annotated[bool, Query(description="Take the data even if it has shrunk or scores worse.")] = False,
) -> Refit:
    """Read the data again and refit with all feedback. The old model serves meanwhile."""
    service_of(request).ask_for_refit(force=force)
    return await refit_status(request)


@router.get("/api/refit")
async def refit_status(request: Request) -> Refit:
    """Whether a refit is running, how the last one went, and which model is serving."""
    service = service_of(request)
    running = service.refitting
    last = service.refitter.read_last()
    version = service.version
    return Refit(
        running=running,
        error=None if running else last.error,
        warning=None if running else last.warning,
        model=str(version.recommender.model),
        stage=version.main.stage,
        fitted=datetime.fromtimestamp(version.fitted, UTC).isoformat(),
    )
