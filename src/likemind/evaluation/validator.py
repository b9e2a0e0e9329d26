"""Scoring a recommender on held-out events, for tuning and for evaluation alike."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from likemind.data.histories import Histories
from likemind.data.splits import Fold
from likemind.evaluation.metrics import ndcg
from likemind.kernels.arrays import Array
from likemind.models import Model, Popular
from likemind.models.fitted import FittedModel
from likemind.recommender import Recommender
from likemind.recommender.item_indexes import ItemIndexes
from likemind.recommender.lists.sources import Lists

LIST_LENGTH = 10  # of the lists that tuning goes by


@dataclass(frozen=True, eq=False)
class Validator:
    """It scores exactly what would be served: with the default controls, and with the fall-backs."""

    fold: Fold

    def fit(self, model: Model) -> Recommender:
        """A recommender of this model on the fold's training data."""
        fitted = FittedModel.of(model, self.fold.train)
        return Recommender(
            self.fold.train, model, fitted, fitted, self._baseline, shared_indexes=self._indexes
        )

    def lists(self, recommender: Recommender, n: int = LIST_LENGTH, **controls: Any) -> Lists:
        """The lists of the fold's users."""
        return recommender.plan(**controls).lists(self.fold.queries, n)

    def ndcg(self, recommender: Recommender) -> Array:
        """The nDCG of the default list, for each user who has something to find."""
        return self.ndcg_of(self.lists(recommender).numbers)

    def ndcg_of(self, numbers: Array) -> Array:
        """The same for a table of item numbers, with a row for each of the fold's users."""
        relevant = self.fold.discoveries
        scores: Array = ndcg(relevant.hits(numbers), relevant.lengths)[relevant.lengths > 0]
        return scores

    @cached_property
    def rated(self) -> Histories:
        """The targets that have a rating or an amount: all of them, and not only the liked ones."""
        return self.fold.targets.keep(self.fold.targets.used)

    def errors(self, recommender: Recommender) -> Array:
        """The error for each rated target. Amounts count as logarithms, or a few huge ones would decide."""
        scale = self.fold.train.scale
        predicted = recommender.ratings(self.fold.queries, self.rated.cells).values
        clipped = scale.to_rating(scale.from_rating(predicted))
        return clipped - scale.to_rating(self.rated.values)

    @cached_property
    def _indexes(self) -> ItemIndexes:
        return ItemIndexes.of(self.fold.train)

    @cached_property
    def _baseline(self) -> FittedModel:
        return FittedModel.of(Popular(), self.fold.train)
