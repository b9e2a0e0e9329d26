"""Turning any error into an answer: one JSON shape for programs, and a page for visitors."""

import json

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from likemind.errors import InputError
from likemind.server import pages
from likemind.server.api.answers import for_client
from likemind.server.feedback.store import KeyReusedError, StoreError
from likemind.server.service import log

EXPECTED_ERRORS = (HTTPException, RequestValidationError, InputError, StoreError, KeyReusedError)
JSON_PATHS = ("api", "health", "metrics", "openapi.json")  # by their first segment
MOST_FAULTS = 3  # named in one message: a batch may have thousands
LONGEST_PLACE = 200  # characters of a fault's place, which may quote a key of any length


def answer_error(request: Request, error: Exception) -> Response:
    """The answer to a request that failed."""
    status, message = _describe(error)
    first_segment = request.scope["path"].removeprefix("/").partition("/")[0]
    if first_segment not in JSON_PATHS:
        shown = pages.for_visitor(error) if isinstance(error, InputError) else message
        return pages.error_page(request, status, shown)
    headers = {"Retry-After": "1"} if status == 503 else getattr(error, "headers", None)
    body = json.dumps({"error": {"status": status, "message": message}})
    return Response(body, status, headers, "application/json")


def _describe(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError() if isinstance(error.body, bytes):
            return 415, "Send JSON, with the header Content-Type: application/json."
        case RequestValidationError():
            return 422, _describe_faults(error)
        case InputError():
            return 422, for_client(error.message)
        case KeyReusedError():
            return 409, str(error)
        case StoreError():
            log.warning("Cannot write to the store: %s", error)
            cause = "The feedback store is full or out of reach."
            return 503, f"{cause} Try again, with the same Idempotency-Key."
    log.error("A request failed.", exc_info=error)
    return 500, "Something went wrong here. The server's log has the details."


def _describe_faults(error: RequestValidationError) -> str:
    sentences = []
    for fault in error.errors()[:MOST_FAULTS]:
        place = ".".join(map(str, fault["loc"])) or "query"
        sentences.append(f"{place[:LONGEST_PLACE]}: {fault['msg'].removeprefix('Value error, ')}.")
    return " ".join(sentences)
