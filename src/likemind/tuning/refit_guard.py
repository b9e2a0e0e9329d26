"""Keeping a refit from replacing a model with a clearly worse one.

A refit can go wrong in two ways, and each has its own test: the new data may be junk, and new settings
may be a worse choice than the old. In both tests, each side is fitted without the rows that score it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.data.events import Events
from likemind.data.overlap import shared_entries
from likemind.data.queries import Queries
from likemind.data.splits import Fold, validation_folds
from likemind.evaluation.statistics import wins
from likemind.evaluation.validator import Validator
from likemind.kernels.arrays import Array
from likemind.models import Auto, UserKNN
from likemind.progress import log
from likemind.recommender import Recommender
from likemind.tuning.auto import fit_recommender, holdout_for
from likemind.tuning.refit import refit, refit_models

SEED = 0
STANDARD_ERRORS = 2.5  # by which a loss must exceed chance: two equal models differ so in 1 test of 160
MATERIAL_LOSS = 0.05  # of the score. A smaller loss, however sure, is a fair price for fresh data
FEWEST_USERS = 30  # with something to find, for the test of new data to say anything
MOST_USERS = 3000  # asked in a test, which then can tell a loss of about a twentieth
MATERIAL_CHANGE = 0.05  # of the pairs. Less new data does not move a score by a material loss
TESTED_SHARE = 10  # one in so many of the users whom a search could ask is kept from it, to test its choice
FEWEST_TESTED = 200  # with fewer, the search needs every user, and the test could show only a gross loss


class Comparison(NamedTuple):
    """The nDCG@10 of an old and a new model, for each of the same held-out users."""

    old: Array
    new: Array

    @property
    def new_is_worse(self) -> bool:
        """By more than chance."""
        return wins(self.old, self.new, STANDARD_ERRORS)

    @property
    def new_is_clearly_worse(self) -> bool:
        """By more than chance, and by enough to matter."""
        return self.new_is_worse and bool(self.new.mean() < (1 - MATERIAL_LOSS) * self.old.mean())

    def __str__(self) -> str:
        return f"nDCG@10 {self.new.mean():.4f} against {self.old.mean():.4f}, over {len(self.new):,} users"


def harm_of_new_data(earlier: Recommender, data: Dataset) -> Comparison | None:
    """Test whether an earlier fit's settings do clearly worse on newer data than on their own.

    Returns:
        The comparison that shows it, or None if the new data may be used.
    """
    test = _DataTest.of(earlier.data, data) if _has_changed_much(earlier.data, data) else None
    if test is None:
        return None
    comparison = test.compare(partial(_blind_refit, earlier))
    if not comparison.new_is_clearly_worse:
        return None
    # A model that follows trends rightly finds less of the past as they move on, and must not be held
    # back for ever. Only junk also misleads the nearest neighbors, who get nearer as sound data grows.
    witness = test.compare(lambda train: Recommender.fit(train, UserKNN()))
    return comparison if witness.new_is_worse else None


def retune(earlier: Recommender, data: Dataset, auto: Auto) -> Recommender:
    """Search afresh, but keep the earlier settings if the new ones do clearly worse on users kept from it.

    Where no users can be spared, the search's own comparison with the single models must do.
    """
    learned = data.without_unlisted
    fold = next(validation_folds(learned, holdout_for(learned, auto), TESTED_SHARE * MOST_USERS, SEED), None)
    if fold is None:
        return fit_recommender(data, auto)
    rows = np.sort(np.random.default_rng(SEED).permutation(len(fold.queries))[::TESTED_SHARE])
    validator = Validator(Fold(fold.train, fold.queries.take(rows), fold.targets.take(rows)))
    if _count_scored(validator.fold) < FEWEST_TESTED:
        return fit_recommender(data, auto)
    is_tested = np.isin(data.events.rows, validator.fold.queries.users)
    tuned = fit_recommender(data.select(~is_tested), auto)
    comparison = Comparison(*(validator.ndcg(_blind_refit(one, fold.train)) for one in (earlier, tuned)))
    if comparison.new_is_clearly_worse:
        log.warning("The new settings do worse (%s), so the earlier ones stay.", comparison)
        return refit(earlier, data)
    return refit(tuned, data)


def _has_changed_much(earlier: Dataset, data: Dataset) -> bool:
    """Whether many pairs have come or gone, or have turned from liked to not liked or back."""
    old, new = (replace(one, events=_liked_events(one)) for one in (earlier, data))
    shared = shared_entries(old, new).sum()
    return bool(shared < (1 - MATERIAL_CHANGE) * max(len(old.events.items), len(new.events.items)))


def _liked_events(data: Dataset) -> Events:
    return Events.from_histories(data.histories.keep(data.histories.liked))


class _DataTest(NamedTuple):
    """Old and new training data, both without a fifth of some users' items.

    Only the users and items that the old data had take part. Made-up accounts would otherwise vouch for
    themselves, and a grown catalog would make the new model's task the harder one.

    Attributes:
        fold: The new training data, and what to find.
        old_train: The old training data, in its own numbers.
    """

    fold: Fold
    old_train: Dataset

    @classmethod
    def of(cls, old: Dataset, new: Dataset) -> _DataTest | None:
        """None if the two have too little in common for a test."""
        old = old.without_unlisted
        new = new.without_unlisted
        is_old_user = old.users.find(new.users.text) >= 0
        of_old_users = replace(new, events=new.events.keep(is_old_user[new.events.rows]))
        fold = next(validation_folds(of_old_users, "random", MOST_USERS, SEED), None)
        if fold is None:
            return None
        train = _without(new, is_old_user[new.histories.rows] & ~shared_entries(new, fold.train))
        old_train = _without(old, shared_entries(old, new) & ~shared_entries(old, train))
        targets = fold.targets.keep(_used_in(old_train, new)[fold.targets.items])
        fold = Fold(train, fold.queries, targets)
        return cls(fold, old_train) if _count_scored(fold) >= FEWEST_USERS else None

    def compare(self, fit: Callable[[Dataset], Recommender]) -> Comparison:
        """Fit on each side, and score both on the same histories and the same held-out items."""
        old_train = self.old_train
        new_train = self.fold.train
        validator = Validator(self.fold)
        new = replace(fit(new_train), hidden=~_used_in(old_train, new_train))
        old = replace(fit(old_train), hidden=~_used_in(new_train, old_train))
        old_fold = replace(self.fold, queries=_renumbered(self.fold.queries, new_train, old_train))
        old_lists = Validator(old_fold).lists(old).numbers
        new_numbers = np.append(new_train.items.find(old_train.items.text), -1)  # an empty place stays -1
        return Comparison(validator.ndcg_of(new_numbers[old_lists]), validator.ndcg(new))


def _without(data: Dataset, entries: Mask) -> Dataset:
    """The data less the marked entries of its histories, with its numbers unchanged."""
    return replace(data, events=data.events.keep(~data.events.of_entries(entries)))


def _used_in(other: Dataset, data: Dataset) -> Mask:
    """Mark the items of `data` that somebody has used in `other`."""
    used: Mask = np.append(other.popularity > 0, False)[other.items.find(data.items.text)]
    return used


def _count_scored(fold: Fold) -> int:
    return int((fold.discoveries.lengths > 0).sum())


def _blind_refit(earlier: Recommender, train: Dataset) -> Recommender:
    """A refit for lists alone, which may take over nothing that the earlier fit learned about any item."""
    ranker = replace(earlier.ranker, known=np.zeros_like(earlier.ranker.known))
    return refit_models(replace(earlier, ranker=ranker, predictor=None), train)


def _renumbered(queries: Queries, source: Dataset, target: Dataset) -> Queries:
    """The same queries in another data set's numbers, less the items that it lacks."""
    items = target.items.find(source.items.text)
    rows = queries.events.keep(items[queries.events.items] >= 0).to_rows()
    rows = rows._replace(items=items[rows.items], times=None if target.events.times is None else rows.times)
    excluded = None
    if queries.excluded is not None:
        numbers = items[queries.excluded.columns]
        excluded = Cells(queries.excluded.indptr, numbers).keep(numbers >= 0)
    return Queries(
        Events.from_rows(rows, (len(queries), len(target.items)), target.scale),
        target.users.find(source.users.text.gather(queries.users)),
        queries.time,
        excluded=excluded,
    )
