"""Fetching a player's games from the Steam Web API, with the key in `LIKEMIND_STEAM_KEY`.

The key travels in the address of each request. So no address and no underlying error is ever quoted, and
no redirect is followed.
"""

import json
import os
import re
import time
from http import HTTPStatus
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPRedirectHandler, build_opener

from likemind.errors import InputError
from likemind.io.known.steam_library import rows_of

API = "https://api.steampowered.com"
KEY_VARIABLE = "LIKEMIND_STEAM_KEY"
TIMEOUT_SECONDS = 10.0
MAX_ANSWER_BYTES = 30_000_000  # the largest libraries, of some 40,000 games, take about a third of that
PAUSE_SECONDS = 60  # after a rate limit that names no time
LONGEST_PAUSE_SECONDS = 3600

_FIRST_ID = 76561197960265728  # an account's number is counted from here
_PROFILE = re.compile(r"(?i)(?:https?://)?(?:www\.)?steamcommunity\.com/(profiles|id)/([^/?#]+)(?:[/?#].*)?")
_paused_until = 0.0


class SteamUnavailableError(InputError):
    """Steam gave no answer that can be used, through no fault of the person who asked."""


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


def is_enabled() -> bool:
    """Whether the operator has set a key."""
    return bool(_key())


def fetch_library(who: str) -> list[Any]:
    """Ask Steam for a player's games. This blocks, for up to two time-outs.

    Args:
        who: A Steam id, the address of a profile, or its custom name.

    Returns:
        The games, as a source for `read_history`.

    Raises:
        InputError: There is no key, no such profile, or it is private.
        SteamUnavailableError: Steam is slow, down or limiting requests, or it refuses the key.
    """
    if not is_enabled():
        raise InputError(
            f"Looking up a Steam profile needs a Web API key in {KEY_VARIABLE}. "
            "Steam issues one at https://steamcommunity.com/dev/apikey."
        )
    answer = _call(
        "IPlayerService/GetOwnedGames/v1",
        steamid=_steam_id(who.strip()),
        include_appinfo=1,
        include_played_free_games=1,
    )
    return rows_of({"response": answer}) or []


def _key() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


def _steam_id(who: str) -> int:
    """The 64-bit id. Only the name in a profile's address is used: the address itself is never opened."""
    address = _PROFILE.fullmatch(who)
    section, name = address.groups() if address else ("", who)
    if section.lower() != "id":
        if re.fullmatch(r"7656[0-9]{13}", name):
            return int(name)
        if classic := re.fullmatch(r"(?i)STEAM_[01]:([01]):([0-9]{1,10})", name):
            return _FIRST_ID + 2 * int(classic[2]) + int(classic[1])
        if account := re.fullmatch(r"\[?U:1:([0-9]{1,10})\]?", name):
            return _FIRST_ID + int(account[1])
    if not re.fullmatch(r"[A-Za-z0-9_-]{2,32}", name):
        raise InputError(
            "That is no Steam id, profile address or custom name. "
            "An address looks like https://steamcommunity.com/id/NAME, and an id has 17 digits."
        )
    found = str(_call("ISteamUser/ResolveVanityURL/v1", vanityurl=name).get("steamid"))
    if not re.fullmatch(r"[0-9]{17}", found):
        raise InputError(
            "No Steam profile has that custom name. It is the end of the profile's address, "
            "and may differ from the name that the profile shows."
        )
    return int(found)


def _call(method: str, **parameters: object) -> dict[str, Any]:
    """The `response` of one method."""
    if time.monotonic() < _paused_until:
        raise _rate_limited()
    address = f"{API}/{method}/?{urlencode({'key': _key(), 'format': 'json', **parameters})}"
    try:
        answer = json.loads(_download(address))["response"]
        return dict(answer)
    except HTTPError as error:
        error.close()
        failure = _refusal(error.code, error.headers.get("Retry-After", ""))
    except OSError as error:
        timed_out = isinstance(getattr(error, "reason", error), TimeoutError)
        cause = "did not answer in time" if timed_out else "cannot be reached"
        failure = SteamUnavailableError(f"Steam {cause}. Try again in a moment.")
    except HTTPException, ValueError, KeyError, TypeError, RecursionError:
        failure = SteamUnavailableError("Steam's answer cannot be read. Try again in a moment.")
    raise failure  # outside the handlers, so that it carries no error that knows the address


def _download(address: str) -> bytes:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    body = bytearray()
    with build_opener(_NoRedirects).open(address, timeout=TIMEOUT_SECONDS) as answer:
        while piece := answer.read1():
            body += piece
            if len(body) > MAX_ANSWER_BYTES:
                raise HTTPException("too long")
            if time.monotonic() > deadline:
                raise TimeoutError
    return bytes(body)


def _refusal(status: int, retry_after: str) -> SteamUnavailableError:
    global _paused_until
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        # Asking again too soon prolongs the limit, for everyone who shares the key.
        pause = int(retry_after) if re.fullmatch(r"[0-9]{1,9}", retry_after) else PAUSE_SECONDS
        _paused_until = time.monotonic() + min(pause, LONGEST_PAUSE_SECONDS)
        return _rate_limited()
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return SteamUnavailableError(f"Steam refuses the key in {KEY_VARIABLE}.")
    return SteamUnavailableError(f"Steam answered with status {status}. Try again in a moment.")


def _rate_limited() -> SteamUnavailableError:
    seconds = max(1, round(_paused_until - time.monotonic()))
    return SteamUnavailableError(f"Steam is limiting requests. Try again in {seconds:,} s.")
