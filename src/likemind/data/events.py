"""The event log: who did what with which item, when, and in which basket."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from likemind.data.cells import Cells, pair_keys
from likemind.data.entries import Entries, Indices, Mask, Times
from likemind.data.histories import Histories
from likemind.data.scale import Floats, Scale
from likemind.data.sorting import Rows, sort_rows
from likemind.kernels.pool import parallel_map, row_blocks

DISLIKED = -1.0  # a history's value for a disliked item, where values are not ratings
ROUNDING = 1e-9  # of what was taken back: 0.1 + 0.2 - 0.3 leaves nothing
FEWEST_FOR_LEVEL = 2  # stated values that show how much a user plays, or how kindly they rate
FEWEST_REPEATS = 0.01  # of all uses. Fewer are more likely rows that were exported twice
BLOCK_EVENTS = 1 << 17  # merged at a time, so that the work stays in the cache


class Kind(IntEnum):
    """What an event means. Model files hold these numbers."""

    USE = 0  # rated, played or bought: the item is now the user's own
    OWN = 1  # got, but not used, as a game that was never played; among ratings, seen but not rated
    VIEW = 2  # interest short of having it: a view, a click or a cart, where the data also has purchases
    IMPRESSION = 3  # it was shown, which says nothing of the user
    DISLIKE = 4  # it is never listed again, and counts against items like it
    DISMISS = 5  # it is never listed again, and says nothing more
    RETURN = 6  # its negative value cancels purchases; with none left, the item is never listed again
    RETRACT = 7  # its negative value cancels interest, as taking an item out of the cart does
    LIKE = 8  # liked, with no rating or amount given: its value is a stand-in, and repeating it adds nothing
    PRESUMED_LIKE = 9  # seen or owned, in a library with no likes: it counts as one, under its own name


class _Pairs(NamedTuple):
    """What the events of each user and item come to. Each array has one element a pair."""

    first_events: NDArray[np.integer]
    values: Floats
    times: Times | None
    in_history: Mask
    had: Mask
    rejected: Mask


@dataclass(frozen=True, eq=False)
class Events(Entries):
    """Each user's events, by item and then by time.

    Attributes:
        kinds: Each event's `Kind`. None means one plain event a pair, so that `histories` shares these
            very arrays, and such data pays nothing for having a log.
        baskets: Each event's order or invoice, as a number. With None, a user's equal times are a basket.
    """

    kinds: NDArray[np.int8] | None = None
    baskets: Indices | None = None

    PER_ENTRY: ClassVar[tuple[str, ...]] = (*Entries.PER_ENTRY, "kinds", "baskets")

    @classmethod
    def from_rows(
        cls, rows: Rows, shape: tuple[int, int], scale: Scale, renumbered: Indices | None = None
    ) -> Self:
        """Make a log from rows in any order.

        Args:
            rows: The events. Without kinds, a negative amount is a return and 0 is owning.
            shape: The numbers of users and of items.
            scale: What the values mean.
            renumbered: Another number for each item.
        """
        ordered = sort_rows(rows, shape, renumbered)
        kinds = ordered.kinds
        has_returns = scale.feedback != "ratings" and ordered.values.min(initial=0) < 0
        if kinds is None and (ordered.has_repeats or has_returns):
            kinds = implied_kinds(ordered.values, scale)
        return cls(
            ordered.indptr,
            ordered.items,
            ordered.values,
            ordered.times,
            shape[1],
            scale,
            kinds,
            ordered.baskets,
        )

    @classmethod
    def from_histories(cls, histories: Histories) -> Self:
        """The shortest log that gives these histories."""
        scale = histories.scale
        kinds = None
        if scale.feedback != "ratings" and histories.disliked.any():
            kinds = implied_kinds(histories.values, scale)
            kinds[histories.disliked] = Kind.DISLIKE
        return cls(
            histories.indptr,
            histories.items,
            histories.values,
            histories.times,
            histories.n_items,
            scale,
            kinds,
        )

    def to_rows(self) -> Rows:
        """The events as `from_rows` takes them."""
        return Rows(self.rows, self.items, self.values, self.times, self.kinds, self.baskets)

    def resized(self, n_items: int) -> Self:
        """The same events in a catalog of another size."""
        return self._with_same_pairs(n_items=n_items)

    def rescaled(self, scale: Scale) -> Self:
        """The same events on another scale of their kind."""
        return self._with_same_pairs(scale=scale)

    def _with_same_pairs(self, **changes: Any) -> Self:
        changed = replace(self, **changes)
        if "_pairs" in vars(self):
            vars(changed)["_pairs"] = self._pairs
        return changed

    @property
    def all_kinds(self) -> NDArray[np.int8]:
        """Each event's kind, also where the log is plain."""
        return implied_kinds(self.values, self.scale) if self.kinds is None else self.kinds

    def begins_pair(self) -> Mask:
        """Mark the first event of each user and item."""
        begins = np.ones(len(self.items), np.bool_)
        np.not_equal(self.items[1:], self.items[:-1], out=begins[1:])
        begins[self.indptr[:-1][self.lengths > 0]] = True
        return begins

    def of_kind(self, *kinds: Kind) -> Mask:
        """Mark the events of these kinds."""
        wanted = np.zeros(len(Kind), np.bool_)
        wanted[list(kinds)] = True
        return wanted.take(self.all_kinds)

    @cached_property
    def uses(self) -> Mask:
        """Mark the events in which a user took an item up: rated, played, bought, viewed or liked it."""
        return self.of_kind(Kind.USE, Kind.VIEW, Kind.LIKE, Kind.PRESUMED_LIKE)

    @cached_property
    def revisits(self) -> Mask:
        """Mark each first use, in a basket, of an item that its user had used in an earlier one."""
        revisits = np.zeros(len(self.items), np.bool_)
        if self.kinds is not None and self.scale.feedback != "ratings":
            places = np.flatnonzero(self.uses)
            same_pair = (np.diff(self.items[places]) == 0) & (np.diff(self.rows[places]) == 0)
            if same_pair.any():
                revisits[places[1:]] = same_pair & (np.diff(self.basket_numbers[places]) != 0)
        return revisits

    @property
    def repeat_share(self) -> float:
        """The share of the uses that come back to an item. A rating that was changed is no repeat."""
        return 0.0 if self.kinds is None else int(self.revisits.sum()) / max(int(self.uses.sum()), 1)

    @property
    def has_repeats(self) -> bool:
        """Whether users come back to items often enough to learn from."""
        return self.repeat_share >= FEWEST_REPEATS

    @cached_property
    def histories(self) -> Histories:
        """One entry a pair: the latest rating counts, amounts add up, and returns cancel purchases."""
        if self.kinds is None:
            return Histories(self.indptr, self.items, self.values, self.times, self.n_items, self.scale)
        pairs = self._pairs
        indptr, items = self._cells_of(pairs.in_history)
        kept = np.s_[:] if pairs.in_history.all() else pairs.in_history
        times = None if pairs.times is None else pairs.times[kept]
        return Histories(indptr, items, pairs.values[kept], times, self.n_items, self.scale)

    @cached_property
    def stated(self) -> Floats:
        """For each entry of `histories`, the figure that the user gave, or NaN where they gave none.

        Only these may be shown as the user's own. An entry's value may also hold a stand-in for a like,
        a dislike or a view.
        """
        if self.kinds is None:
            return self.values
        given = self.keep(self.of_kind(Kind.USE, Kind.OWN, Kind.RETURN)).histories
        places = given.cells.find(self.histories.rows, self.histories.items)
        return np.append(given.values, np.nan)[places]

    @cached_property
    def had(self) -> Cells:
        """Each user's own items: not those that were only viewed or shown, nor those sent back."""
        return self.cells if self.kinds is None else self._cells_of(self._pairs.had)

    @cached_property
    def rejected(self) -> Cells:
        """The items that each user returned, dismissed or said they dislike. No list offers them."""
        return Cells.empty(len(self)) if self.kinds is None else self._cells_of(self._pairs.rejected)

    @cached_property
    def history_entries(self) -> NDArray[np.intp]:
        """For each event, the place of its pair in `histories`, or -1 where the pair has no entry."""
        if self.kinds is None:
            return np.arange(len(self.items))
        pairs = self._pairs
        places = np.where(pairs.in_history, np.cumsum(pairs.in_history) - 1, -1)
        return np.repeat(places, np.diff(pairs.first_events, append=len(self.items)))

    def of_entries(self, marked: Mask) -> Mask:
        """Mark all events of the marked entries of `histories`."""
        return marked if self.kinds is None else np.append(marked, False)[self.history_entries]

    @cached_property
    def basket_numbers(self) -> Indices:
        """Each event's basket. The numbers run through all users, and through each user's baskets in time.

        With neither baskets nor times, all of a user's events are one basket.
        """
        keys = [key for key in (self.baskets, self.basket_times) if key is not None]
        order = np.lexsort([*keys, self.rows])
        begins_basket = np.zeros(len(order), np.bool_)
        for key in (self.rows, *keys):
            begins_basket[1:] |= np.diff(key[order]) != 0
        numbers = np.empty(len(order), np.int32)
        numbers[order] = np.cumsum(begins_basket)
        return numbers

    @cached_property
    def basket_times(self) -> Times | None:
        """When each event's basket began. A cut by these times never divides a basket."""
        if self.times is None or self.baskets is None:
            return self.times
        distinct, basket = np.unique(pair_keys(self.rows, self.baskets), return_inverse=True)
        began = np.full(len(distinct), np.iinfo(np.int64).max)
        np.minimum.at(began, basket, self.times)
        return began[basket]

    def _cells_of(self, marked_pairs: Mask) -> Cells:
        firsts = self._pairs.first_events[marked_pairs]
        return Cells(np.searchsorted(firsts, self.indptr).astype(np.int32), self.items[firsts])

    @cached_property
    def _pairs(self) -> _Pairs:
        def merge_block(start: int, stop: int) -> _Pairs:
            pairs = _merge_pairs(self.slice(start, stop))
            return pairs._replace(first_events=pairs.first_events.astype(np.int32) + self.indptr[start])

        blocks = row_blocks(self.indptr, row_cost=1, size=BLOCK_EVENTS)
        parts = parallel_map(merge_block, blocks, "Merging", blas=False)
        if len(parts) == 1:
            return parts[0]
        # Each column's pieces are let go once they are joined, so that only one is ever held twice.
        pieces = list(zip(*parts, strict=True))
        del parts
        columns: list[Any] = []
        while pieces:
            column = pieces.pop(0)
            columns.append(None if column[0] is None else np.concatenate(column))
        return _Pairs(*columns)


def implied_kinds(values: Floats, scale: Scale) -> NDArray[np.int8]:
    """The kinds of events that have only a value: a negative amount is a return, and 0 is owning."""
    kinds = np.full(len(values), Kind.USE, np.int8)
    if scale.feedback != "ratings":
        kinds[values == 0] = Kind.OWN
        kinds[values < 0] = Kind.RETURN
    return kinds


def _merge_pairs(events: Events) -> _Pairs:
    firsts = np.flatnonzero(events.begins_pair())
    places = np.arange(1, len(events.items) + 1, dtype=np.int32)

    def latest(*kinds: Kind) -> Indices:
        """Each pair's last event of these kinds, or -1."""
        marked = events.of_kind(*kinds)
        if not marked.any():
            return np.full(len(firsts), -1, np.int32)
        return np.maximum.reduceat(places * marked, firsts) - np.int32(1)

    def total(*kinds: Kind) -> Floats:
        marked = events.of_kind(*kinds)
        return np.add.reduceat(events.values * marked, firsts) if marked.any() else np.zeros(len(firsts))

    last_use = latest(Kind.USE)
    last_dislike = latest(Kind.DISLIKE)
    last_like = latest(Kind.LIKE, Kind.PRESUMED_LIKE)
    liked = last_like > np.maximum(last_dislike, latest(Kind.RETRACT))
    disliked = ~liked & (last_dislike > last_use)
    rejected = disliked | (latest(Kind.DISMISS) >= 0)
    last_signal = np.maximum(last_use, last_dislike)
    if events.scale.feedback == "ratings":
        liked &= last_like > last_use
        in_history = liked | (last_signal >= 0)
        had = in_history | (latest(Kind.OWN) >= 0)
        values = np.where(last_signal >= 0, events.values[last_signal], events.scale.low)
    else:
        sent_back = total(Kind.RETURN)
        still_used = total(Kind.USE) + sent_back
        returned = (sent_back < 0) & (still_used <= -ROUNDING * sent_back)
        liked &= ~returned
        retracted = total(Kind.RETRACT)
        values = still_used + total(Kind.VIEW) + retracted
        interested = values > -ROUNDING * retracted
        owned = liked | (latest(Kind.OWN) >= 0)
        had = ~returned & (owned | (interested & (last_use >= 0)))
        in_history = disliked | (~returned & (owned | interested))
        values = np.where(disliked, DISLIKED, np.maximum(values, 0))
        rejected |= returned
        last_signal = np.maximum(last_signal, latest(Kind.OWN, Kind.VIEW))
    if liked.any():
        rows = events.rows[firsts]
        levels = _highest_values(rows, values, in_history & (last_use >= 0), len(events))
        stand_ins = np.maximum(events.values[last_like], levels[rows])
        values = np.where(liked, np.maximum(values, stand_ins), values)
        last_signal = np.where(liked, np.maximum(last_signal, last_like), last_signal)
    times = None if events.times is None else events.times[last_signal]
    return _Pairs(firsts, values, times, in_history, had, rejected)


def _highest_values(rows: Indices, values: Floats, stated: Mask, n_rows: int) -> Floats:
    """Each user's highest stated value, or -inf where they stated too few.

    A like counts as much as that. A typical value would lie below all of a heavy player's own, and so
    count against the liked item.
    """
    highest = np.full(n_rows, -np.inf)
    np.maximum.at(highest, rows[stated], values[stated])
    highest[np.bincount(rows[stated], minlength=n_rows) < FEWEST_FOR_LEVEL] = -np.inf
    return highest
