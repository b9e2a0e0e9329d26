"""Bounding what one user can cost a fit. A history of n items has n^2 pairs, and a crawler has every item."""

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.entries import Indices, Mask
from likemind.data.histories import Histories

LONG = 5000  # entries; the pairs of so many take a few hundredths of a second
TIMES_MEDIAN = 20  # where most histories are long, only one this many times as long stands out


def length_limit(histories: Histories) -> int:
    """The most entries of one history that a model learns from."""
    if histories.lengths.max(initial=0) <= LONG:
        return LONG
    return max(LONG, int(TIMES_MEDIAN * np.median(histories.lengths)))


def learned_lengths(histories: Histories) -> Indices:
    """How many entries of each history a model learns from."""
    return np.minimum(histories.lengths, length_limit(histories))


def sampled_entries(histories: Histories) -> Mask | None:
    """Mark the entries to learn from, or give None for all.

    Those of a history past the limit are evenly spaced, and so as popular as the whole.
    """
    limit = length_limit(histories)
    long_rows = np.flatnonzero(histories.lengths > limit)
    if not len(long_rows):
        return None
    sampled = np.ones(len(histories.items), np.bool_)
    for row in long_rows:
        start, stop = histories.indptr[row : row + 2]
        sampled[start:stop] = False
        sampled[np.linspace(start, stop, limit, endpoint=False, dtype=np.int64)] = True
    return sampled


def usual_size(data: Dataset) -> tuple[int, int]:
    """The numbers of uses and of used items, at least 1, apart from histories past the limit.

    Defaults follow these, so that one crawler does not change them for everyone.
    """
    popularity = data.popularity
    histories = data.histories
    long_rows = np.flatnonzero(histories.lengths > length_limit(histories))
    if len(long_rows):
        long = histories.take(long_rows)
        popularity = popularity - long.per_item(long.used).astype(np.int32)
    return max(int(popularity.sum()), 1), max(int(np.count_nonzero(popularity)), 1)
