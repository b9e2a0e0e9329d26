"""From rankings to lists: a limit on each series, and places reserved for promoted or new items."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from likemind.controls import ItemControls
from likemind.data.dataset import Dataset
from likemind.data.entries import Indices, Mask
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array, contiguous
from likemind.kernels.placement import STRETCH, Quotas, Rankings, crowded_rows, place
from likemind.kernels.pool import alongside
from likemind.kernels.scratch import borrowed
from likemind.recommender.filters.rules import meeting
from likemind.recommender.lists.sources import Lists

# Gives each query's best items, to a depth. A shallow ranking must be the start of a deeper one.
RankFunction = Callable[[Queries, int], Lists]

SPARE = 4  # items ranked beyond a list's end, so that few lists are ranked again for the limit on series
MANY_LISTS = 100  # from which reserved places are ranked on another thread
DEEPER = 3  # how many times as deep a row is ranked again, once its ranking has run out
TOLERANCE = 1e-9  # 0.7 * 10 must be seven places
NEAREST = 0.5  # as a `rounding`: a share is rounded to the nearest place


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

    data: Dataset
    per_series: int
    promoted: Mask | None
    promote_share: float

    @classmethod
    def of(cls, data: Dataset, controls: ItemControls, notices: list[str]) -> Placement:
        """Resolve checked controls, and add to the notices what the caller should hear of them."""
        promoted = meeting(data, controls["promote"], "promote") if controls["promote"] else None
        if promoted is not None and not promoted.any():
            notices.append("No item meets the rule for promotion.")
        return cls(data, controls["per_series"], promoted, controls["promote_share"])

    @cached_property
    def series(self) -> Indices | None:
        """Each item's series, or None where no list can pass the limit."""
        if 0 < self.per_series < STRETCH and self.data.series.largest > self.per_series:
            return self.data.series.numbers
        return None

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
        claims = [Reserved(lambda some, depth: rank(some, depth, None), 0.0)]
        if self.promoted is not None and self.promote_share:
            promotion = Reserved(
                lambda some, depth: rank(some, depth, self.promoted),
                self.promote_share,
                NEAREST,
                self.promoted,
            )
            claims.append(promotion)
        return _Placing(self, [*claims, *reserved], queries, n, has_seen).lists()


class _Placing(NamedTuple):
    """One call of `Placement.lists`. Its first claim is the main ranking, which is owed nothing."""

    placement: Placement
    claims: list[Reserved]
    queries: Queries
    n: int
    has_seen: bool

    def lists(self) -> Lists:
        """Most lists are the start of the main ranking, and only the others pay for placing."""
        is_owed = np.zeros(len(self.queries), np.bool_)
        for claim in self.claims[1:]:
            is_owed |= claim.share * self.n + (claim.rounding + TOLERANCE) >= 1
        (owing,) = is_owed.nonzero()
        if not len(owing) and self.placement.series is None:
            return self.claims[0].ranker(self.queries, self.n)
        ranking, reserved = self._first_rankings(owing)
        lists = Lists(*(table[:, : self.n].copy() for table in ranking))
        if len(owing):
            lists.put(owing, self._place(owing, [ranking.take(owing), *reserved]))
        (crowded,) = (self._is_crowded(lists) & ~is_owed).nonzero()
        if len(crowded):
            lists.put(crowded, self._place(crowded, [ranking.take(crowded)]))
        return lists

    def _first_rankings(self, owing: Array) -> tuple[Lists, list[Lists]]:
        """The main ranking of every row, and the reserved ones of the rows that owe a place."""
        depth = min(self.n + SPARE, self._n_items)

        def rank_main() -> Lists:
            _ = self.placement.series
            return self.claims[0].ranker(self.queries, depth)

        if not len(owing):
            return rank_main(), []
        rank_reserved = partial(self._rank, self.claims[1:], owing, depth)
        if len(self.queries) < MANY_LISTS:
            return rank_main(), rank_reserved()
        # Finding the series takes one core, and indexing the texts for reserved places takes another.
        return alongside(rank_main, rank_reserved)

    def _is_crowded(self, lists: Lists) -> Mask:
        series = self.placement.series
        if series is None:
            return np.zeros(len(lists.numbers), np.bool_)
        with borrowed(len(series) + 1, np.int32) as counts:
            return crowded_rows(lists.numbers, series, self.placement.per_series, counts)

    @property
    def _n_items(self) -> int:
        return len(self.placement.data.items)

    def _rank(self, claims: list[Reserved], rows: Array, depth: int) -> list[Lists]:
        queries = self.queries.take(rows)
        return [claim.ranker(queries, depth) for claim in claims]

    def _place(self, rows: Array, rankings: list[Lists]) -> Lists:
        """Fill some rows from the first claims' rankings, and from deeper ones where those run out."""
        claims = self.claims[: len(rankings)]
        stacked = Lists(*map(np.stack, zip(*rankings, strict=True)))
        numbers = contiguous(stacked.numbers, np.int32)
        depth = numbers.shape[2]
        candidates = Rankings(numbers, self._series_of(numbers, rows), depth == self._n_items)
        picks = np.empty((len(rows), self.n), np.int64)
        with borrowed(self._n_items, np.bool_) as listed:
            too_shallow = place(
                candidates, self._quotas(claims, rows), self.placement.per_series, listed, picks
            )
        lists = Lists(*(table.take(picks) for table in stacked))
        lists.numbers[picks < 0] = -1
        if too_shallow.any():
            unfinished = rows[too_shallow]
            deeper = self._rank(claims, unfinished, min(DEEPER * depth, self._n_items))
            lists.put(too_shallow, self._place(unfinished, deeper))
        return lists

    def _series_of(self, numbers: Array, rows: Array) -> Array:
        """The series of each ranked item, or -1 where no limit holds for it."""
        if self.placement.series is None:
            return np.full(numbers.shape, -1, np.int32)
        series: Array = self.placement.series[numbers]
        if self.has_seen:
            had = self.queries.events.had.take(rows)
            series[np.stack([had.hits(ranking) for ranking in numbers])] = -1
        return series

    def _quotas(self, claims: list[Reserved], rows: Array) -> Quotas:
        has_masks = any(claim.satisfied_by is not None for claim in claims)
        shares = np.empty((len(claims), len(rows)))
        satisfied_by = np.zeros((len(claims), self._n_items if has_masks else 0), np.bool_)
        for number, claim in enumerate(claims):
            shares[number] = np.broadcast_to(claim.share, len(self.queries))[rows]
            if claim.satisfied_by is not None:
                satisfied_by[number] = claim.satisfied_by
        return Quotas(shares, np.array([claim.rounding + TOLERANCE for claim in claims]), satisfied_by)
