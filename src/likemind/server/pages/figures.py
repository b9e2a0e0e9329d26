"""The numbers behind the charts: a history's pie, a histogram of values, and a timeline."""

from collections.abc import Callable
from itertools import pairwise
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np
import polars as pl

from likemind.data.dataset import Dataset
from likemind.data.entries import Times
from likemind.data.histories import Histories
from likemind.kernels.arrays import Array
from likemind.recommender.explain.words import Words, title_of

COLORS = 7  # that people with any color blindness can tell apart
MOST_BINS = 10
MOST_PERIODS = 14  # their ticks still fit a phone
STEPS_SEEN_IN = 10_000  # ratings, which show what steps the scale has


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

    @property
    def is_mostly_gray(self) -> bool:
        """Whether the gathered items outweigh the named ones two to one, so that the pie shows little."""
        return self.by != "genre" and any(one.color == "rest" and one.share > 2 / 3 for one in self.slices)


class Bin(NamedTuple):
    tick: str
    label: str
    size: int
    ranged: bool = False  # the tick stands at its lower edge


class Columns(NamedTuple):
    """A column chart: what is counted, by what, and the counts."""

    counted: str
    by: str
    bins: list[Bin]


class _Period(NamedTuple):
    name: str
    length: str  # as Polars writes it
    tick: str
    label: str


_PERIODS = (
    _Period("week", "1w", "%V", "Week of %-d %b %Y"),
    _Period("month", "1mo", "%b", "%B %Y"),
    _Period("quarter", "1q", "Q%q", "Q%q %Y"),
    _Period("year", "1y", "'%y", "%Y"),
)


def pie(data: Dataset, history: Histories, weights: Array, genre_url: Callable[[str], str]) -> Pie:
    """One weight an entry, split equally among its item's genres; without genres, by rating or by item."""
    words = Words.of(data)
    total = float(weights.sum())
    *by_genre, unknown = (weights @ data.catalog.genre_shares[history.items]).tolist()
    if any(by_genre):
        chart = _cut("genre", by_genre, total, data.catalog.genres.names.__getitem__, genre_url)
        if unknown:
            chart.slices.append(Slice("Genre unknown", unknown, unknown / total, "unknown"))
        return chart
    if words.ratings:
        bins = histogram(data, history.values)
        return _cut("rating", [one.size for one in bins], total, lambda place: bins[place].label)
    return _cut(words.item, weights.tolist(), total, lambda place: title_of(data, int(history.items[place])))


def _cut(
    by: str,
    values: list[float],
    total: float,
    label_of: Callable[[int], str],
    url_of: Callable[[str], str] | None = None,
) -> Pie:
    """A slice for each of the largest values, and one for all the others."""

    def slice_of(place: int, color: str) -> Slice:
        label = label_of(place)
        return Slice(label, values[place], values[place] / total, color, url_of(label) if url_of else "")

    order = [place for place in np.argsort(np.negative(values), kind="stable").tolist() if values[place] > 0]
    slices = [slice_of(place, f"c{rank}") for rank, place in enumerate(order[:COLORS])]
    rest = order[COLORS:]
    if len(rest) == 1:
        slices.append(slice_of(rest.pop(), "rest"))
    if others := sum(values[place] for place in rest):
        slices.append(Slice(f"{len(rest):,} other {by}s", others, others / total, "rest"))
    return Pie(by, slices, [slice_of(place, "rest") for place in rest] if url_of else [])


def histogram(data: Dataset, values: Array) -> list[Bin]:
    """A bin for each rating where there are few, equal bins for other ratings, widening ones for amounts."""
    scale = data.scale
    words = Words.of(data)
    if not words.ratings:
        return _ranges(_widening_edges(min(scale.low, values.min()), values.max()), values)
    # A step that nobody gave this item still keeps its place.
    others = data.histories.values[:STEPS_SEEN_IN]
    steps = np.unique(np.concatenate((values, others, [scale.low, scale.high])))
    if len(steps) <= MOST_BINS + 1:
        return [Bin(f"{step:g}", words.value(step), int((values == step).sum())) for step in steps]
    return _ranges(np.linspace(scale.low, scale.high, MOST_BINS, endpoint=False), values)


def _widening_edges(low: float, high: float) -> Array:
    """Those of 0.1, 0.3, 1, 3, 10 and so on that cover a range."""
    powers = range(floor(log10(low)), floor(log10(high)) + 1)
    edges = np.array([float(f"{lead}e{power}") for power in powers for lead in (1, 3)])
    edges = edges[np.searchsorted(edges, low, "right") - 1 : np.searchsorted(edges, high, "right")]
    return edges[:: ceil(len(edges) / MOST_BINS)]


def _ranges(edges: Array, values: Array) -> list[Bin]:
    labels = [f"{_short(low)} to under {_short(high)}" for low, high in pairwise(edges)]
    labels.append(f"{_short(edges[-1])} or more")
    sizes = np.bincount(np.searchsorted(edges[1:], values, "right"), minlength=len(edges)).tolist()
    return [Bin(*parts, ranged=True) for parts in zip(map(_short, edges), labels, sizes, strict=True)]


def _short(value: float) -> str:
    size, suffix = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e3 else (1, "")
    return f"{value / size:.3g}{suffix}"


def timeline(counted: str, times: Times, start: int, end: int) -> Columns:
    """How many of the times fall in each period from `start` to `end`, in the shortest periods that fit."""
    moments = pl.Series(times).cast(pl.Datetime("ns"))
    span = pl.Series([min(start, int(times.min())), max(end, int(times.max()))]).cast(pl.Datetime("ns"))
    for period in _PERIODS:
        first, last = span.dt.truncate(period.length).dt.date()
        starts = pl.date_range(first, last, period.length, eager=True)
        if len(starts) <= MOST_PERIODS:
            break
    starts = starts.tail(MOST_PERIODS)
    sizes = dict(moments.dt.truncate(period.length).dt.date().value_counts().rows())
    ticks = starts.dt.strftime(period.tick)
    labels = starts.dt.strftime(period.label)
    bins = [
        Bin(tick, label, sizes.get(day, 0)) for day, tick, label in zip(starts, ticks, labels, strict=True)
    ]
    return Columns(counted, period.name, bins)
