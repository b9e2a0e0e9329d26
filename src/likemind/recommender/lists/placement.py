"""From rankings to lists: a limit on each series, and places reserved for promoted or new items."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from likemind.controls import ItemControls
from likemind.data.dataset import Dataset
from likemind.data.entries import Indices, Mask
from likemind.data.queries import Queries
from likemind.kernels import placement
from likemind.kernels.arrays import Array, contiguous
from likemind.kernels.scratch import borrowed
from likemind.recommender.filters.rules import meeting
from likemind.recommender.lists.sources import Lists

# Gives each query's best items, to a depth. A shallow ranking must be the start of a deeper one.
RankFunction = Callable[[Queries, int], Lists]

DEEPER = 3  # how many times as deep a row is ranked again, once its ranking has run out
TOLERANCE = 1e-9  # 0.7 * 10 must be seven places
_NO_SERIES = np.empty(0, np.int32)


class Reserved(NamedTuple):
    """A share of the places, kept for the items of another ranking. What it cannot fill is given back.

    Attributes:
        ranker: Its items, best first. Their `sources` are numbered like those of the main ranking.
        share: From 0 to 1: one for all queries, or one for each.
        rounding: With 0, a tenth of the places is the tenth place. With 0.5 it is the fifth.
        satisfied_by: The items that count toward the share even where the main ranking brings them.
    """

    ranker: RankFunction
    share: float | Array
    rounding: float = 0.0
    satisfied_by: Mask | None = None


@dataclass(frozen=True, eq=False)
class Placement:
    """The controls `per_series`, `promote` and `promote_share`, resolved for one catalog."""

    n_items: int
    series: Indices
    per_series: int
    promoted: Mask | None
    promote_share: float

    @classmethod
    def of(cls, data: Dataset, controls: ItemControls, notices: list[str]) -> "Placement":
        """Resolve checked controls, and add to the notices what the caller should hear of them."""
        per_series = controls["per_series"]
        is_limited = 0 < per_series < placement.STRETCH and data.series.largest > per_series
        promoted = meeting(data, controls["promote"], "promote") if controls["promote"] else None
        if promoted is not None and not promoted.any():
            notices.append("No item meets the rule for promotion.")
        series = data.series.numbers if is_limited else _NO_SERIES
        return cls(len(data.items), series, per_series, promoted, controls["promote_share"])

    def lists(
        self,
        rank: Callable[[Queries, int, Mask | None], Lists],
        queries: Queries,
        n: int,
        reserved: Sequence[Reserved] = (),
        *,
        has_seen: bool = False,
    ) -> Lists:
        """Up to n items for each query. A short list is the start of a long one.

        Args:
            rank: The main ranker. Its third argument narrows it to some items, or is None.
            queries: Whom the lists are for.
            n: The number of places.
            reserved: Further claims on places. Of two claims on one place, the earlier wins.
            has_seen: The rankings may hold users' own items. The limit on series ignores those.
        """
        main = Reserved(lambda some, depth: rank(some, depth, None), 0.0)
        claims = [main, *reserved]
        if self.promoted is not None and self.promote_share:
            promotion = Reserved(
                lambda some, depth: rank(some, depth, self.promoted), self.promote_share, 0.5, self.promoted
            )
            claims.insert(1, promotion)
        shares = np.array([np.broadcast_to(claim.share, len(queries)) for claim in claims[1:]])
        if not shares.any():
            return self._unreserved(main, queries, n, has_seen)
        rounding = np.array([[claim.rounding + TOLERANCE] for claim in claims[1:]])
        is_owed = (shares * n + rounding >= 1).any(axis=0)
        if is_owed.all():
            return self._place(claims, shares, queries, n, n, has_seen)
        if not is_owed.any():
            return self._unreserved(main, queries, n, has_seen)
        # Only the lists that owe a place pay for placing.
        owing, others = np.flatnonzero(is_owed), np.flatnonzero(~is_owed)
        placed = self._place(claims, shares[:, owing], queries.take(owing), n, n, has_seen)
        plain = self._unreserved(main, queries.take(others), n, has_seen)
        order = np.argsort(np.append(owing, others))
        return Lists(*(np.concatenate(tables)[order] for tables in zip(placed, plain, strict=True)))

    def _unreserved(self, main: Reserved, queries: Queries, n: int, has_seen: bool) -> Lists:
        """The main ranking, under the limit on series."""
        lists = main.ranker(queries, n)
        if len(self.series):
            # Most lists keep the limit as they are, and only the others pay for it.
            numbers = contiguous(lists.numbers, np.int32)
            crowded = np.flatnonzero(placement.crowded_rows(numbers, self.series, self.per_series))
            if len(crowded):
                no_shares = np.empty((0, len(crowded)))
                limited = self._place([main], no_shares, queries.take(crowded), n, DEEPER * n, has_seen)
                _overwrite(lists, crowded, limited)
        return lists

    def _place(
        self, claims: list[Reserved], shares: Array, queries: Queries, n: int, depth: int, has_seen: bool
    ) -> Lists:
        """Place from rankings of this depth, and then from deeper ones for the rows that need them."""
        depth = min(depth, self.n_items)
        rankings = Lists(
            *map(np.stack, zip(*(claim.ranker(queries, depth) for claim in claims), strict=True))
        )
        numbers = contiguous(rankings.numbers, np.int32)
        candidates = placement.Rankings(
            numbers, self._series_of(numbers, queries, has_seen), depth == self.n_items
        )
        picks = np.empty((len(queries), n), np.int64)
        with borrowed(self.n_items, np.bool_) as listed:
            too_shallow = placement.place(
                candidates, self._quotas(claims, shares), self.per_series, listed, picks
            )
        lists = Lists(*(table.take(picks) for table in rankings))
        lists.numbers[picks < 0] = -1
        rows = np.flatnonzero(too_shallow)
        if len(rows):
            deeper = self._place(claims, shares[:, rows], queries.take(rows), n, DEEPER * depth, has_seen)
            _overwrite(lists, rows, deeper)
        return lists

    def _series_of(self, numbers: Array, queries: Queries, has_seen: bool) -> Array:
        """The series of each ranked item, or -1 where no limit holds for it."""
        if not len(self.series):
            return np.full(numbers.shape, -1, np.int32)
        series: Array = self.series[numbers]
        if has_seen:
            series[np.stack([queries.events.had.hits(ranking) for ranking in numbers])] = -1
        return series

    def _quotas(self, claims: list[Reserved], shares: Array) -> placement.Quotas:
        all_shares = np.zeros((len(claims), shares.shape[1]))
        all_shares[1:] = shares
        rounding = np.array([claim.rounding + TOLERANCE for claim in claims])
        masks = {
            row: claim.satisfied_by for row, claim in enumerate(claims) if claim.satisfied_by is not None
        }
        satisfied_by = np.zeros((len(claims), self.n_items if masks else 0), np.bool_)
        for row, mask in masks.items():
            satisfied_by[row] = mask
        return placement.Quotas(all_shares, rounding, satisfied_by)


def _overwrite(lists: Lists, rows: Array, replacement: Lists) -> None:
    for table, new in zip(lists, replacement, strict=True):
        table[rows] = new
