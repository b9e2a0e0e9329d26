"""A loopback stand-in for the Steam Web API, built from its documented replies."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from likemind.io.known import steam_api

KEY = "0123456789ABCDEF0123456789ABCDEF"
PUBLIC, PRIVATE, EMPTY = "76561197960287930", "76561197960287931", "76561197960287932"
CUSTOM_NAMES = {"ada": PUBLIC, "shy": PRIVATE}
PAID = [
    {"appid": 620, "name": "Portal 2", "playtime_forever": 90},
    {"appid": 105600, "name": "Terraria", "playtime_forever": 0},
]
FREE = [{"appid": 570, "name": "Dota 2", "playtime_forever": 6000, "playtime_2weeks": 30}]


def _owned_games(query):
    if query["steamid"] != PUBLIC:
        return {"game_count": 0} if query["steamid"] == EMPTY else {}
    games = PAID + (FREE if query.get("include_played_free_games") == "1" else [])
    if query.get("include_appinfo") != "1":
        games = [{field: value for field, value in game.items() if field != "name"} for game in games]
    return {"game_count": len(games), "games": games}


def _custom_name(query):
    found = CUSTOM_NAMES.get(query["vanityurl"])
    return {"steamid": found, "success": 1} if found else {"success": 42, "message": "No match"}


METHODS = {
    "/IPlayerService/GetOwnedGames/v1/": _owned_games,
    "/ISteamUser/ResolveVanityURL/v1/": _custom_name,
}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        self.server.requests.append(address.path)
        if self.server.fault:
            self.server.fault(self)
        elif query.get("key") != KEY:
            self.answer(403, "<html><body><h1>Forbidden</h1></body></html>")
        else:
            self.answer(200, json.dumps({"response": METHODS[address.path](query)}))

    def answer(self, status, body="", headers=()):
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


@contextmanager
def running(monkeypatch):
    """Point the client at a stand-in. It keeps its `requests`, and a `fault` answers in its place."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests = []
        server.fault = None
        monkeypatch.setattr(steam_api, "API", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(steam_api, "_paused_until", 0.0)
        monkeypatch.setenv(steam_api.KEY_VARIABLE, KEY)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
