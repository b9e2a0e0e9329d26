"""Loops over finished lists: filling them up, and evening out their series and genres."""

import numpy as np

from likemind.kernels.arrays import Array, Sparse
from likemind.kernels.jit import kernel

SMOOTHING = 0.01
REPETITION = 1.0  # at a variety of a half, the next of a series must rank e times as high


@kernel
def fill(rows: Array, extra: tuple[Array, Array], source: int, marks: Array, lists: Sparse) -> None:
    """Append to each row the extra items that it lacks, until full. `marks` is all 0, and stays so."""
    numbers, scores, sources = lists
    n = numbers.shape[1]
    for j in range(len(rows)):
        r, place = rows[j], 0
        while place < n and numbers[r, place] >= 0:
            if numbers[r, place] < len(marks):
                marks[numbers[r, place]] = True
            place += 1
        for other in range(extra[0].shape[1]):
            item = extra[0][j, other]
            if place < n and item >= 0 and not marks[item]:
                numbers[r, place], scores[r, place], sources[r, place] = item, extra[1][j, other], source
                place += 1
        for item in numbers[r, :place]:
            if item < len(marks):
                marks[item] = False


@kernel
def calibrate(
    numbers: Array, merits: Array, series: Array, tastes: Array, shares: Sparse, variety: float, order: Array
) -> None:
    """Greedily order each row by merit less the divergence of the list's genres from the taste (Steck 2018).

    Each pick counts against the rest of its `series`. `shares` splits each item among its genres.
    `order` gets the places of the picks.
    """
    starts, genres, parts = shares
    for r in range(len(numbers)):
        taken, mix = np.zeros(numbers.shape[1], np.bool_), np.zeros(tastes.shape[1])
        repeats = np.zeros(numbers.shape[1])
        for length in range(order.shape[1]):
            best, best_gain = -1, -np.inf
            for place in range(numbers.shape[1]):
                item = numbers[r, place]
                if taken[place] or item < 0:
                    continue
                closer = 0.0
                for entry in range(starts[item], starts[item + 1]):
                    taste = tastes[r, genres[entry]]
                    if taste > 0:
                        before = (1 - SMOOTHING) * mix[genres[entry]] + SMOOTHING * taste * (length + 1)
                        closer += taste * np.log1p((1 - SMOOTHING) * parts[entry] / before)
                gain = (1 - variety) * merits[place] + variety * (closer * (length + 1) - repeats[place])
                if gain > best_gain:
                    best, best_gain = place, gain
            if best < 0:
                break
            order[r, length], taken[best] = best, True
            for place in range(numbers.shape[1]):
                repeats[place] += REPETITION * (series[r, place] == series[r, best])
            for entry in range(starts[numbers[r, best]], starts[numbers[r, best] + 1]):
                mix[genres[entry]] += parts[entry]
