"""Who may ask: the Host check, the token, and protection from other sites' pages."""

import hmac
import re
from ipaddress import ip_address

from fastapi import HTTPException, Request

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: https: http:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
DOCS_POLICY = re.sub("((?:script|style)-src 'self')", r"\1 'unsafe-inline'", POLICY).replace(
    " https: http:", ""
)
SIGN_IN = "/sign-in"
CHALLENGE = {"WWW-Authenticate": "Bearer"}
_PROXIED = frozenset({"forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip"})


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
        # A proxy or a tunnel may give the Host as localhost, but it speaks for others.
        if not is_loopback(re.sub(r":\d+$", "", host).strip("[]")) or not _PROXIED.isdisjoint(headers):
            raise HTTPException(
                400, "This server answers only to localhost. For other names, or a proxy, give it a --token."
            )
    elif path not in ("/health", SIGN_IN) and not is_static(path) and not _signed_in(request, token):
        message = "This server needs its token, in the header Authorization: Bearer TOKEN."
        raise HTTPException(401, message, CHALLENGE)
    if request.method not in ("GET", "HEAD", "OPTIONS"):
        # Browsers say where a request comes from. Other clients send neither header.
        site, origin = headers.get("sec-fetch-site"), headers.get("origin")
        foreign = origin is not None and origin.partition("://")[2] != host
        if site not in ("same-origin", "none") if site else foreign:
            raise HTTPException(403, "Pages of other sites may not write here.")


def cookie(token: str) -> tuple[str, str]:
    """A name and a value. Cookies ignore ports, so the name too depends on the token."""
    proof = hmac.new(token.encode(), b"likemind sign-in", "sha256").hexdigest()
    return f"likemind-{proof[:8]}", proof[8:]


def same_secret(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.strip().encode(), wanted.encode())


def _signed_in(request: Request, token: str) -> bool:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return same_secret(given, token)
    name, proof = cookie(token)
    return same_secret(request.cookies.get(name, ""), proof)
