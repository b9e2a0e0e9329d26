"""Where Steam keeps a game's store page and its cover."""

import re
from typing import NamedTuple

STORE = "https://store.steampowered.com"
COVERS = "https://cdn.cloudflare.steamstatic.com"


class Addresses(NamedTuple):
    link: str | None
    image: str | None


def store_addresses(appid: str | None) -> Addresses:
    """Those of the game with this appid. Anything but a number has none."""
    if appid is None or not re.fullmatch("[0-9]+", appid):
        return Addresses(None, None)
    return Addresses(f"{STORE}/app/{appid}/", f"{COVERS}/steam/apps/{appid}/header.jpg")
