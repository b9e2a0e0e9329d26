"""Linking each visit of a timeline to the same user's visits around it."""

from typing import NamedTuple

import numpy as np

from likemind.kernels.arrays import Array, Csr
from likemind.kernels.intrinsics import LINE_ENTRIES, ROWS_AHEAD, prefetch
from likemind.kernels.jit import arithmetic, uint64


class Timeline(NamedTuple):
    """All entries, user by user and then in the order of time. A place in it is a visit.

    Attributes:
        firsts: For each visit, the first one that it is linked to.
        stops: The visit after the last that it is linked to.
        items: Each visit's item.
        ages: How many of its user's visits came after it.
        weights: What a link that arrives at it counts for.
    """

    firsts: Array
    stops: Array
    items: Array
    ages: Array
    weights: Array


@arithmetic
def nearby(timeline: Timeline, visits: Array, backward: float, links: Csr) -> None:
    """Fill each of the `visits`' rows of `links`, whose starts are given, with the items around it.

    A link fades with the root of its steps, and one to an earlier visit counts for `backward`.
    """
    firsts, stops, items, ages, weights = timeline
    for row in range(len(visits)):
        coming = visits[min(row + ROWS_AHEAD, len(visits) - 1)]
        for target in range(firsts[coming], stops[coming] + LINE_ENTRIES - 1, LINE_ENTRIES):
            prefetch(items, target)
            prefetch(ages, target)
            prefetch(weights, target)
        source = visits[row]
        age = ages[source]
        first = uint64(firsts[source])
        start = uint64(links.indptr[row])
        for offset in range(uint64(stops[source]) - first):
            steps_later = age - ages[first + offset]
            direction = np.float32(backward) if steps_later < 0 else np.float32(1)
            fading = np.sqrt(np.float32(1) + abs(steps_later))
            links.data[start + offset] = direction * weights[first + offset] / fading
            links.indices[start + offset] = items[first + offset]
