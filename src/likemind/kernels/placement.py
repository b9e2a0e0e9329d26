"""Filling a list's places one by one, from a ranking and from others for which places are reserved."""

from typing import NamedTuple

import numpy as np

from likemind.kernels.arrays import Array
from likemind.kernels.jit import kernel

STRETCH = 10  # the limit on a series holds in any this many consecutive places
NOTHING_FITS = -1
TOO_SHALLOW = -2  # the ranking was cut off before an item that fits


class Rules(NamedTuple):
    """What the places must satisfy. Ranking 0 is the main one, and the others have places reserved.

    Attributes:
        series: Each item's series, or -1. Empty where there is no limit.
        per_series: The most items of one series in a stretch.
        quotas: By ranking and row, the share of places that the ranking is owed.
        rounding: By ranking, what is added to the places owed before they are rounded down.
        satisfies: By ranking, which items count toward its share wherever they come from. It may be empty.
    """

    series: Array
    per_series: int
    quotas: Array
    rounding: Array
    satisfies: Array


@kernel
def place(
    rankings: Array, exempt: Array, is_complete: bool, rules: Rules, listed: Array, picks: Array
) -> Array:
    """Fill each row's places in order, so that a short list is the start of a long one.

    Args:
        rankings: Item numbers by ranking, row and position. A row that has no more ends in -1.
        exempt: In the same shape, the items that the limit on series ignores. It may have no rows.
        is_complete: No ranking could go on past its last position.
        rules: The limit on series and the reserved shares.
        listed: One flag an item, all False before and after.
        picks: Gets, by row and place, the flat index into `rankings` of the item placed, or -1.

    Returns:
        Which rows must be ranked deeper. Their picks are unfinished.
    """
    n_rankings, n_rows, depth = rankings.shape
    too_shallow = np.zeros(n_rows, np.bool_)
    starts = np.empty(n_rankings, np.int64)
    given = np.empty(n_rankings, np.int64)
    recent = np.empty(STRETCH - 1, np.int32)  # the series in the last places, as a ring
    for row in range(n_rows):
        starts[:] = 0
        given[:] = 0
        recent[:] = -1
        filled = 0
        while filled < picks.shape[1]:
            ranking, position = 0, NOTHING_FITS
            for turn in range(1, n_rankings + 1):
                ranking = turn % n_rankings  # the reserved rankings first, and then the main one
                owed = int(rules.quotas[ranking, row] * (filled + 1) + rules.rounding[ranking])
                if ranking == 0 or given[ranking] < owed:
                    position = _first_fit(rankings, exempt, ranking, row, starts, rules, recent, listed)
                    if position == TOO_SHALLOW and is_complete:
                        position = NOTHING_FITS
                    if position != NOTHING_FITS:
                        break
            if position == TOO_SHALLOW:
                too_shallow[row] = True
                break
            if position == NOTHING_FITS:
                # Only items of full series are left. They come last, rather than not at all.
                position = starts[0]
                if position == depth or rankings[0, row, position] < 0:
                    break
            item = rankings[ranking, row, position]
            listed[item] = True
            picks[row, filled] = (ranking * n_rows + row) * depth + position
            recent[filled % len(recent)] = _series_at(rankings, exempt, ranking, row, position, rules)
            for other in range(1, n_rankings):
                counts = item < rules.satisfies.shape[1] and rules.satisfies[other, item]
                given[other] += other == ranking or counts
            filled += 1
        for done in range(filled):
            listed[rankings.flat[picks[row, done]]] = False
        picks[row, filled:] = -1
    return too_shallow


@kernel
def _first_fit(
    rankings: Array,
    exempt: Array,
    ranking: int,
    row: int,
    starts: Array,
    rules: Rules,
    recent: Array,
    listed: Array,
) -> int:
    """The position of the best item that is not yet listed and whose series has room.

    It moves the ranking's start past the items that are listed.
    """
    for position in range(starts[ranking], rankings.shape[2]):
        item = rankings[ranking, row, position]
        if item < 0:
            return NOTHING_FITS
        if listed[item]:
            starts[ranking] += position == starts[ranking]
            continue
        series = _series_at(rankings, exempt, ranking, row, position, rules)
        if series < 0:
            return position
        same = 0
        for other in recent:
            same += other == series
        if same < rules.per_series:
            return position
    return TOO_SHALLOW


@kernel
def _series_at(rankings: Array, exempt: Array, ranking: int, row: int, position: int, rules: Rules) -> int:
    item = rankings[ranking, row, position]
    if item >= len(rules.series) or (len(exempt) and exempt[ranking, row, position]):
        return -1
    return int(rules.series[item])


@kernel
def crowded_rows(numbers: Array, series: Array, per_series: int) -> Array:
    """Which lists have more than `per_series` items of one series within a stretch."""
    crowded = np.zeros(len(numbers), np.bool_)
    row_series = np.empty(numbers.shape[1], np.int32)
    for row in range(len(numbers)):
        for last in range(numbers.shape[1]):
            item = numbers[row, last]
            row_series[last] = series[item] if item >= 0 else -1
            if row_series[last] >= 0:
                same = 0
                for earlier in range(max(0, last - STRETCH + 1), last):
                    same += row_series[earlier] == row_series[last]
                if same >= per_series:
                    crowded[row] = True
    return crowded
