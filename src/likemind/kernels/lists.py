"""Loops over finished lists: filling them up, and evening out their series and genres."""

import numpy as np

from likemind.kernels.arrays import Array, Csr
from likemind.kernels.jit import kernel

SMOOTHING = 0.01  # of the taste, mixed into a list's genres, so that a missing genre's divergence is finite
REPETITION = 1.0  # at a variety of a half, the next of a series must rank e times as high


@kernel
def fill(
    rows: Array, extra: tuple[Array, Array], source: int, marks: Array, lists: tuple[Array, Array, Array]
) -> None:
    """Append to some lists the extra items that they lack, until they are full.

    Args:
        rows: The lists to fill.
        extra: Item numbers and scores, with one row for each of `rows`.
        source: What to write into `sources` for an appended item.
        marks: Scratch space, with a place for each extra item. It is all False, and stays so.
        lists: Item numbers, scores and sources, with one row a list.
    """
    extra_numbers, extra_scores = extra
    numbers, scores, sources = lists
    n = numbers.shape[1]
    for j in range(len(rows)):
        r = rows[j]
        length = 0
        while length < n and numbers[r, length] >= 0:
            if numbers[r, length] < len(marks):
                marks[numbers[r, length]] = True
            length += 1
        for place in range(extra_numbers.shape[1]):
            item = extra_numbers[j, place]
            if length < n and item >= 0 and not marks[item]:
                numbers[r, length] = item
                scores[r, length] = extra_scores[j, place]
                sources[r, length] = source
                length += 1
        for item in numbers[r, :length]:
            if item < len(marks):
                marks[item] = False


@kernel
def calibrate(
    numbers: Array, relevance: Array, series: Array, tastes: Array, shares: Csr, variety: float, order: Array
) -> None:
    """Greedily order lists by relevance less the divergence of their genres from a taste (Steck 2018).

    Args:
        numbers: Each list's items, with -1 for a gap.
        relevance: The worth of each place in `numbers`.
        series: The series of each of `numbers`. A pick counts against the rest of its series.
        tastes: Lists by genres: the mix to aim at.
        shares: Items by genres: how each item is split among its genres.
        variety: The weight of the divergence, from 0 to 1.
        order: It gets the places of each list's picks.
    """
    n_places = numbers.shape[1]
    for r in range(len(numbers)):
        is_picked = np.zeros(n_places, np.bool_)
        series_penalties = np.zeros(n_places)
        listed_shares = np.zeros(tastes.shape[1])
        for length in range(order.shape[1]):
            best, best_gain = -1, -np.inf
            for place in range(n_places):
                item = numbers[r, place]
                if is_picked[place] or item < 0:
                    continue
                divergence_saved = 0.0
                for entry in range(shares.indptr[item], shares.indptr[item + 1]):
                    genre = shares.indices[entry]
                    taste = tastes[r, genre]
                    if taste > 0:
                        before = (1 - SMOOTHING) * listed_shares[genre] + SMOOTHING * taste * (length + 1)
                        divergence_saved += taste * np.log1p((1 - SMOOTHING) * shares.data[entry] / before)
                diversity = divergence_saved * (length + 1) - series_penalties[place]
                gain = (1 - variety) * relevance[place] + variety * diversity
                if gain > best_gain:
                    best, best_gain = place, gain
            if best < 0:
                break
            order[r, length] = best
            is_picked[best] = True
            for place in range(n_places):
                series_penalties[place] += REPETITION * (series[r, place] == series[r, best])
            item = numbers[r, best]
            for entry in range(shares.indptr[item], shares.indptr[item + 1]):
                listed_shares[shares.indices[entry]] += shares.data[entry]
