"""Linking each visit of a timeline to the same user's visits around it."""

from typing import NamedTuple

import numpy as np

from likemind.kernels.arrays import Array, Csr
from likemind.kernels.jit import int64, kernel


class Timeline(NamedTuple):
    """All entries, user by user and then in the order of time. A place in it is a visit.

    Attributes:
        users: Each visit's user.
        items: Its item.
        ages: How many of its user's visits came after it.
        weights: What a link that arrives at it counts for.
    """

    users: Array
    items: Array
    ages: Array
    weights: Array


@kernel
def nearby(timeline: Timeline, visits: Array, window: int, backward: float, links: Csr) -> None:
    """Give each of the `visits` a row of `links`, which has room for twice the window: the items around it.

    A link fades with the root of its steps, and one to an earlier visit counts for `backward`.
    """
    users, items, ages, weights = timeline
    count = 0
    links.indptr[0] = 0
    for row in range(len(visits)):
        source = int64(visits[row])
        for target in range(max(source - window, 0), min(source + window + 1, len(items))):
            steps_later = ages[source] - ages[target]
            weight = weights[target] / np.sqrt(np.float32(1) + abs(steps_later))
            weight *= np.float32(backward) if steps_later < 0 else np.float32(1)
            if target != source and users[target] == users[source] and weight > 0:
                links.indices[count] = items[target]
                links.data[count] = weight
                count += 1
        links.indptr[row + 1] = count
