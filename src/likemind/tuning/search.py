"""Tuning one model on held-out data, one setting at a time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from likemind.evaluation.statistics import wins
from likemind.evaluation.validator import Validator
from likemind.kernels.arrays import Array
from likemind.models import Model
from likemind.models.fitted import FittedModel
from likemind.recommender import Recommender
from likemind.tuning.budget import Budget, estimated_cost

CAUTION = 0.5  # standard errors by which a change must win, so that noise does not steer


class Tuned(NamedTuple):
    """A model with its settings chosen.

    Attributes:
        fitted: The model, fitted on the validator's training data.
        scores: One for each held-out user or rating. Higher is better.
    """

    fitted: FittedModel
    scores: Array

    @property
    def model(self) -> Model:
        return self.fitted.model


class Search(NamedTuple):
    """A coordinate search within a budget."""

    validator: Validator
    budget: Budget

    def for_lists(self, model: Model) -> Tuned:
        """The settings with the best nDCG."""
        return self._climb(model, self.validator.ndcg)

    def for_predictions(self, model: Model) -> Tuned:
        """The settings with the least squared error."""
        return self._climb(model, lambda recommender: -np.square(self.validator.errors(recommender)))

    def _climb(self, model: Model, measure: Callable[[Recommender], Array]) -> Tuned:
        """Step along each setting's values for as long as that helps, and go round until nothing does."""
        train = self.validator.fold.train
        fixed = model.model_fields_set | model.idle_settings(train)
        start = model.resolve_defaults(train)
        grids = {name: grid for name, grid in start.search_space().items() if name not in fixed}
        tried = {start}
        spent = 0.0

        def trial(candidate: Model) -> Tuned:
            recommender = self.validator.fit(candidate)
            return Tuned(recommender.ranker, measure(recommender))

        def walk(best: Tuned, name: str, values: list[object]) -> Tuned:
            """Take the values in turn, up to the first that does not win or that the budget cannot buy."""
            nonlocal spent
            for value in values:
                candidate = best.model.with_params(**{name: value})
                cost = estimated_cost(candidate, train, self.budget.users)
                if candidate in tried or len(tried) >= self.budget.trials or spent + cost > self.budget.cost:
                    break
                tried.add(candidate)
                spent += cost
                result = trial(candidate)
                if not wins(result.scores, best.scores, CAUTION):
                    break
                best = result
            return best

        best = trial(start)
        settled = None
        while best.model != settled:
            settled = best.model
            for name, grid in grids.items():
                current = getattr(best.model, name)
                best = walk(best, name, [value for value in grid if value > current])
                if getattr(best.model, name) == current:
                    best = walk(best, name, [value for value in reversed(grid) if value < current])
        return best
