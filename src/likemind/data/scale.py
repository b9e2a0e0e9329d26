"""What the values of a data set mean."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Feedback = Literal["ratings", "amounts", "events"]
Floats = NDArray[np.float64]

LIKED_FROM = 0.7  # of the way up the scale: 4 of 5 stars, or 3.5 where there are halves
DISLIKED_UP_TO = 0.3  # 2 of 5 stars
TYPICAL_FROM = 1_000_000  # values drawn from large data
PER_HOUR = {"hours": 1, "minutes": 60, "seconds": 3_600, "milliseconds": 3_600_000}  # the units of time


@dataclass(frozen=True)
class Scale:
    """Ratings run from `low` to `high`.

    Amounts (hours, plays, quantities) and events (summed weights) are never negative. Their `low` is the
    smallest value above 0, and 0 itself means owned but unused.
    """

    feedback: Feedback
    low: float
    high: float
    typical: float  # the median liked value, which stands in where a caller gives none
    unit: str = ""  # one of time, "plays", "units", "stars", or empty

    @classmethod
    def of(
        cls, feedback: Feedback, values: Floats, unit: str = "", ends: tuple[float, float] | None = None
    ) -> Scale:
        """The scale that some values show.

        Args:
            feedback: What the values are.
            values: One for each user and item.
            unit: What they count.
            ends: The lowest and highest value, where those are stated and need not be among the values.
        """
        used = True if feedback == "ratings" else values > 0
        low, high = ends or (values.min(initial=np.inf, where=used), values.max(initial=-np.inf, where=used))
        if low > high:
            return cls(feedback, 1.0, 1.0, 1.0, unit)
        scale = cls(feedback, float(low), float(high), float(high), unit)
        if len(values) > 2 * TYPICAL_FROM:
            values = np.random.default_rng(0).choice(values, TYPICAL_FROM)
        liked = values[scale.liked(values)]
        return replace(scale, typical=float(np.quantile(liked, 0.5, method="lower"))) if len(liked) else scale

    def used(self, values: Floats) -> NDArray[np.bool_]:
        """False where an item is only owned. A rating of 0 is a rating."""
        return np.ones(len(values), np.bool_) if self.feedback == "ratings" else values > 0

    def liked(self, values: Floats) -> NDArray[np.bool_]:
        """A rating in the top 30% of the scale, or any use at all."""
        if self.feedback != "ratings":
            return values > 0
        # The margin makes 3.5 of 5 and 0.7 of 1 agree despite rounding.
        return values >= self.low + (LIKED_FROM - 1e-6) * (self.high - self.low)

    def disliked(self, values: Floats) -> NDArray[np.bool_]:
        """A rating in the bottom 30% of the scale, or the negative value that a dislike leaves."""
        if self.feedback != "ratings":
            return values < 0
        return values < self.low + (DISLIKED_UP_TO - 1e-6) * (self.high - self.low)

    def to_rating(self, values: Floats) -> Floats:
        """Ratings as they are; for amounts the logarithm, shifted so that the smallest is 0."""
        return values if self.feedback == "ratings" else np.log(np.maximum(values, self.low) / self.low)

    def from_rating(self, ratings: Floats) -> Floats:
        """The way back to the file's own unit, clipped to the scale."""
        with np.errstate(over="ignore"):
            values = ratings if self.feedback == "ratings" else self.low * np.exp(ratings)
        return np.clip(values, self.low, self.high)

    @cached_property
    def typical_position(self) -> float:
        """The `position` of the typical value."""
        return float(self.position(np.array([self.typical]))[0])

    @cached_property
    def _rating_range(self) -> tuple[np.float64, np.float64]:
        low, high = self.to_rating(np.array([self.low, self.high]))
        return low, high

    def position(self, values: Floats) -> Floats:
        """Where each value lies between the lowest rating (0) and the highest (1)."""
        low, high = self._rating_range
        if high == low:
            return np.ones(len(values))
        position: Floats = ((self.to_rating(values) - low) / (high - low)).clip(0, 1)
        return position
