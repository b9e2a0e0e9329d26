"""What every request passes through, on its way in and on its way out."""

import time

from fastapi import Request
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from likemind.server import metrics, security
from likemind.server.error_answers import answer_error
from likemind.server.service import Service

MAX_BODY = 10_000_000  # bytes, which hold the largest batch of feedback with room to spare


class RequestMiddleware:
    """Checks each request, brings the service up to date for it, and marks and counts the answer."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self.app = app
        self.service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request = Request(scope)
        began = time.perf_counter()
        status = 0  # until the answer has begun
        body_size = 0

        async def receive_limited() -> Message:
            nonlocal body_size
            message = await receive()
            body_size += len(message.get("body", b""))
            _check_size(body_size)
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
            return
        except Exception as error:
            if status:
                raise
            await answer_error(request, error)(scope, receive, send_marked)
        route = getattr(scope.get("route"), "path_format", "other")
        metrics.REQUESTS.labels(route, status).observe(time.perf_counter() - began)


def _check_size(size: int) -> None:
    if size > MAX_BODY:
        raise HTTPException(413, f"A request may be {MAX_BODY // 10**6} MB at most.")
