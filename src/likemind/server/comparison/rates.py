"""The share of lists that lead to an outcome, and whether two models' shares differ.

One user's lists are not independent of each other, so all uncertainty is taken over users. A rate is a
ratio of two sums, and its variance comes from each user's residual, hits - rate * lists (the delta method).
"""

from math import sqrt
from statistics import NormalDist
from typing import Literal, NamedTuple

ERROR_RATE = 0.05  # how often two equal models are called different
# Below these the normal approximation does not hold.
MIN_USERS = 30  # of each model
MIN_USERS_WITH_HITS = 10  # that each model would have if the two were equal

Verdict = Literal["too early", "no clear difference", "better", "worse"]


class Sums(NamedTuple):
    """Sums over one model's users. A hit is a list that led to the outcome, once or more."""

    users: float = 0
    lists: float = 0
    hits: float = 0
    users_with_hits: float = 0
    lists_squared: float = 0
    hits_squared: float = 0
    lists_by_hits: float = 0

    @property
    def rate(self) -> float:
        return self.hits / self.lists

    @property
    def residual_variance(self) -> float:
        """The variance over users of hits - rate * lists, as a share of the mean number of lists."""
        rate = self.rate
        squares = self.hits_squared - 2 * rate * self.lists_by_hits + rate**2 * self.lists_squared
        return max(squares, 0) / max(self.users - 1, 1) / (self.lists / self.users) ** 2


class Estimate(NamedTuple):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


def rate_of(sums: Sums) -> Estimate | None:
    """A model's rate, or None before its first list.

    The interval is Wilson's, for as many independent lists as would give the same variance. Unlike rate ±
    error, it stays between 0 and 1 and is not empty when there are no hits.
    """
    if not sums.lists:
        return None
    rate = sums.rate
    variance = sums.residual_variance / sums.users
    size = min(rate * (1 - rate) / variance, sums.lists) if variance > 0 and sums.users > 1 else sums.users
    z = _critical_value(ERROR_RATE)
    center = (rate + z**2 / (2 * size)) / (1 + z**2 / size)
    margin = z * sqrt(rate * (1 - rate) / size + z**2 / (4 * size**2)) / (1 + z**2 / size)
    return Estimate(rate, min(max(center - margin, 0.0), rate), max(min(center + margin, 1.0), rate))


def compare(challenger: Sums, main: Sums, n_challengers: int = 1) -> tuple[Verdict, Estimate | None]:
    """Whether a challenger's rate differs from the main model's, and by how much.

    Args:
        challenger: The sums of the challenger's users.
        main: Those of the main model's.
        n_challengers: How many are compared with the main model. They share the error rate.

    Returns:
        The verdict on the challenger, and its rate less the main model's unless it is too early.
    """
    both = Sums._make(one + other for one, other in zip(challenger, main, strict=True))
    fewest = min(challenger.users, main.users)
    if fewest < MIN_USERS or fewest * both.users_with_hits / both.users < MIN_USERS_WITH_HITS:
        return "too early", None
    # Pooled, since a small share's own variance is too low just when it has had few hits by chance.
    error = sqrt(both.residual_variance * (1 / challenger.users + 1 / main.users))
    margin = _critical_value(ERROR_RATE / n_challengers) * error
    gap = challenger.rate - main.rate
    difference = Estimate(gap, gap - margin, gap + margin)
    if abs(gap) <= margin:
        return "no clear difference", difference
    return ("better" if gap > 0 else "worse"), difference


def _critical_value(error_rate: float) -> float:
    return NormalDist().inv_cdf(1 - error_rate / 2)
