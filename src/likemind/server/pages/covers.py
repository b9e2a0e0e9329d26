"""An item's picture and outside link, and the generated tile that stands in for a picture."""

import re
from hashlib import blake2s
from typing import NamedTuple

from likemind.io.known.steam_store import Addresses, store_addresses

HUES = (5, 25, 155, 185, 215, 245, 270, 300, 345)  # those that stay rich when dark enough for white letters
COLUMNS = 4  # of a tile's grid, which has two rows
LAYERS = 3  # shades in a tile

_WEB_ADDRESS = re.compile(r"(?i)https?://[^\s/]")
# A leading article, the noun before a bare id, or all from the year on.
_NOT_INITIALS = re.compile(r"(?i)^(the|an?|(item|game|film|product)(?= \d+$)) |(, (the|an?))? \(.*")


def addresses(link: str | None, image: str | None, appid: str | None) -> Addresses:
    """The catalog's own addresses where they are http or https, and else those of the item's store."""
    store = store_addresses(appid)
    return Addresses(
        link if link and _WEB_ADDRESS.match(link) else store.link,
        image if image and _WEB_ADDRESS.match(image) else store.image,
    )


class Tile(NamedTuple):
    hue: int
    layers: list[str]  # SVG paths on the grid
    initials: str


def tile(name: str) -> Tile:
    """A pattern of quarter circles that is always the same for one name."""
    digest = blake2s(name.encode()).digest()
    layers = [""] * LAYERS
    for cell, byte in enumerate(digest[: 2 * COLUMNS]):
        layers[(byte >> 2) % LAYERS] += _quarter_circle(cell, right=byte & 1, down=byte >> 1 & 1)
    return Tile(HUES[digest[-1] % len(HUES)], layers, _initials(name))


def _quarter_circle(cell: int, right: int, down: int) -> str:
    """The path of one around a corner of its cell."""
    x = cell % COLUMNS + right
    y = cell // COLUMNS + down
    return f"M{x} {y}h{1 - 2 * right}A1 1 0 0 {int(right == down)} {x} {y + 1 - 2 * down}z"


def _initials(name: str) -> str:
    words: list[str] = re.findall(r"\w[\w']*", _NOT_INITIALS.sub("", name))
    words = [word for word in words if not word.islower()] or words
    if len(words) == 1 and words[0].isdigit():
        return words[0][:6]
    return "".join(word[0] for word in words[:2]).upper()
