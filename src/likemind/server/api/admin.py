"""The API's operations: refits."""

from datetime import UTC, datetime

from fastapi import APIRouter, Request

from likemind.server.api import schemas as s
from likemind.server.registry import refit
from likemind.server.service import service_of

router = APIRouter(prefix="/api", tags=["Operations"])


@router.post("/refit", status_code=202)
async def start_refit(request: Request) -> s.Refit:
    """Refit on the data plus all feedback, unless a refit is running. The old model serves meanwhile."""
    service_of(request).start_refit()
    return await refit_status(request)


@router.get("/refit")
async def refit_status(request: Request) -> s.Refit:
    """Whether a refit is running, and which model is serving."""
    service = service_of(request)
    running, live = service.refitting, service.recommender
    return s.Refit(
        running=running,
        error=None if running else refit.last_error(service.settings.folder),
        model=str(live.model),
        fitted=datetime.fromtimestamp(service.version.fitted, UTC).isoformat(),
    )
