"""The counts and the histogram that describe a data set."""

from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.dataset import Dataset
from likemind.data.scale import Floats

MAX_BARS = 12  # with more values than this, a bar holds a range of them
NAMES_SAID = 8  # of a longer list, in a notice
EVEN_BARS = 10
LARGEST_POWER = 308  # of ten that a float holds


def summarize(data: Dataset) -> dict[str, Any]:
    """The facts that `inspect` reports of any data set, however it was read."""
    histories = data.histories
    scale = data.scale
    n_items = int(np.count_nonzero(np.bincount(histories.items)))
    summary: dict[str, Any] = {
        "name": data.about.name,
        "users": len(data.users),
        "items": n_items,
        "interactions": len(histories.items),
        "feedback": scale.feedback,
        "scale": {"low": scale.low, "high": scale.high, "unit": scale.unit},
        "sparsity": 1 - len(histories.items) / (len(data.users) * n_items),
        "median_per_user": float(np.median(histories.lengths)),
        "owned_but_unused": int(np.count_nonzero(histories.only_owned)),
        "catalog_only_items": len(data.items) - n_items,
        "histogram": _histogram(histories.values, even=scale.feedback == "ratings"),
    }
    if data.about.event_weights:
        summary["event_weights"] = data.about.event_weights
    if data.events.baskets is not None:
        summary["baskets"] = int(data.events.basket_numbers.max()) + 1
    if data.about.charges:
        summary["charges"] = data.about.charges
    times = data.events.times
    if times is not None:
        first, last = np.datetime_as_string(np.array([times.min(), times.max()], "datetime64[ns]"), "s")
        summary["times"] = {"first": str(first), "last": str(last)}
    return summary


def some(names: list[str]) -> str:
    """The first of some names, for a notice."""
    more = f" and {len(names) - NAMES_SAID:,} more" if len(names) > NAMES_SAID else ""
    return ", ".join(names[:NAMES_SAID]) + more


def matched_share(rows: pl.Series, data: Dataset, weights: NDArray[Any] | None = None) -> float:
    """The share of the data's pairs, or of their weights, whose item has a row in some table."""
    totals = np.bincount(data.histories.items, weights, len(rows))
    return float(totals[rows.is_not_null().to_numpy()].sum() / (totals.sum() or 1))


def _histogram(values: Floats, even: bool) -> list[dict[str, Any]]:
    """A bar a value if they are few; otherwise even steps for ratings and powers of ten for amounts."""
    levels, counts = np.unique(values, return_counts=True)
    n_single = len(levels) if len(levels) <= MAX_BARS else 0 if even else int((levels <= 0).sum())
    bars = [{"value": f"{levels[at]:g}", "count": int(counts[at])} for at in range(n_single)]
    if n_single == len(levels):
        return bars
    if even:
        edges = np.linspace(levels[0], levels[-1], EVEN_BARS + 1)
    else:
        low, high = np.floor(np.log10(levels[[n_single, -1]]))
        edges = 10 ** np.arange(low, min(high + 1, LARGEST_POWER) + 1)
    totals = np.histogram(levels, edges, weights=counts)[0]
    ranges = [f"{start:g} to {stop:g}" for start, stop in pairwise(edges)]
    return bars + [{"value": name, "count": int(total)} for name, total in zip(ranges, totals, strict=True)]
