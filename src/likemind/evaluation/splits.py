"""The splits that a caller can ask for, and their options."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.entries import DAY, Mask
from likemind.data.events import Events
from likemind.data.splits import (
    Holdout,
    from_last_uses,
    later_than,
    period_length,
    shuffled_places,
    usual_holdout,
)
from likemind.errors import InputError, option
from likemind.progress import log

SplitKind = Literal["per-user", "random", "last-n", "global-time", "k-fold"]

# The options that can say how much each split holds out.
SIZE_OPTIONS: dict[SplitKind, tuple[str, ...]] = {
    "per-user": ("fraction", "count"),
    "random": ("fraction",),
    "last-n": ("count",),
    "global-time": ("fraction", "days"),
    "k-fold": ("folds",),
}
BY_TIME = ("last-n", "global-time")
MOST_DAYS = 100_000  # about as many as 64 bits of nanoseconds hold
# With no split named, the first of these that takes the given options.
PREFERRED: dict[Holdout, tuple[SplitKind, ...]] = {
    "random": ("per-user", "global-time", "k-fold"),
    "last-basket": ("last-n", "global-time", "k-fold"),
    "latest-period": ("global-time", "last-n", "k-fold"),
}


class TrainTest(NamedTuple):
    """Two parts of a log, and the moment between them if there is one."""

    train: Dataset
    test: Dataset
    cutoff: int | None = None


@dataclass(frozen=True)
class Split:
    """A split by time cuts events, and never a basket. A random one holds out whole pairs.

    Attributes:
        kind: What is held out.
        fraction: The share to hold out, unless `count` or `days` is given.
        count: How many items of each user to hold out.
        days: How many of the latest days to hold out.
        folds: The rounds of k-fold.
        seed: Of a random split.
    """

    kind: SplitKind
    fraction: float = 0.2
    count: int | None = None
    days: float | None = None
    folds: int = 5
    seed: int = 0

    @classmethod
    def of(cls, kind: SplitKind | None, events: Events, options: dict[str, Any]) -> Split:
        """The split that was asked for, or else the one that suits the options and the data."""
        options = {name: value for name, value in options.items() if value is not None}
        if unknown := options.keys() - {"fraction", "count", "days", "folds", "seed"}:
            raise InputError(f"Unknown option {unknown.pop()!r}. Reading options go to likemind.read.")
        if kind is not None and kind not in SIZE_OPTIONS:
            raise InputError(f"There is no split {kind!r}. The splits: {', '.join(SIZE_OPTIONS)}.")
        sizes = options.keys() - {"seed"}
        kinds = (kind,) if kind else PREFERRED[usual_holdout(events)]
        if kind is None and not sizes and kinds[0] == "global-time":
            options["days"] = period_length(events) / DAY
        suited = [one for one in kinds if sizes <= set(SIZE_OPTIONS[one])]
        if len(sizes) > 1 or not suited:
            taken = " or ".join(SIZE_OPTIONS[kinds[0]])
            raise InputError(f"The {kinds[0]} split takes {taken}, not {' and '.join(sorted(sizes))}.")
        if "seed" in options and suited[0] in BY_TIME:
            log.warning(f"{option('seed')} changes nothing, as the {suited[0]} split goes by time.")
        return cls(suited[0], **options)

    def __post_init__(self) -> None:
        if not isinstance(self.fraction, Real) or not 0 < float(self.fraction) < 1:
            raise InputError(f"fraction must lie between 0 and 1, not {self.fraction!r}.")
        if self.days is not None and not (isinstance(self.days, Real) and 0 < float(self.days) < MOST_DAYS):
            raise InputError(f"days must lie between 0 and {MOST_DAYS:,}, not {self.days!r}.")
        for name, least in (("count", 1), ("folds", 2), ("seed", 0)):
            value = getattr(self, name)
            if value is not None and (not isinstance(value, Integral) or value < least):
                raise InputError(f"{name} must be a whole number from {least} up, not {value!r}.")

    def __str__(self) -> str:
        share = f"{self.fraction:.0%}"
        last = (
            f"{self.count} items by time, with the rest of their baskets" if self.count else "basket by time"
        )
        latest = f"{self.days:.3g} days" if self.days else f"{share} of all events by time"
        return {
            "per-user": f"a random {self.count or share} of each user's items",
            "random": f"a random {share} of all pairs",
            "last-n": f"each user's last {last}",
            "global-time": f"the latest {latest}",
            "k-fold": f"each of {self.folds} folds in turn, with counts summed over them",
        }[self.kind]

    def holdout(self, train: Dataset) -> Holdout:
        """How a search should hold data out, so that it aims at what this split tests."""
        if self.kind == "global-time":
            return usual_holdout(train.events)
        return "last-basket" if self.kind == "last-n" else "random"

    def apply(self, data: Dataset) -> list[TrainTest]:
        """The two parts of each round."""
        cutoff = self._cutoff(data.events) if self.kind == "global-time" else None
        anonymous = None if cutoff is None or data.anonymous is None else ~later_than(data.anonymous, cutoff)
        return [
            TrainTest(data.select(~held, anonymous), data.select(held), cutoff)
            for held in self.held_out(data.events)
        ]

    def held_out(self, events: Events) -> list[Mask]:
        """Mark the test events of each round."""
        if self.kind == "global-time":
            return [later_than(events, self._cutoff(events))]
        if self.kind == "last-n":
            if events.baskets is None:
                self._require_times(events)
            return [from_last_uses(events, self.count or 1)]
        return [events.of_entries(pairs) for pairs in self._random_pairs(events)]

    def _random_pairs(self, events: Events) -> list[Mask]:
        """Only uses are held out: a game that is owned but unplayed is not something to find."""
        histories = events.histories
        used = histories.used
        if self.kind == "per-user":
            places, sizes = shuffled_places(histories, self.seed)
            if self.count:
                return [used & (places < self.count) & (sizes > self.count)]
            return [used & (places < np.minimum(np.round(sizes * self.fraction), sizes - 1))]
        shuffled = np.full(len(used), -1)
        shuffled[used] = np.random.default_rng(self.seed).permutation(used.sum())
        if self.kind == "random":
            return [used & (shuffled < round(self.fraction * used.sum()))]
        return [used & (shuffled % self.folds == fold) for fold in range(min(self.folds, int(used.sum())))]

    def _cutoff(self, events: Events) -> int:
        self._require_times(events)
        assert events.basket_times is not None
        if self.days:
            return max(int(events.basket_times.max()) - round(self.days * DAY), np.iinfo(np.int64).min)
        return int(np.quantile(events.basket_times[events.uses], 1 - self.fraction, method="lower"))

    def _require_times(self, events: Events) -> None:
        if events.times is None:
            advice = f"Use {option('split', 'per-user')}."
            raise InputError(f"The {self.kind} split needs times, and this data has none. {advice}")
