"""Events as the transformer reads them: each user's uses in order of time, with the gaps between them."""

from typing import NamedTuple

import numpy as np

from likemind.data.entries import SECOND
from likemind.data.events import Events
from likemind.kernels.arrays import Array

GAP_CLASSES = 18  # for the powers of 3 in seconds, from none up to over a year
FIRST = GAP_CLASSES - 1  # the class of a user's first use, which has no gap before it
VALUE_CLASSES = 5  # equal parts of the scale


class Tokens(NamedTuple):
    """Uses, in arrays of one shape: flat, or with one row a window.

    Attributes:
        users: Each use's row of the events, or -1 for padding. A use attends only to its own user's.
        items: Its item.
        values: The class of its rating or amount.
        gaps: The class of the time since the user's previous use.
        seconds: Its time, from the user's first use.
        liked: Whether it is worth predicting.
    """

    users: Array
    items: Array
    values: Array
    gaps: Array
    seconds: Array
    liked: Array

    def at(self, places: Array) -> Tokens:
        """The uses at these places. Place -1 is padding."""
        taken = Tokens(*(column[places] for column in self))
        return taken._replace(users=np.where(places >= 0, taken.users, -1))


def readable(events: Events) -> Events:
    """The uses of items that were not disliked. Left in, a dislike would lift the items like it."""
    histories = events.histories
    return events.keep(events.uses & events.of_entries(histories.used & ~histories.disliked))


def in_order(uses: Events, random: np.random.Generator | None = None) -> Tokens:
    """The uses by user and then by time. Those of one moment are shuffled, or else end on the rarest."""
    times = np.zeros(len(uses.items), np.int64) if uses.times is None else uses.times
    ties = uses.items if random is None else random.random(len(times))
    order = np.lexsort((ties, times, uses.rows))
    times = times[order]
    firsts = uses.indptr[uses.rows]
    seconds = (times - times[firsts]) / SECOND
    gaps = np.ceil(np.log1p(np.diff(seconds, prepend=0).clip(0)) / np.log(3)).clip(0, FIRST - 1)
    gaps[firsts] = FIRST
    values = uses.values[order]
    classes = np.rint(uses.scale.position(values) * (VALUE_CLASSES - 1))
    return Tokens(
        uses.rows,
        uses.items[order],
        classes.astype(np.int32),
        gaps.astype(np.int32),
        seconds,
        uses.scale.liked(values),
    )


def windows_before(starts: Array, stops: Array, length: int) -> Array:
    """For each span of places, its last `length`, with padding in front. No wider than the longest span."""
    width = min(length, int((stops - starts).max(initial=1)))
    places = stops[:, None] + np.arange(-width, 0)
    return np.where(places >= starts[:, None], places, -1)


def attention_inputs(windows: Tokens) -> tuple[Array, Array]:
    """For each use and each other of its window: the logarithm of the time between, and 0 or -inf.

    A use attends to itself and to its own user's earlier uses.
    """
    between = (windows.seconds[:, :, None] - windows.seconds[:, None, :]).astype(np.float32)
    log_gaps = np.log1p(np.abs(between, out=between), out=between) / np.float32(10)  # to about 0 to 2
    visible = (windows.users[:, :, None] == windows.users[:, None, :]) & np.tri(
        windows.users.shape[1], dtype=bool
    )
    return log_gaps, np.where(visible, np.float32(0), np.float32(-np.inf))


def distances(width: int) -> Array:
    """How many steps each use of a window lies after each other, or 0."""
    steps: Array = np.maximum(np.arange(width)[:, None] - np.arange(width), 0)
    return steps
