"""The numbers behind the charts: a history's pie, and a histogram of ratings or amounts."""

from collections.abc import Callable
from itertools import pairwise
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.kernels.arrays import Array
from likemind.recommender.words import Words, title_of

COLORS = 7  # that people with any color blindness can tell apart
MOST_BINS = 10


class Slice(NamedTuple):
    label: str
    value: float
    share: float
    color: str
    url: str = ""


class Pie(NamedTuple):
    by: str  # "genre", "rating", or the word for an item
    slices: list[Slice]
    small: list[Slice]  # the genres that share the slice of others

    @property
    def colors(self) -> dict[str, str]:
        """The color of each genre that has a slice."""
        return {one.label: one.color for one in self.slices if one.url}


def pie(data: Dataset, history: Histories, weights: Array, genre_url: Callable[[str], str]) -> Pie:
    """One weight an entry, split equally among its item's genres; without genres, by item or by rating."""
    words, total = Words.of(data), float(weights.sum())
    *values, unknown = (weights @ data.catalog.genre_shares[history.items]).tolist()
    by, labels = "genre", data.catalog.genres.names
    if not any(values) and words.ratings:
        bins = histogram(data, history.values)
        by, labels, values, unknown = "rating", [one.label for one in bins], [one.size for one in bins], 0
    elif not any(values):
        by, labels, values, unknown = words.item, [], weights.tolist(), 0

    def cut(at: int, color: str) -> Slice:
        label = labels[at] if labels else title_of(data, int(history.items[at]))
        return Slice(label, values[at], values[at] / total, color, genre_url(label) if by == "genre" else "")

    order = [at for at in np.argsort(np.negative(values), kind="stable").tolist() if values[at] > 0]
    slices, rest = [cut(at, f"c{place}") for place, at in enumerate(order[:COLORS])], order[COLORS:]
    if len(rest) == 1:
        slices.append(cut(rest.pop(), "rest"))
    if others := sum(values[at] for at in rest):
        slices.append(Slice(f"{len(rest):,} other {by}s", others, others / total, "rest"))
    if unknown:
        slices.append(Slice("Genre unknown", unknown, unknown / total, "unknown"))
    return Pie(by, slices, [cut(at, "rest") for at in rest if by == "genre"])


class Bin(NamedTuple):
    tick: str
    label: str
    size: int
    ranged: bool = False


def histogram(data: Dataset, values: Array) -> list[Bin]:
    """A bin for each rating where there are few, equal bins for other ratings, widening ones for amounts."""
    scale, words = data.scale, Words.of(data)
    if words.ratings:
        # The first entries show which steps the scale has, so that one that nobody gave keeps its place.
        edges = np.unique(np.concatenate((values, data.histories.values[:10_000], [scale.low, scale.high])))
        if len(edges) <= MOST_BINS + 1:
            return [Bin(f"{edge:g}", words.value(edge), int((values == edge).sum())) for edge in edges]
        edges = np.linspace(scale.low, scale.high, MOST_BINS, endpoint=False)
    else:
        low, high = min(scale.low, values.min()), values.max()
        powers = range(floor(log10(low)), floor(log10(high)) + 1)
        edges = np.array([float(f"{lead}e{power}") for power in powers for lead in (1, 3)])
        edges = edges[np.searchsorted(edges, low, "right") - 1 : np.searchsorted(edges, high, "right")]
        edges = edges[:: ceil(len(edges) / MOST_BINS)]
    labels = [f"{_short(low)} to under {_short(high)}" for low, high in pairwise(edges)]
    sizes = np.bincount(np.searchsorted(edges[1:], values, "right"), minlength=len(edges)).tolist()
    labels.append(f"{_short(edges[-1])} or more")
    return [Bin(*parts, True) for parts in zip(map(_short, edges), labels, sizes, strict=True)]


def _short(value: float) -> str:
    size, suffix = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e3 else (1, "")
    return f"{value / size:.3g}{suffix}"
