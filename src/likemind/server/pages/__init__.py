"""The web app: server-rendered pages over the live recommender."""

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

from likemind.server.pages.routes import router
from likemind.server.pages.site import render


def install(app: FastAPI) -> None:
    """Add the pages to an app whose `state.service` holds the recommender."""
    app.include_router(router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[(__name__, "static"), ("likemind.charts", "static")]))


def error_page(request: Request, status: int, message: str) -> Response:
    """It shows nothing of the data, so it is safe for any visitor and cannot fail in turn."""
    return render("error", status, site=None, path=request.url.path, code=status, message=message)
