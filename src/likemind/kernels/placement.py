"""Filling a list's places one by one, from a ranking and from others for which places are reserved."""

from typing import NamedTuple

import numpy as np

from likemind.kernels.arrays import Array
from likemind.kernels.jit import kernel

STRETCH = 10  # the limit on a series holds in any this many consecutive places
NOTHING_FITS = -1
TOO_SHALLOW = -2  # the ranking was cut off before an item that fits


class Rankings(NamedTuple):
    """What the places are filled from. Ranking 0 is the main one, and the others have places reserved.

    Attributes:
        numbers: Items by ranking, row and position. A row that has no more ends in -1.
        series: In the same shape, each item's series, or -1 where no limit holds for it.
        is_complete: No ranking could go on past its last position.
    """

    numbers: Array
    series: Array
    is_complete: bool


class Quotas(NamedTuple):
    """What each ranking is owed.

    Attributes:
        shares: By ranking and row, its share of the places.
        rounding: By ranking, what is added to the places owed before they are rounded down.
        satisfied_by: By ranking, the items that count for it wherever they come from. It may have no columns.
    """

    shares: Array
    rounding: Array
    satisfied_by: Array


@kernel
def place(rankings: Rankings, quotas: Quotas, per_series: int, listed: Array, picks: Array) -> Array:
    """Fill each row's places in order, so that a short list is the start of a long one.

    Args:
        rankings: The items.
        quotas: The reserved places.
        per_series: The most items of one series in a stretch.
        listed: One flag an item, all False before and after.
        picks: Gets, by row and place, the flat index into the rankings of the item placed, or -1.

    Returns:
        Which rows must be ranked deeper. Their picks are unfinished.
    """
    numbers, series, is_complete = rankings
    shares, rounding, satisfied_by = quotas
    n_rankings, n_rows, depth = numbers.shape
    too_shallow = np.zeros(n_rows, np.bool_)
    starts = np.empty(n_rankings, np.int64)  # each ranking's first item that is not listed
    given = np.empty(n_rankings, np.int64)  # the places that each has had
    placed = np.empty(picks.shape[1], np.int32)
    placed_series = np.empty(picks.shape[1], np.int32)

    # An inner function is inlined. A call would count references to every array, at five times the cost.
    def first_fit(ranking: int, row: int, filled: int) -> int:
        """The position of the best item that is not yet listed and whose series has room."""
        for position in range(starts[ranking], depth):
            item = numbers[ranking, row, position]
            if item < 0:
                return NOTHING_FITS
            if listed[item]:
                starts[ranking] += position == starts[ranking]
                continue
            if series[ranking, row, position] < 0:
                return position
            same = 0
            for earlier in range(max(0, filled - STRETCH + 1), filled):
                same += placed_series[earlier] == series[ranking, row, position]
            if same < per_series:
                return position
        return NOTHING_FITS if is_complete else TOO_SHALLOW

    for row in range(n_rows):
        starts[:] = 0
        given[:] = 0
        filled = 0
        while filled < picks.shape[1]:
            ranking = 0
            position = NOTHING_FITS
            for reserved in range(1, n_rankings):
                owed = int(shares[reserved, row] * (filled + 1) + rounding[reserved])
                if position == NOTHING_FITS and given[reserved] < owed:
                    ranking = reserved
                    position = first_fit(reserved, row, filled)
            if position == NOTHING_FITS:
                ranking = 0
                position = first_fit(0, row, filled)
            if position == TOO_SHALLOW:
                too_shallow[row] = True
                break
            if position == NOTHING_FITS:
                # Only items of full series are left. They come last, rather than not at all.
                position = starts[0]
                if position == depth or numbers[0, row, position] < 0:
                    break
            item = numbers[ranking, row, position]
            listed[item] = True
            placed[filled] = item
            placed_series[filled] = series[ranking, row, position]
            picks[row, filled] = (ranking * n_rows + row) * depth + position
            for reserved in range(1, n_rankings):
                satisfies = item < satisfied_by.shape[1] and satisfied_by[reserved, item]
                given[reserved] += reserved == ranking or satisfies
            filled += 1
        for done in range(filled):
            listed[placed[done]] = False
        picks[row, filled:] = -1
    return too_shallow


@kernel
def crowded_rows(numbers: Array, series: Array, per_series: int, counts: Array) -> Array:
    """Which lists have more than `per_series` items of one series within a stretch.

    The scratch `counts` has a place for each series and one more. It is all 0, and stays so.
    """
    crowded = np.zeros(len(numbers), np.bool_)
    groups = np.empty(numbers.shape[1], np.uint32)  # one more than each place's series, so that 0 is none
    for row in range(len(numbers)):
        is_crowded = False
        for last in range(numbers.shape[1]):
            item = numbers[row, last]
            group = series[item] + 1 if item >= 0 else 0
            groups[last] = group
            counts[group] += 1
            if last >= STRETCH:
                counts[groups[last - STRETCH]] -= 1
            is_crowded |= (group > 0) & (counts[group] > per_series)
        for group in groups:
            counts[group] = 0
        crowded[row] = is_crowded
    return crowded
