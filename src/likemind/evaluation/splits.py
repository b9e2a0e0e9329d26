"""Choosing which pairs to hold out. A pair is one entry, so all of its rows go together."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from likemind.data.entries import Mask
from likemind.data.histories import Histories
from likemind.data.splits import places
from likemind.errors import InputError

Kind = Literal["per-user", "random", "last-n", "global-time", "k-fold"]
SIZES = {
    "per-user": ("fraction", "count"),
    "random": ("fraction",),
    "last-n": ("count",),
    "global-time": ("fraction",),
    "k-fold": ("folds",),
}
LAST = 3


@dataclass(frozen=True)
class Split:
    """Only uses are held out: a game that is owned but unplayed is not something to find."""

    kind: Kind
    fraction: float = 0.2
    count: int | None = None  # pairs a user, in place of the fraction
    folds: int = 5
    seed: int = 0

    @classmethod
    def of(cls, kind: Kind | None, timed: bool, options: dict[str, Any]) -> "Split":
        """With no kind, the first that suits the options and the data."""
        options = {name: value for name, value in options.items() if value is not None}
        if unknown := options.keys() - {"fraction", "count", "folds", "seed"}:
            raise InputError(f"Unknown option {unknown.pop()!r}. Reading options go to likemind.read.")
        if kind is not None and kind not in SIZES:
            raise InputError(f"There is no split {kind!r}. The splits: {', '.join(SIZES)}.")
        sizes = options.keys() - {"seed"}
        kinds: list[Kind] = [kind] if kind else ["last-n" if timed else "per-user", "global-time", "k-fold"]
        for suited in kinds:
            if len(sizes) <= 1 and sizes <= set(SIZES[suited]):
                return cls(suited, **options)
        raise InputError(
            f"The {kinds[0]} split takes {' or '.join(SIZES[kinds[0]])}, not {' and '.join(sorted(sizes))}."
        )

    def __post_init__(self) -> None:
        if not isinstance(self.fraction, Real) or not 0 < float(self.fraction) < 1:
            raise InputError(f"fraction must lie between 0 and 1, not {self.fraction!r}.")
        for name, least in (("count", 1), ("folds", 2), ("seed", 0)):
            value = getattr(self, name)
            if value is not None and (not isinstance(value, Integral) or value < least):
                raise InputError(f"{name} must be a whole number from {least} up, not {value!r}.")

    @property
    def by_time(self) -> bool:
        return self.kind in ("last-n", "global-time")

    def __str__(self) -> str:
        share = f"{self.fraction:.0%}"
        return {
            "per-user": f"a random {self.count or share} of each user's items",
            "random": f"a random {share} of all pairs",
            "last-n": f"each user's last {self.count or LAST} by time",
            "global-time": f"the latest {share} of all pairs by time",
            "k-fold": f"each of {self.folds} folds in turn, with counts summed over them",
        }[self.kind]

    def held_out(self, histories: Histories) -> list[Mask]:
        """The test entries of each round."""
        used, random = histories.used, np.random.default_rng(self.seed)
        if self.by_time and histories.times is None:
            raise InputError(f"The {self.kind} split needs times, and this data has none. Use per-user.")
        if self.kind == "global-time" and histories.times is not None:
            cut = np.quantile(histories.times[used], 1 - self.fraction, method="lower")
            return [used & (histories.times > cut)]
        if self.kind in ("random", "k-fold"):
            place = np.full(len(used), -1)
            place[used] = random.permutation(used.sum())
            if self.kind == "random":
                return [used & (place < round(self.fraction * used.sum()))]
            return [used & (place % self.folds == fold) for fold in range(min(self.folds, used.sum()))]
        place, sizes = places(histories, self.seed, latest_first=self.by_time)
        count = self.count or (LAST if self.by_time else None)
        taken = (
            np.where(sizes > count, count, 0)
            if count
            else np.minimum(np.round(sizes * self.fraction), sizes - 1)
        )
        return [used & (place < taken)]
