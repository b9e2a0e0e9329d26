"""Holding events back, for tuning and for evaluation alike. Splits cut events, and then aggregate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Literal

import numpy as np

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import DAY, Indices, Mask
from likemind.data.events import Events
from likemind.data.histories import Histories
from likemind.data.queries import Queries

Holdout = Literal["random", "last-basket", "latest-period"]

PARTS = 5  # a random fold holds back one of so many parts of each user's items
PERIOD = 28 * DAY  # whole weeks, so that every period has the same mix of weekdays
FEWEST_PERIODS = 5  # shorter data is divided into this many, so that most of it is left to learn from
REAL_BASKET_SIZE = 3  # events of one moment, on average: shops have more, and rating sites fewer
OVERLAP = 2  # periods that cover each moment. Twice the folds teach a blend more than adjoining ones do
LIVELY = 0.4  # of the mean activity. Logs that count each user's steps from one origin end far below it
FEWEST_RETURNING = 20  # users of the latest period who were there before, for a score to mean something
RETURNING_SHARE = 0.05  # of all users
RETURNING_ACTIVITY = 0.5  # their share of the latest period's events. On rating sites, newcomers make most


@dataclass(frozen=True, eq=False)
class Fold:
    """Training data, and what some users went on to do.

    Attributes:
        train: The data to fit on.
        queries: Those users' events in `train`.
        targets: What was held back from each. Items that `train` lacks have numbers past its last.
    """

    train: Dataset
    queries: Queries
    targets: Histories

    @classmethod
    def of(cls, train: Dataset, users: Indices, targets: Histories, time: int | None = None) -> Fold:
        """The fold of some of the training data's users. User -1 has no history.

        What a user only owns stays out of their list, unread: the rest of a bundle gives the answer away.
        """
        stored = Queries.of_users(train.events, users)
        owned = stored.histories.only_owned
        excluded = stored.histories.cells.keep(owned) if owned.any() else None
        return cls(train, replace(stored.keep(~owned), time=time, excluded=excluded), targets)

    def reachable(self, marked: Mask, *, include_seen: bool = False) -> Cells:
        """The marked targets that a served list could have: none that is barred, a charge or withdrawn."""
        targets = self.targets
        barred = self.queries.barred(include_seen=include_seen).find(targets.rows, targets.items) >= 0
        charges = self.train.items.find(self.train.about.charges)
        never_listed = np.isin(targets.items, np.append(charges, np.flatnonzero(self.train.withdrawn)))
        return targets.cells.keep(marked & ~barred & ~never_listed)

    @cached_property
    def discoveries(self) -> Cells:
        """The liked targets that the default list could have."""
        return self.reachable(self.targets.liked)

    @cached_property
    def discoveries_and_repeats(self) -> Cells:
        """The liked targets that a list with the user's own items could have."""
        return self.reachable(self.targets.liked, include_seen=True)

    @cached_property
    def repeats(self) -> Cells:
        """The liked targets that their user already had."""
        both = self.discoveries_and_repeats
        return both.keep(self.queries.events.had.find(both.rows, both.columns) >= 0)


def usual_holdout(events: Events) -> Holdout:
    """What predicts real use best: the latest period if users come back over a shared calendar."""
    if events.times is None and events.baskets is None:
        return "random"
    return "latest-period" if users_come_back(events) else "last-basket"


def period_length(events: Events) -> int:
    """How much time to hold back, in nanoseconds. The events must have times."""
    assert events.times is not None
    span = int(events.times.max()) - int(events.times.min())
    return max(1, min(PERIOD, span // FEWEST_PERIODS))


def latest_period(events: Events) -> Mask | None:
    """Mark the events of the latest period. None if the log has no calendar that is still lively then."""
    times = events.basket_times
    if times is None or not len(times) or times.min() == times.max():
        return None
    length = period_length(events)
    periods = (int(times.max()) - int(times.min())) / length
    latest: Mask = times > times.max() - length
    return latest if latest.sum() * periods >= LIVELY * len(times) else None


def users_come_back(events: Events) -> bool:
    """Whether the latest period is mostly the work of users who were there before."""
    latest = latest_period(events)
    if latest is None:
        return False
    recent = events.per_row(latest)
    returning = (recent > 0) & (recent < events.lengths)
    enough_users = returning.sum() >= max(FEWEST_RETURNING, RETURNING_SHARE * len(events))
    return bool(enough_users and recent[returning].sum() >= RETURNING_ACTIVITY * recent.sum())


def later_than(events: Events, time: int) -> Mask:
    """Mark the events whose basket began after a time."""
    if events.basket_times is None:
        return np.zeros(len(events.items), np.bool_)
    return events.basket_times > time


def from_last_uses(events: Events, count: int) -> Mask:
    """Mark each user's last `count` uses, with the rest of their baskets and all that came later.

    A user who would be left with no use keeps everything.
    """
    uses = events.uses
    baskets = np.sort(events.basket_numbers[uses])  # by user, and then by time
    use_counts = events.per_row(uses).astype(np.int64)
    ends = np.cumsum(use_counts)
    first_held = np.full(len(events), np.iinfo(np.int32).max)
    enough = np.flatnonzero(use_counts > count)
    candidates = baskets[ends[enough] - count]
    leaves_some = candidates > baskets[ends[enough] - use_counts[enough]]
    first_held[enough[leaves_some]] = candidates[leaves_some]
    held: Mask = events.basket_numbers >= first_held[events.rows]
    return held


def shuffled_places(histories: Histories, seed: int) -> tuple[Indices, Indices]:
    """Each used entry's place in a shuffle of its user's used entries, and how many those are."""
    used = histories.used
    starts = histories.indptr[histories.rows].astype(np.int64)
    # One sort shuffles every row: a key stays within its row's span, and unused entries go to its end.
    noise = 0.25 * np.random.default_rng(seed).random(len(used))
    shuffled = np.argsort(starts + np.where(used, noise, histories.lengths[histories.rows] - 0.5))
    places = np.empty(len(used), np.int32)
    places[shuffled] = np.arange(len(used)) - starts
    return places, histories.per_row(used).astype(np.int32)[histories.rows]


def validation_folds(data: Dataset, holdout: Holdout, most_users: int, seed: int) -> Iterator[Fold]:
    """Folds of the training data, each of which asks about at most `most_users` users.

    Items keep their numbers. Folds by time step ever further back, each within the training data of the
    one before, and end where nobody is left to ask.
    """
    random = np.random.default_rng(seed)
    if holdout == "latest-period":
        return _period_folds(data, most_users, random)
    if holdout == "last-basket":
        return _basket_folds(data, most_users, random)
    return _random_folds(data, most_users, random, seed)


def fold_of_strangers(data: Dataset, most_users: int) -> Fold | None:
    """The latest period, as though nothing were known of its users. None if there is no such period."""
    if latest_period(data.events) is None:
        return None
    cutoff, held = next(_periods(data.events))
    active = np.flatnonzero(held.histories.per_row(held.histories.liked))
    asked = np.random.default_rng(0).permutation(active)[:most_users]
    return Fold.of(
        _until(data, cutoff), np.full(len(asked), -1, np.int32), held.histories.take(asked), cutoff
    )


def _period_folds(data: Dataset, most_users: int, random: np.random.Generator) -> Iterator[Fold]:
    for cutoff, period in _periods(data.events):
        train = _until(data, cutoff)
        asked = _sample(_has_uses(train.histories) & _has_uses(period.histories), most_users, random)
        if not len(asked):
            return
        yield Fold.of(train, asked, period.histories.take(asked), cutoff)


def _random_folds(data: Dataset, most_users: int, random: np.random.Generator, seed: int) -> Iterator[Fold]:
    """Each holds back another fifth of the users' items, with all their events. Then all are reshuffled."""
    histories = data.histories
    for number in count():
        part = number % PARTS
        if part == 0:
            places, sizes = shuffled_places(histories, seed + number)
            offsets = random.integers(PARTS, size=len(histories), dtype=np.int32)[histories.rows]
        held = ((places + offsets) % PARTS == part) & (sizes > 1) & histories.used
        asked = _sample(histories.per_row(held) > 0, most_users, random)
        if not len(asked):
            return
        yield _hold_back(data, data.events.of_entries(held), asked)


def _basket_folds(data: Dataset, most_users: int, random: np.random.Generator) -> Iterator[Fold]:
    """Each holds back last baskets from the training data of the one before.

    Where equal times are mostly an accident of the clock, as among ratings, a list may be asked for between
    two events of one moment. The folds after the first then hold back single events.
    """
    held = from_last_uses(data.events, 1)
    n_baskets = int(data.events.basket_numbers.max(initial=0)) + 1
    has_real_baskets = data.events.baskets is not None or len(held) >= REAL_BASKET_SIZE * n_baskets
    while len(asked := _sample(data.events.per_row(held) > 0, most_users, random)):
        fold = _hold_back(data, held, asked)
        yield fold
        data = fold.train
        events = data.events
        if not has_real_baskets:
            events = replace(events, baskets=random.permutation(len(events.items)).astype(np.int32))
        held = from_last_uses(events, 1)


def _hold_back(data: Dataset, held: Mask, asked: Indices) -> Fold:
    """Users who are not asked keep all that they have."""
    held = held & np.isin(data.events.rows, asked, kind="table")
    train = replace(data, events=data.events.keep(~held))
    return Fold.of(train, asked, data.events.keep(held).histories.take(asked))


def _sample(users: Mask, most: int, random: np.random.Generator) -> Indices:
    return np.sort(random.permutation(np.flatnonzero(users))[:most]).astype(np.int32)


def _has_uses(histories: Histories) -> Mask:
    return np.greater(histories.per_row(histories.used), 0)


def _periods(events: Events) -> Iterator[tuple[int, Events]]:
    """Each period's start and its events, from the latest back."""
    assert events.basket_times is not None
    length = period_length(events)
    end = int(events.basket_times.max())
    for cutoff in range(end - length, int(events.basket_times.min()), -max(1, length // OVERLAP)):
        yield cutoff, events.keep(later_than(events, cutoff) & ~later_than(events, cutoff + length))


def _until(data: Dataset, time: int) -> Dataset:
    anonymous = data.anonymous and data.anonymous.keep(~later_than(data.anonymous, time))
    return replace(data, events=data.events.keep(~later_than(data.events, time)), anonymous=anonymous)
