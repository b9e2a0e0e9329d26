"""The counts and the histogram that describe a data set."""

from typing import Any

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.scale import Floats

MAX_BARS = 12


def summarize(data: Dataset) -> dict[str, Any]:
    histories, scale = data.histories, data.scale
    items = int(np.count_nonzero(np.bincount(histories.items)))
    summary: dict[str, Any] = {
        "name": data.about.name,
        "users": len(data.users),
        "items": items,
        "interactions": len(histories.items),
        "feedback": scale.feedback,
        "scale": {"low": scale.low, "high": scale.high, "unit": scale.unit},
        "sparsity": 1 - len(histories.items) / (len(data.users) * items),
        "median_per_user": float(np.median(histories.lengths)),
        "owned_but_unused": int(np.count_nonzero(~histories.used)),
        "catalog_only_items": len(data.items) - items,
        "histogram": _histogram(histories.values, scale.feedback == "ratings"),
    }
    if data.about.event_weights:
        summary["event_weights"] = data.about.event_weights
    if histories.times is not None:
        ends = np.array([histories.times.min(), histories.times.max()], "datetime64[ns]")
        summary["times"] = dict(
            zip(("first", "last"), np.datetime_as_string(ends, "s").tolist(), strict=True)
        )
    return summary


def _histogram(values: Floats, even: bool) -> list[dict[str, Any]]:
    """A bar a value if they are few; otherwise even steps for ratings and powers of ten for amounts."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) <= MAX_BARS:
        return [{"value": f"{v:g}", "count": int(n)} for v, n in zip(levels, counts, strict=True)]
    bars = []
    if even:
        edges = np.linspace(levels[0], levels[-1], 11)
    else:
        bars = [{"value": "0", "count": int(counts[0])}] if levels[0] == 0 else []
        low, high = np.floor(np.log10(levels[[len(bars), -1]]))
        edges = 10 ** np.arange(low, min(high, 307) + 2)
    totals = np.histogram(levels, edges, weights=counts)[0]
    return bars + [
        {"value": f"{a:g} to {b:g}", "count": int(n)}
        for a, b, n in zip(edges, edges[1:], totals, strict=False)
    ]
