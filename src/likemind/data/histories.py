"""Users' histories: what the event log says of each user's taste, with one entry a user and item."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from likemind.data.entries import Entries, Mask
from likemind.data.scale import Floats


@dataclass(frozen=True, eq=False)
class Histories(Entries):
    """An entry's value is the pair's latest rating, or the sum of its amounts, and its time the latest.

    Where values are not ratings, 0 means owned but unused, and a negative value means disliked.
    Impressions, dismissals and returned purchases say nothing of taste, and have no entry.
    """

    @cached_property
    def used(self) -> Mask:
        """The entries that were rated, played, bought or viewed."""
        return self.scale.used(self.values)

    @cached_property
    def only_owned(self) -> Mask:
        """The entries that the user has but never used."""
        return ~self.used & np.equal(self.values, 0)

    @cached_property
    def liked(self) -> Mask:
        return self.scale.liked(self.values)

    @cached_property
    def disliked(self) -> Mask:
        return self.scale.disliked(self.values)

    @cached_property
    def has_dislikes(self) -> bool:
        return bool(self.disliked.any())

    @cached_property
    def ratings(self) -> Floats:
        """Ratings as they are, and the logarithms of amounts."""
        return self.scale.to_rating(self.values)

    @cached_property
    def positions(self) -> NDArray[np.float32]:
        """Where each value lies between the lowest of the scale (0) and the highest (1)."""
        return self.scale.position(self.values).astype(np.float32)

    @cached_property
    def ages(self) -> NDArray[np.float32]:
        """How many of its row's entries came after each entry, counting those of the same time as halves."""
        if self.times is None:
            return np.zeros(len(self.items), np.float32)
        by_time = np.lexsort((self.times, self.rows))
        begins_moment = np.ones(len(by_time), np.bool_)
        begins_moment[1:] = (np.diff(self.times[by_time]) != 0) | (np.diff(self.rows) != 0)
        edges = np.append(np.flatnonzero(begins_moment), len(by_time))
        middles = np.repeat((edges[:-1] + edges[1:] + 1) / 2, np.diff(edges))
        ages = np.empty(len(by_time), np.float32)
        ages[by_time] = self.indptr[self.rows + 1] - middles
        return ages
