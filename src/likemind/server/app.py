"""The web application: the API, the pages and what every request passes through."""

import json
import time
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from likemind.errors import InputError
from likemind.server import metrics, pages, security
from likemind.server.api import admin, feedback, items, recommendations
from likemind.server.api.schemas import Failure
from likemind.server.feedback.store import KeyReusedError, StoreError
from likemind.server.service import Service, log
from likemind.server.settings import Settings

MAX_BODY = 10_000_000


def create_app(settings: Settings) -> FastAPI:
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

    @app.get("/health", tags=["Operate"])
    async def health() -> dict[str, str]:
        """200 whenever lists can be served. While the store cannot be read, the status is `degraded`."""
        return {"status": "degraded" if service.store_fault else "ok"}

    @app.get("/metrics", tags=["Operate"], response_class=Response)
    def prometheus() -> Response:
        """Metrics in the Prometheus text format."""
        return Response(metrics.report(service), media_type=CONTENT_TYPE_LATEST)

    # Items come last, as an id may hold slashes: /items/{id} would also match /items/{id}/similar.
    for router in (recommendations.router, feedback.router, admin.router, items.router):
        app.include_router(router)
    pages.install(app)
    for kind in (HTTPException, RequestValidationError, InputError, StoreError, KeyReusedError):
        app.add_exception_handler(kind, _answer_error)
    app.add_middleware(_Gate, service=service)
    return app


class _Gate:
    """Checks each request, brings the service up to date for it, and marks and counts the answer."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self.app, self.service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request, began, status, size = Request(scope), time.perf_counter(), 0, 0

        async def receive_limited() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            _check_size(size)
            return message

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *security.security_headers(scope["path"])]
            await send(message)

        try:
            security.check(request, self.service.settings.token)
            _check_size(int(request.headers.get("content-length", 0)))
            if not security.is_static(scope["path"]):
                await self.service.catch_up()
            await self.app(scope, receive_limited, send_marked)
        except ClientDisconnect:
            return None
        except Exception as error:
            if status:
                raise
            await _answer_error(request, error)(scope, receive, send_marked)
        route = getattr(scope.get("route"), "path_format", "other")
        return metrics.REQUESTS.labels(route, status).observe(time.perf_counter() - began)


def _check_size(size: int) -> None:
    if size > MAX_BODY:
        raise HTTPException(413, f"A request may be {MAX_BODY // 10**6} MB at most.")


def _answer_error(request: Request, error: Exception) -> Response:
    """Errors have one shape under /api, and are pages elsewhere."""
    (status, message), path = _describe(error), request.scope["path"]
    headers = {"Retry-After": "1"} if status == 503 else getattr(error, "headers", None)
    if path.split("/")[1:2] not in (["api"], ["health"], ["metrics"], ["openapi.json"]):
        shown = pages.for_visitor(error) if isinstance(error, InputError) else message
        return pages.error_page(request, status, shown)
    body = json.dumps({"error": {"status": status, "message": message}})
    return Response(body, status, headers, "application/json")


def _describe(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError() if isinstance(error.body, bytes):
            return 415, "Send JSON, with the header Content-Type: application/json."
        case RequestValidationError():
            faults = [
                (".".join(map(str, fault["loc"])) or "query", fault["msg"]) for fault in error.errors()[:3]
            ]
            return 422, " ".join(f"{at[:200]}: {said.removeprefix('Value error, ')}." for at, said in faults)
        case InputError():
            return 422, str(error)
        case KeyReusedError():
            return 409, str(error)
        case StoreError():
            log.warning("Cannot write to the store: %s", error)
            return (
                503,
                "The feedback store is full or out of reach. Try again, with the same Idempotency-Key.",
            )
    log.error("A request failed.", exc_info=error)
    return 500, "Something went wrong here. The server's log has the details."
