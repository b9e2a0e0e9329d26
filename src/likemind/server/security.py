"""Who may ask: the Host check, the token, and protection from other sites' pages."""

import hmac
import re
from functools import lru_cache
from ipaddress import ip_address
from typing import NamedTuple

from fastapi import HTTPException, Request

SIGN_IN = "/sign-in"
SIGN_OUT = "/sign-out"
OPEN_PATHS = frozenset({"/health", SIGN_IN, SIGN_OUT})  # they show nothing of the data
CHALLENGE = {"WWW-Authenticate": "Bearer"}

_OWN_SITE_ONLY = "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
# Covers come from wherever the catalog says.
PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: https: http:; "
    + _OWN_SITE_ONLY
)
# Swagger UI starts from an inline script, and sets styles inline.
API_PAGE_POLICY = (
    "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; " + _OWN_SITE_ONLY
)
_PROXY_HEADERS = frozenset({"forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip"})


class Cookie(NamedTuple):
    name: str
    value: str


def security_headers(path: str) -> list[tuple[bytes, bytes]]:
    """The headers that every answer carries."""
    return [
        (b"content-security-policy", (API_PAGE_POLICY if path == "/docs" else PAGE_POLICY).encode()),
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
    path = request.scope["path"]
    if token is None:
        _require_local(request)
    elif path not in OPEN_PATHS and not is_static(path) and not is_signed_in(request, token):
        raise HTTPException(401, _token_refusal(request), CHALLENGE)
    if request.method not in ("GET", "HEAD", "OPTIONS") and _is_from_other_site(request):
        raise HTTPException(403, "Pages of other sites may not write here.")


def _require_local(request: Request) -> None:
    """Another site can point its own name at 127.0.0.1, and then read whatever is served under it.

    A proxy or a tunnel may give the Host as localhost, but it speaks for others.
    """
    if _names_loopback(request.headers.get("host", "")) and _PROXY_HEADERS.isdisjoint(request.headers):
        return
    raise HTTPException(
        400, "This server answers only to localhost. For other names, or a proxy, it needs a token."
    )


@lru_cache(16)  # every request asks, and parsing an address is slow
def _names_loopback(host_header: str) -> bool:
    return is_loopback(re.sub(r":\d+$", "", host_header).strip("[]"))


def _token_refusal(request: Request) -> str:
    if "authorization" in request.headers:
        return "That is not this server's token. Send it in the header Authorization: Bearer TOKEN."
    return "This server needs its token, in the header Authorization: Bearer TOKEN."


def _is_from_other_site(request: Request) -> bool:
    """Browsers say where a request comes from. Other clients send neither header."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host", "")


def cookie(token: str) -> Cookie:
    """The proof of having signed in. Cookies ignore ports, so its name too depends on the token."""
    proof = hmac.new(token.encode(), b"likemind sign-in", "sha256").hexdigest()
    return Cookie(f"likemind-{proof[:8]}", proof[8:])


def same_secret(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.strip().encode(), wanted.encode())


def is_signed_in(request: Request, token: str) -> bool:
    """Whether the request has the token, or else the cookie that signing in gave."""
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return same_secret(given, token)
    proof = cookie(token)
    return same_secret(request.cookies.get(proof.name, ""), proof.value)
