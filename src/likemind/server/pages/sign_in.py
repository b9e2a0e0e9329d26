"""Asking a browser for the token. The page shows nothing of the data, not even its name."""

import re
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from likemind.server import security
from likemind.server.pages.site import render
from likemind.server.service import service_of

router = APIRouter()


def ask_for_token(request: Request) -> Response:
    """In place of the page that was asked for, to which it leads back."""
    query = request.scope["query_string"].decode("latin-1")
    target = quote(request.scope["path"]) + (f"?{query}" if query else "")
    return _form(target if request.method == "GET" else "/", wrong=False)


def _form(target: str, *, wrong: bool) -> Response:
    page = render("sign_in", 401, site=None, path=security.SIGN_IN, target=target, wrong=wrong)
    page.headers.update(security.CHALLENGE)
    return page


@router.post(security.SIGN_IN)
async def sign_in(
    request: Request, token: Annotated[str, Form()] = "", target: Annotated[str, Form()] = "/"
) -> Response:
    wanted = service_of(request).settings.token
    if not wanted or not security.same_secret(token, wanted):
        return _form(target, wrong=True)
    response = RedirectResponse(target if re.match(r"/\w", target) else "/", 303)
    secure = request.scope["scheme"] == "https"
    response.set_cookie(*security.cookie(wanted), max_age=30 * 86_400, httponly=True, secure=secure)
    return response
