"""How the models do on live traffic."""

from fastapi import APIRouter, Request

from likemind.server.comparison.report import Report
from likemind.server.service import service_of

router = APIRouter(prefix="/api", tags=["Operations"])


@router.get("/comparison")
def comparison(request: Request) -> Report:
    """Each model's lists, its click and purchase rates, and whether it beats the main model."""
    return service_of(request).live_report()
