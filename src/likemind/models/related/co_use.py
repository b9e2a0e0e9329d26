"""Which items are used together: in one user's history, or in one basket."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from likemind.data.dataset import Dataset
from likemind.data.events import Events
from likemind.kernels.arrays import Array, contiguous
from likemind.models.core.linalg import inverse_power, scaled, squared_norms

LOWEST_WEIGHT = 0.3  # of the lowest value that is no dislike; the highest has 1
OWNED_WEIGHT = 0.15  # of an item that was never used, as it may only have come in a bundle
# A group counts size ** -GROUP_DAMPING: someone who has everything says little about any pair.
GROUP_DAMPING = 0.5
NORM_SHRINKAGE = 2  # imaginary typical entries in each norm, so that two rare items are no perfect match
MAX_PERIODS = 16
MIN_PERIODS = 4  # with fewer, sharing a period means nothing
GROUPS_PER_PERIOD = 20  # with fewer, a period's favorites would be only the taste of its few users
# Equal times are taken for baskets where they hold this many items, and users come back this often.
MIN_BASKET_SIZE = 1.5
MIN_BASKETS_PER_USER = 1.5


class Groups(NamedTuple):
    """Sets of items that were used together.

    Attributes:
        members: Groups by items, with a weight for each member.
        users: Each group's user, or -1.
        times: Each member's time, or None.
    """

    members: csr_array
    users: Array
    times: Array | None


class _Periods(NamedTuple):
    """The fields of `CoUse` that are tables of items by periods."""

    exposures: Array
    shares: Array
    timings: Array


@dataclass(frozen=True, eq=False)
class CoUse:
    """The groups that items were used in, and how much of that popularity and timing explain.

    Attributes:
        members: Groups by items.
        groups: Its transpose.
        users: Each group's user, or -1.
        scales: One over each item's norm.
        exposures: Items by periods: how much else each item's groups took in each period.
        shares: Items by periods: each item's share of all that was taken in each period. One item's
            exposures times another's shares is the co-use that chance alone would give them.
        timings: Items by periods: when each item was used. The dot product of two is the part of their
            co-use that is put down to having come out together. Baskets have none: they are one moment.
    """

    members: csr_array
    groups: csr_array
    users: Array
    scales: Array
    exposures: Array
    shares: Array
    timings: Array

    @classmethod
    def of_histories(cls, histories: Groups) -> Self:
        """Index users' histories."""
        return cls._of(histories.members, histories.users, _by_period(histories))

    @classmethod
    def of_baskets(cls, *kinds: Groups) -> Self:
        """Index baskets, and perhaps other groups beside them."""
        parts = [_by_period(kind) for kind in kinds]
        exposures = np.hstack([part.exposures for part in parts])
        shares = np.hstack([part.shares for part in parts])
        members = vstack([kind.members for kind in kinds], "csr")
        users = np.concatenate([kind.users for kind in kinds])
        return cls._of(members, users, _Periods(exposures, shares, shares[:, :0]))

    @classmethod
    def _of(cls, members: csr_array, users: Array, periods: _Periods) -> Self:
        groups = members.T.tocsr()
        norms = squared_norms(groups)
        typical_entry = norms.sum() / max(members.nnz, 1)
        scales = inverse_power(norms + NORM_SHRINKAGE * typical_entry, 0.5)
        return cls(members, groups, users, contiguous(scales), *map(contiguous, periods))


def has_baskets(data: Dataset) -> bool:
    """Whether items come in orders. Ratings that were given at one sitting are no order."""
    events = data.events
    if data.scale.feedback == "ratings" or (events.baskets is None and events.times is None):
        return False
    n_baskets = int(events.basket_numbers.max(initial=0)) + 1
    if events.baskets is not None:
        return n_baskets < len(events.items) or data.anonymous is not None
    return (
        n_baskets >= MIN_BASKETS_PER_USER * len(events) and len(events.items) >= MIN_BASKET_SIZE * n_baskets
    )


def history_groups(data: Dataset, weight: float = 1) -> Groups:
    """Each user's items, of which a pair counts `weight`. High values count more, and dislikes not."""
    histories = data.histories
    histories = histories.keep(~histories.disliked & ~data.unlisted[histories.items])
    weights = np.where(
        histories.used, LOWEST_WEIGHT + (1 - LOWEST_WEIGHT) * histories.positions, OWNED_WEIGHT
    )
    members = _spread_out(histories.matrix(weights * weight**0.5))
    return Groups(members, np.arange(len(histories), dtype=np.int32), histories.times)


def basket_groups(data: Dataset) -> Groups:
    """Each basket's items, whatever their quantities. A basket without a customer counts like any other."""
    known = _baskets(data.events, data.events.basket_numbers, data.unlisted)
    if data.anonymous is None:
        return known
    anonymous = _baskets(data.anonymous, data.anonymous.rows, data.unlisted)
    return Groups(
        vstack([known.members, anonymous.members], "csr"),
        np.append(known.users, np.full_like(anonymous.users, -1)),
        None if known.times is None or anonymous.times is None else np.append(known.times, anonymous.times),
    )


def _baskets(events: Events, baskets: Array, unlisted: Array) -> Groups:
    """Group events by the basket of each. What was sent back in full was not bought with anything."""
    kept = events.of_entries(events.histories.liked) & (events.values > 0) & ~unlisted[events.items]
    lines = np.flatnonzero(kept)
    pairs = baskets[lines].astype(np.int64) * events.n_items + events.items[lines]
    lines = lines[np.unique(pairs, return_index=True)[1]]
    n_baskets = int(baskets.max(initial=-1)) + 1
    indptr = np.searchsorted(baskets[lines], np.arange(n_baskets + 1)).astype(np.int32)
    ones = np.ones(len(lines), np.float32)
    members = csr_array((ones, events.items[lines], indptr), shape=(n_baskets, events.n_items))
    users = np.full(n_baskets, -1, np.int32)
    users[baskets] = events.rows
    return Groups(_spread_out(members), users, None if events.times is None else events.times[lines])


def _spread_out(members: csr_array) -> csr_array:
    """Each member of a pair carries the square root of its group's weight."""
    return scaled(members, rows=inverse_power(np.diff(members.indptr), GROUP_DAMPING / 2))


def _periods_of(groups: Groups) -> tuple[Array, int]:
    """Each member's period, and the number of periods. They hold equal numbers of members."""
    n_periods = min(groups.members.shape[0] // GROUPS_PER_PERIOD, MAX_PERIODS)
    if groups.times is None or not len(groups.times) or n_periods < MIN_PERIODS:
        return np.zeros(groups.members.nnz, np.int32), 1
    edges = np.quantile(groups.times, np.arange(1, n_periods) / n_periods, method="lower")
    return np.searchsorted(edges, groups.times).astype(np.int32), n_periods


def _by_period(groups: Groups) -> _Periods:
    members = groups.members
    n_groups, n_items = members.shape
    periods, n_periods = _periods_of(groups)
    cells = members.indices.astype(np.int64) * n_periods + periods

    def per_item(weights: Array | None) -> Array:
        return np.bincount(cells, weights, n_items * n_periods).reshape(n_items, n_periods)

    taken = csr_array((members.data, periods, members.indptr), shape=(n_groups, n_periods)).toarray()
    exposures = np.maximum(members.T @ taken - per_item(np.square(members.data)), 0)
    # An item in large groups has more chances to meet others, so each member counts by its group's size.
    meetings = per_item(members.data * np.repeat(taken.sum(axis=1), np.diff(members.indptr)))
    shares = meetings * inverse_power(meetings.sum(axis=0))
    uses = per_item(None)
    timings = uses / (uses.sum(axis=1, keepdims=True) + 1)  # one more use, of unknown time, keeps it below 1
    is_timed = np.count_nonzero(uses.sum(axis=0)) >= MIN_PERIODS
    return _Periods(exposures, shares, timings if is_timed else timings[:, :0])
