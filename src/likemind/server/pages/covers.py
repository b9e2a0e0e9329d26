"""An item's picture and outside link, and the generated tile that stands in for a picture."""

import re
from hashlib import blake2s
from typing import NamedTuple

STEAM_PAGE = "https://store.steampowered.com/app/{}/"
STEAM_COVER = "https://cdn.cloudflare.steamstatic.com/steam/apps/{}/header.jpg"
HUES = (5, 25, 155, 185, 215, 245, 270, 300, 345)  # those that stay rich when dark enough for white letters


def address(given: str | None, pattern: str, appid: str | None) -> str | None:
    """The catalog's own address if it is http(s), or else Steam's."""
    if given and re.match(r"(?i)https?://[^\s/]", given):
        return given
    return pattern.format(appid) if appid and re.fullmatch("[0-9]+", appid) else None


class Tile(NamedTuple):
    hue: int
    layers: list[str]  # SVG paths on a grid of 4 by 2
    initials: str


def tile(name: str) -> Tile:
    """A pattern of quarter circles that is always the same for one name."""
    dice, layers = blake2s(name.encode()).digest(), ["", "", ""]
    for cell, roll in enumerate(dice[:8]):
        right, down = roll & 1, roll >> 1 & 1
        x, y, across, along = cell % 4 + right, cell // 4 + down, 1 - 2 * right, 1 - 2 * down
        layers[(roll >> 2) % 3] += f"M{x} {y}h{across}A1 1 0 0 {int(right == down)} {x} {y + along}z"
    words = re.findall(
        r"\w[\w']*", re.sub(r"(?i)^(the|an?|(item|game|film)(?= \d+$)) |(, (the|an?))? \(.*", "", name)
    )
    words = [word for word in words if not word.islower()] or words
    initials = words[0][:6] if len(words) == 1 and words[0].isdigit() else "".join(w[0] for w in words[:2])
    return Tile(HUES[dice[-1] % len(HUES)], layers, initials.upper())
