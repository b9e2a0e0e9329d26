"""What the web app and the evaluation report are drawn with: one stylesheet, and charts as inline SVG."""

from collections.abc import Sequence
from math import cos, sin, tau
from typing import NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

RADIUS = 100  # of a pie, in the units of its SVG


class Wedge(NamedTuple):
    """A slice of a pie around the origin, and the place for its label."""

    path: str
    x: float
    y: float


def wedges(shares: Sequence[float]) -> list[Wedge]:
    """Slices that run clockwise from the top."""
    drawn = []
    start = 0.0
    is_whole = len(shares) == 1
    for share in shares:
        # Two arcs, as a single one cannot go all the way around.
        first, middle, last = (_point(start + share * part, RADIUS) for part in (0, 0.5, 1))
        arcs = "".join(f"A{RADIUS} {RADIUS} 0 0 1 {x} {y}" for x, y in (middle, last))
        path = f"M{'' if is_whole else '0 0L'}{first[0]} {first[1]}{arcs}Z"
        # A thin slice has room for its label only near the rim.
        label_radius = 0 if is_whole else RADIUS * (0.76 - 0.3 * min(share, 0.7))
        drawn.append(Wedge(path, *_point(start + share / 2, label_radius)))
        start += share
    return drawn


def _point(turns: float, radius: float) -> tuple[float, float]:
    return round(radius * sin(turns * tau), 2), round(-radius * cos(turns * tau), 2)


def number(value: float, decimals: int = 0) -> str:
    """With separators and a true minus sign, which zero never has."""
    return f"{value:z,.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def templates(package: str) -> Environment:
    """A package's templates, which escape all text and can import `charts.html` and include `style.css`."""
    loaders = [PackageLoader(package), PackageLoader(__name__), PackageLoader(__name__, "static")]
    environment = Environment(
        loader=ChoiceLoader(loaders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"number": number, "percent": percent}
    environment.globals |= {"wedges": wedges, "zip": zip}
    return environment
