"""Safe defaults: the Host check, the token, other sites' pages, and limits."""

import mimetypes
import re

import pytest

from tests.server.calls import about, refused

ROWS = [{"user": "1", "item": "Portal"}]


def test_without_a_token_only_loopback_names_are_answered(client):
    for host in ("localhost", "LOCALHOST:8000", "127.0.0.1:80", "[::1]:8000", "[::1]"):
        assert client.get("/health", headers={"host": host}).status_code == 200
    for host in ("example.com", "localhost.example.com", "127.0.0.1.example.com:80", ""):
        assert "needs a token" in refused(client.get(about(1, "/history"), headers={"host": host}), 400)
        assert client.get("/users/1", headers={"host": host}).status_code == 400


def test_what_a_proxy_passes_on_needs_a_token(connect):
    bare, closed = connect(), connect(token="secret")
    for header in ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via"):
        assert "needs a token" in refused(bare.get(about(1, "/history"), headers={header: "visitor"}), 400)
        signed = {header: "visitor", "authorization": "Bearer secret"}
        assert closed.get(about(1, "/history"), headers=signed).status_code == 200


def test_pages_of_other_sites_cannot_write(client):
    for headers in [
        {"origin": "https://example.com"},
        {"origin": "http://localhost:3000"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ]:
        refused(client.post("/api/feedback", json=ROWS, headers=headers), 403)
        refused(client.delete(about(1), headers=headers), 403)
        refused(client.post("/api/refit", headers=headers), 403)
    assert client.app.state.service.store.since(0) == []
    for headers in ({}, {"origin": "http://localhost"}, {"sec-fetch-site": "same-origin"}):
        assert client.post("/api/feedback", json=ROWS, headers=headers).status_code == 200


def test_a_token_closes_pages_and_api_alike(connect):
    client = connect(token="secret")
    for path in (about(1, "/history"), "/metrics", "/openapi.json", "/users/1", "/", "/docs"):
        for wrong in ({}, {"authorization": "Bearer secre"}, {"authorization": "Bearer é".encode()}):
            answer = client.get(path, headers=wrong)
            assert (answer.status_code, "Sample" in answer.text) == (401, False)
        right = {"authorization": "Bearer secret", "host": "recs.example.com"}
        assert client.get(path, headers=right).status_code == 200
    refused(client.post("/api/feedback", json=ROWS), 401)
    assert client.get("/health").json()["status"] == "ok"


def test_a_browser_signs_in_once_and_lands_where_it_was_going(connect):
    client = connect(token="secret")
    target = re.search('name="target" value="(.*?)"', client.get("/users/1?variety=0.5").text)[1]
    assert client.post("/sign-in", data={"token": "wrong", "target": target}).status_code == 401
    assert not client.cookies
    answer = client.post("/sign-in", data={"token": "secret", "target": target})
    assert (answer.status_code, answer.url) == (200, "http://localhost/users/1?variety=0.5")
    assert "HttpOnly" in (cookie := answer.history[0].headers["set-cookie"])
    assert "secret" not in cookie
    assert client.post("/api/feedback", json=ROWS).status_code == 200
    for target in ("//example.com", "/\\example.com", "https://example.com"):
        answer = client.post("/sign-in", data={"token": "secret", "target": target}, follow_redirects=False)
        assert answer.headers["location"] == "/"


@pytest.mark.parametrize("path", ["/api/feedback", "/me"])
def test_a_large_body_is_refused_whether_or_not_it_states_its_length(client, path):
    body = b'--b\r\nContent-Disposition: form-data; name="file"; filename="f"\r\n\r\n' + b" " * 10_000_001
    for content in (body, iter([body])):
        answer = client.post(
            path, content=content, headers={"content-type": "multipart/form-data; boundary=b"}
        )
        assert (answer.status_code, "10 MB" in answer.text) == (413, True)


def test_every_answer_has_the_strict_policy(client):
    for path in ("/", "/health", "/nothing", "/api/nothing", "/static/style.css"):
        policy = client.get(path).headers["content-security-policy"]
        assert policy.startswith("default-src 'none'; script-src 'self'; style-src 'self';")


def test_scripts_and_styles_have_their_types_whatever_the_system_says(connect):
    for suffix in (".js", ".css", ".svg"):
        mimetypes.add_type("text/plain", suffix)  # as in the registry of many Windows machines
    client = connect()
    for name, kind in {"app.js": "text/javascript", "style.css": "text/css", "icon.svg": "image/svg"}.items():
        assert client.get(f"/static/{name}").headers["content-type"].startswith(kind)


def test_the_docs_page_needs_nothing_from_elsewhere(client):
    needs = re.findall('(?:src|href)="(.*?)"', client.get("/docs").text)
    assert len(needs) == 3
    for path in needs:
        assert path.startswith("/docs/")
        assert client.get(path).status_code == 200
