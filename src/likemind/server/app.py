"""The web application: the API and the pages, around one service."""

from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI
from fastapi_offline import FastAPIOffline

from likemind.server import pages
from likemind.server.api import admin, comparison, feedback, items, recommendations
from likemind.server.api.parameters import refuse_unknown_parameters
from likemind.server.api.schemas import Failure
from likemind.server.error_answers import EXPECTED_ERRORS, answer_error
from likemind.server.middleware import RequestMiddleware
from likemind.server.service import Service
from likemind.server.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    """One worker's application, with the active model loaded and warm."""
    service = Service(settings)
    failure: dict[str, Any] = {"model": Failure, "description": "What went wrong."}
    app = FastAPIOffline(
        title="likemind",
        version=version("likemind"),
        redoc_url=None,
        static_url="/docs/assets",
        swagger_ui_parameters={"validatorUrl": None},
        # FastAPI would export requests, ids included, wherever OTEL_* variables point.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        responses={"4XX": failure, "503": failure},
        lifespan=lambda _: service.running(),
    )
    app.state.service = service
    # Items come last, as an id may hold slashes: /items/{id} would also match /items/{id}/similar.
    for router in (recommendations.router, feedback.router, admin.router, comparison.router, items.router):
        app.include_router(router, dependencies=[Depends(refuse_unknown_parameters)])
    pages.install(app)
    for kind in EXPECTED_ERRORS:
        app.add_exception_handler(kind, answer_error)
    app.add_middleware(RequestMiddleware, service=service)
    return app
