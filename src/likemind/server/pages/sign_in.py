"""Signing a browser in with the token, and out again. The form shows nothing of the data."""

import re
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from likemind.server import security
from likemind.server.pages.site import render
from likemind.server.service import service_of

COOKIE_SECONDS = 30 * 86_400

router = APIRouter()


def ask_for_token(request: Request) -> Response:
    """The form in place of the page that was asked for, to which it leads back."""
    query = request.scope["query_string"].decode("latin-1")
    target = quote(request.scope["path"]) + (f"?{query}" if query else "")
    return _refusal(target if request.method == "GET" else "/", wrong=False)


def _refusal(target: str, *, wrong: bool) -> Response:
    page = render("sign_in", 401, site=None, path=security.SIGN_IN, target=target, wrong=wrong)
    page.headers.update(security.CHALLENGE)
    return page


@router.get(security.SIGN_IN)
async def sign_in_form(request: Request) -> Response:
    token = service_of(request).settings.token
    if token is None or security.is_signed_in(request, token):
        return RedirectResponse("/", 303)
    return render("sign_in", site=None, path=security.SIGN_IN, target="/", wrong=False)


@router.post(security.SIGN_IN)
async def sign_in(
    request: Request, token: Annotated[str, Form()] = "", target: Annotated[str, Form()] = "/"
) -> Response:
    wanted = service_of(request).settings.token
    if not wanted or not security.same_secret(token, wanted):
        return _refusal(target, wrong=True)
    is_local = re.match(r"/\w", target)
    response = RedirectResponse(target if is_local else "/", 303)
    secure = request.scope["scheme"] == "https"
    response.set_cookie(*security.cookie(wanted), max_age=COOKIE_SECONDS, httponly=True, secure=secure)
    return response


@router.post(security.SIGN_OUT)
async def sign_out(request: Request) -> Response:
    response = RedirectResponse(security.SIGN_IN, 303)
    if token := service_of(request).settings.token:
        response.delete_cookie(security.cookie(token).name, httponly=True)
    return response
