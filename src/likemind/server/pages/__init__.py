"""The web app: server-rendered pages over the live recommender."""

from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse


def install(app: FastAPI) -> None:
    """Add the pages to ``app``."""


def error_page(request: Request, status: int, message: str) -> Response:
    """The page that tells a visitor what went wrong."""
    return PlainTextResponse(message, status)
