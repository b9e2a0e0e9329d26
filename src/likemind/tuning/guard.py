"""Keeping a refit from replacing a model with a clearly worse one.

A refit can go wrong in two ways, and each has its own test: the new data may be junk, and new settings
may be a worse choice than the old. In both tests, each side is fitted without the rows that score it.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.events import Events
from likemind.data.overlap import shared_entries
from likemind.data.queries import Queries
from likemind.data.splits import Fold, Holdout, validation_folds
from likemind.evaluation.statistics import wins
from likemind.evaluation.validator import Validator
from likemind.kernels.arrays import Array
from likemind.models import Auto
from likemind.progress import log
from likemind.recommender import Recommender
from likemind.tuning.auto import fit_recommender, holdout_for
from likemind.tuning.refit import refit, refit_models

STANDARD_ERRORS = 2.5  # by which a loss must exceed chance: two equal models differ so in 1 test of 160
MATERIAL_LOSS = 0.05  # of the score. A smaller loss, however sure, is a fair price for fresh data
FEWEST_USERS = 30  # with something to find, for a test to say anything
MOST_USERS = 3000  # asked in a test, which then can tell a loss of about a twentieth
MATERIAL_CHANGE = 0.05  # of the pairs. Less new data does not move a score by a material loss
TESTED_SHARE = 5  # one in so many of the users whom a search could ask is kept from it, to test its choice


class Comparison(NamedTuple):
    """The nDCG@10 of an old and a new model, for each of the same held-out users."""

    old: Array
    new: Array

    @property
    def new_is_clearly_worse(self) -> bool:
        is_material = self.new.mean() < (1 - MATERIAL_LOSS) * self.old.mean()
        return bool(is_material and wins(self.old, self.new, STANDARD_ERRORS))

    @property
    def new_is_clearly_better(self) -> bool:
        return wins(self.new, self.old, STANDARD_ERRORS)

    def __str__(self) -> str:
        return f"nDCG@10 {self.new.mean():.4f} against {self.old.mean():.4f}, over {len(self.new):,} users"


def harm_of_new_data(earlier: Recommender, data: Dataset) -> Comparison | None:
    """Test whether an earlier fit's settings do clearly worse on newer data than on their own.

    Returns:
        The comparison that shows it, or None if the new data may be used.
    """
    if not _has_changed_much(earlier.data, data):
        return None
    at_random = _compare_data(earlier, data, "random")
    if at_random is None or not at_random.new_is_clearly_worse:
        return None
    # As tastes move on, a model that follows them finds less of the past. Junk foretells nothing.
    latest = None if data.events.times is None else _compare_data(earlier, data, "last-basket")
    return None if latest and latest.new_is_clearly_better else at_random


def retune(earlier: Recommender, data: Dataset, auto: Auto) -> Recommender:
    """Search afresh, but keep the earlier settings if the new ones do clearly worse on users kept from it."""
    fold = _fold(data, holdout_for(data, auto), TESTED_SHARE * MOST_USERS)
    if fold is None:
        return fit_recommender(data, auto)
    rows = np.sort(np.random.default_rng(0).permutation(len(fold.queries))[::TESTED_SHARE])
    validator = Validator(Fold(fold.train, fold.queries.take(rows), fold.targets.take(rows)))
    if not _is_enough(validator.fold):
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


def _compare_data(earlier: Recommender, data: Dataset, holdout: Holdout) -> Comparison | None:
    """Fit the same settings on the old data and on the new, both without some pairs of the new."""
    fold = _fold(data, holdout, MOST_USERS)
    if fold is None or not _is_enough(fold):
        return None
    validator = Validator(fold)
    new_scores = validator.ndcg(_blind_refit(earlier, fold.train))

    old = earlier.data.without_unlisted
    held_out = shared_entries(old, data) & ~shared_entries(old, fold.train)
    old = replace(old, events=old.events.keep(~old.events.of_entries(held_out)))
    if not old.popularity.any():
        return None
    old_fold = replace(fold, queries=_renumbered(fold.queries, fold.train, old))
    old_lists = Validator(old_fold).lists(_blind_refit(earlier, old)).numbers
    new_numbers = np.append(data.items.find(old.items.text), -1)  # an empty place stays -1
    return Comparison(validator.ndcg_of(new_numbers[old_lists]), new_scores)


def _fold(data: Dataset, holdout: Holdout, most_users: int) -> Fold | None:
    return next(validation_folds(data.without_unlisted, holdout, most_users, seed=0), None)


def _is_enough(fold: Fold) -> bool:
    return bool((fold.discoveries.lengths > 0).sum() >= FEWEST_USERS)


def _blind_refit(earlier: Recommender, train: Dataset) -> Recommender:
    """A refit for lists alone, which may take over nothing that the earlier fit learned about any item."""
    ranker = replace(earlier.ranker, known=np.zeros_like(earlier.ranker.known))
    return refit_models(replace(earlier, ranker=ranker, rater=None), train)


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
