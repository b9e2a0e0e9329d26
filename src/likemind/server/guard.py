"""Who may ask: the Host check, the token, and protection from other sites' pages."""

import hmac
import re
from html import escape
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: https: http:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
DOCS_POLICY = re.sub("((?:script|style)-src 'self')", r"\1 'unsafe-inline'", POLICY).replace(
    " https: http:", ""
)
SIGN_IN = "/sign-in"
_SIGN_IN_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Sign in · likemind</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
<link rel="stylesheet" href="/static/style.css"><main><form class="hero" method="post" action="/sign-in">
<h1>Sign in</h1><p><label for="token">{message}</label></p>
<input type="hidden" name="target" value="{target}">
<p class="buttons"><input id="token" type="password" name="token" autocomplete="current-password" autofocus>
<button class="button primary">Sign in</button></p></form></main></html>"""

router = APIRouter(include_in_schema=False)


def security_headers(path: str) -> list[tuple[bytes, bytes]]:
    return [
        (b"content-security-policy", (DOCS_POLICY if path == "/docs" else POLICY).encode()),
        (b"x-content-type-options", b"nosniff"),
        (b"referrer-policy", b"same-origin"),
        (b"cross-origin-resource-policy", b"same-origin"),
        (b"cache-control", b"no-cache" if is_static(path) else b"no-store"),
    ]


def is_static(path: str) -> bool:
    return path.startswith("/static/")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check(request: Request, token: str | None) -> None:
    """Raise an HTTPException unless the request may be answered."""
    headers, path = request.headers, request.scope["path"]
    host = headers.get("host", "")
    if token is None:
        # Another site can point its own name at 127.0.0.1, and then read whatever is served under it.
        if not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
            raise HTTPException(
                400, "This server answers only to localhost. For other names, give it a --token."
            )
    elif path not in ("/health", SIGN_IN) and not is_static(path) and not _signed_in(request, token):
        message = "This server needs its token, in the header Authorization: Bearer TOKEN."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
    if request.method not in ("GET", "HEAD", "OPTIONS"):
        # Browsers say where a request comes from. Other clients send neither header.
        site, origin = headers.get("sec-fetch-site"), headers.get("origin")
        foreign = origin is not None and origin.partition("://")[2] != host
        if site not in ("same-origin", "none") if site else foreign:
            raise HTTPException(403, "Pages of other sites may not write here.")


def _cookie(token: str) -> tuple[str, str]:
    """A name and a value. Cookies ignore ports, so the name too depends on the token."""
    proof = hmac.new(token.encode(), b"likemind sign-in", "sha256").hexdigest()
    return f"likemind-{proof[:8]}", proof[8:]


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.strip().encode(), wanted.encode())


def _signed_in(request: Request, token: str) -> bool:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return _same(given, token)
    name, proof = _cookie(token)
    return _same(request.cookies.get(name, ""), proof)


def sign_in_page(
    target: str, message: str = "Enter the token that this server was started with."
) -> Response:
    """It shows nothing of the data, not even its name."""
    page = _SIGN_IN_PAGE.format(target=escape(target), message=message)
    return HTMLResponse(page, 401, {"WWW-Authenticate": "Bearer"})


def target_of(request: Request) -> str:
    query = request.scope["query_string"].decode("latin-1")
    return quote(request.scope["path"]) + (f"?{query}" if query else "") if request.method == "GET" else "/"


@router.post(SIGN_IN)
async def sign_in(
    request: Request, token: Annotated[str, Form()] = "", target: Annotated[str, Form()] = "/"
) -> Response:
    wanted = request.app.state.service.settings.token
    if not wanted or not _same(token, wanted):
        return sign_in_page(target, "That is not this server's token.")
    response = RedirectResponse(target if re.match(r"/\w", target) else "/", 303)
    secure = request.scope["scheme"] == "https"
    response.set_cookie(*_cookie(wanted), max_age=30 * 86_400, httponly=True, samesite="lax", secure=secure)
    return response
