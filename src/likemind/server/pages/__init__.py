"""The web app: server-rendered pages over the live recommender."""

import mimetypes

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

from likemind.server.pages import api_reference, routes, sign_in, visitor
from likemind.server.pages.site import for_visitor, render

__all__ = ["error_page", "for_visitor", "install"]


def install(app: FastAPI) -> None:
    """Add the pages to an app whose `state.service` holds the recommender."""
    for router in (routes.router, visitor.router, sign_in.router):
        app.include_router(router, include_in_schema=False)
    api_reference.install(app)
    # Windows takes these from its registry, which often says text/plain, and browsers then refuse the files.
    for kind, suffix in (("text/javascript", ".js"), ("text/css", ".css"), ("image/svg+xml", ".svg")):
        mimetypes.add_type(kind, suffix)
    app.mount("/static", StaticFiles(packages=[(__name__, "static"), ("likemind.charts", "static")]))


def error_page(request: Request, status: int, message: str) -> Response:
    """It shows nothing of the data, so it is safe for any visitor and cannot fail in turn."""
    if status == 401:
        return sign_in.ask_for_token(request)
    return render("error", status, site=None, path=request.url.path, code=status, message=message)
