"""Tuning one model on held-out data, one setting at a time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from likemind.data.splits import Round
from likemind.evaluation.metrics import ndcg
from likemind.kernels.arrays import Array
from likemind.models import Model, Popular
from likemind.models.fitted import FittedModel
from likemind.recommender import Filters, Recommender, UserQueries
from likemind.tuning.budget import Budget, estimated_cost, fixed_settings

N = 10
CAUTION = 0.5  # standard errors by which a change must win, so that noise does not steer


class Tuned(NamedTuple):
    model: Model
    merits: Array  # one for each held-out user or rating; higher is better


class Validator:
    """It measures a model on one round, as callers will get it: with its fall-backs."""

    def __init__(self, held: Round, budget: Budget) -> None:
        self.held, self.budget, self.baseline = held, budget, FittedModel.of(Popular(), held.train)

    def tune_lists(self, model: Model) -> Tuned:
        return tune(model, self.held, self.ndcg, self.budget)

    def tune_ratings(self, model: Model) -> Tuned:
        return tune(model, self.held, self.closeness, self.budget)

    def _recommender(self, model: Model) -> Recommender:
        fitted = FittedModel.of(model, self.held.train)
        return Recommender(self.held.train, model, fitted, fitted, self.baseline)

    def ndcg(self, model: Model) -> Array:
        recommender, queries = self._recommender(model), self.held.queries
        audience = UserQueries(self.held.train.users.take(queries.users), queries)
        numbers = recommender.lists(audience, recommender.sources(Filters()), N, Filters()).numbers
        liked = self.held.targets.keep(self.held.targets.liked)
        return ndcg(liked.cells.hits(numbers), liked.lengths)

    def closeness(self, model: Model) -> Array:
        """Squared errors, negated."""
        answers = self.held.targets
        ratings, _ = self._recommender(model).ratings(self.held.queries, answers.cells)
        return -np.square(answers.scale.to_rating(answers.scale.from_rating(ratings)) - answers.ratings)


def wins(challenger: Array, holder: Array) -> bool:
    gains = challenger - holder
    return bool(gains.mean() > CAUTION * gains.std() / len(gains) ** 0.5)


def tune(model: Model, held: Round, measure: Callable[[Model], Array], budget: Budget) -> Tuned:
    """Step along each setting's search values for as long as that helps, and go round until nothing does."""
    fixed, start = fixed_settings(held.train, model), model.resolve_defaults(held.train)
    grids = {name: grid for name, grid in start.search_space().items() if name not in fixed}
    best, tried, spent = Tuned(start, measure(start)), {start}, 0.0
    improved = True
    while improved:
        improved = False
        for name, grid in grids.items():
            for direction in (1, -1):
                before = best.model
                for value in (v for v in grid[::direction] if (v - getattr(before, name)) * direction > 0):
                    other = best.model.with_params(**{name: value})
                    cost = estimated_cost(other, held.train, budget.users)
                    if other in tried or len(tried) >= budget.trials or spent + cost > budget.work:
                        break
                    tried.add(other)
                    spent += cost
                    if not wins(merits := measure(other), best.merits):
                        break
                    best, improved = Tuned(other, merits), True
                if best.model is not before:
                    break
    return best
