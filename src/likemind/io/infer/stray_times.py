"""Times that lie far from all the others, such as the year 2100 or the 1970 of a zero timestamp."""

import time
from typing import cast

import numpy as np
import polars as pl

from likemind.data.entries import DAY

SAMPLE_TIMES = 10_000
RARE_SHARE = 0.001  # of the rows at either end can be strays, and always one
FEWEST_ROWS = 10  # among fewer, only a time in the future is a stray
SHORTEST_GAP = 180 * DAY  # a shop may close for a season
GAP_SHARE = 0.25  # of the span of the others, in large data
SPARSE_ROWS = 100  # with this many rows the gap must be the whole span, and with fewer even more


def usual_span(times: pl.Series) -> tuple[int, int] | None:
    """The first and last time that are no strays. None if there are no strays."""
    first, last = cast(tuple[int, int], (times.min(), times.max()))
    sample = times.gather_every(1 + len(times) // SAMPLE_TIMES).drop_nulls().sort().to_numpy()
    if not len(sample):
        return None
    # Whole parts of a log may bear a placeholder for a date, in the future or at 1970 and before.
    tomorrow = time.time_ns() + DAY
    real = sample[(sample > DAY) & (sample <= tomorrow)]
    is_calendar = 2 * len(real) > len(sample) and real[0] > SHORTEST_GAP
    if is_calendar:
        sample = real
    trimmed = max(1, int(RARE_SHARE * len(sample))) if len(sample) >= FEWEST_ROWS else 0
    if not (trimmed or is_calendar):
        return None
    low, high = int(sample[trimmed]), int(sample[-1 - trimmed])
    gap_share = max(GAP_SHARE, SPARSE_ROWS / times.count()) if trimmed else 0
    gap = max(SHORTEST_GAP, (high - low) * gap_share)
    if low - first <= gap and last - high <= gap:
        return None
    start = -_reach(-low, -times.filter(times < low).to_numpy(), gap)
    end = _reach(high, times.filter(times > high).to_numpy(), gap)
    return None if (start, end) == (first, last) else (start, end)


def _reach(edge: int, beyond: np.ndarray, gap: float) -> int:
    """How far the times beyond an edge go before the first long gap."""
    ordered = np.sort(np.append(beyond, edge))
    gaps = np.flatnonzero(np.diff(ordered.astype(np.float64)) > gap)
    return int(ordered[gaps[0] if len(gaps) else -1])


def contained(times: pl.Series, span: tuple[int, int]) -> pl.Series:
    """Strays move to the nearer end of the span. A time in the future is none, and counts as first."""
    start, end = span
    moment = pl.lit(times)
    is_future = (moment > end) & (moment > time.time_ns() + DAY)
    return pl.select(pl.when(is_future).then(start).otherwise(moment.clip(start, end))).to_series()
