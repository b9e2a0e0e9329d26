"""Which of a blend's folds can do with one fit of its members."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from likemind.data.dataset import Dataset
from likemind.data.splits import Fold, Holdout

# Of a fold's training events, the least that its members learn from. Where histories are long, holding back
# one more basket of each changes the members next to nothing.
LEAST_SHARED = 0.95


class FoldGroup(NamedTuple):
    """Folds with the same training data."""

    train: Dataset
    folds: list[Fold]

    @classmethod
    def of(cls, fold: Fold) -> FoldGroup:
        return cls(fold.train, [fold])


def grouped(folds: Iterable[Fold], holdout: Holdout | None) -> Iterator[FoldGroup]:
    """Runs of folds by last baskets. The last one's training data has none of a run's targets.

    Random folds do not lie within one another, and a period needs the items that were new just before it.
    """
    if holdout != "last-basket":
        yield from map(FoldGroup.of, folds)
        return
    run: list[Fold] = []
    largest = 0
    for fold in folds:
        n_events = len(fold.train.events.items)
        if run and n_events < LEAST_SHARED * largest:
            yield FoldGroup(run[-1].train, run)
            run = []
        if not run:
            largest = n_events
        run = [replace(earlier, train=fold.train) for earlier in run] + [fold]
    if run:
        yield FoldGroup(run[-1].train, run)
