"""Tuning one model on held-out data, one setting at a time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from likemind.evaluation.statistics import wins
from likemind.evaluation.validator import Validator
from likemind.executor import Executor
from likemind.kernels.arrays import Array
from likemind.models import Model
from likemind.models.fitted import FittedModel
from likemind.recommender import Recommender
from likemind.tuning.budget import Budget, estimated_cost

CAUTION = 0.5  # standard errors by which a change must win, so that noise does not steer
WORTH_TUNING = 0.75  # of the best nDCG at the defaults. Tuning does not bring a weaker model near the lead

Measure = Callable[[Recommender], Array]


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

    def as_it_is(self, model: Model) -> Tuned:
        """A model's nDCG at its defaults."""
        return self._trial(model, self.validator.ndcg)

    def for_lists(self, job: tuple[Model, int]) -> Tuned:
        """The settings with the best nDCG, for a model and its number of trials."""
        return self._tune(*job, self.validator.ndcg)

    def for_predictions(self, job: tuple[Model, int]) -> Tuned:
        """The settings with the least squared error, likewise."""
        return self._tune(*job, lambda recommender: -np.square(self.validator.errors(recommender)))

    def _trial(self, model: Model, measure: Measure) -> Tuned:
        recommender = self.validator.fit(model)
        return Tuned(recommender.ranker, measure(recommender))

    def _tune(self, model: Model, trials: int, measure: Measure) -> Tuned:
        """Search under the model's shortcuts, and then measure the winner without them."""
        train = self.validator.fold.train
        fixed = model.model_fields_set | model.idle_settings(train)
        grids = {name: grid for name, grid in model.search_space().items() if name not in fixed}
        full = model.resolve_defaults(train)
        shortcuts = full.search_shortcuts()
        best = self._climb(full.with_params(**shortcuts), grids, trials, measure)
        winner = best.model.with_params(**{name: getattr(full, name) for name in shortcuts})
        return best if winner == best.model else self._trial(winner, measure)

    def _climb(self, start: Model, grids: dict[str, list[Any]], trials: int, measure: Measure) -> Tuned:
        """Step along each setting's values for as long as that helps, and go round until nothing does."""
        tried = {start}
        spent = 0.0

        def walk(best: Tuned, name: str, values: list[Any]) -> Tuned:
            """Take the values in turn, up to the first that does not win or that the budget cannot buy."""
            nonlocal spent
            for value in values:
                candidate = best.model.with_params(**{name: value})
                cost = estimated_cost(candidate, self.validator.fold.train, self.budget.users)
                if candidate in tried or len(tried) >= trials or spent + cost > self.budget.cost:
                    break
                tried.add(candidate)
                spent += cost
                result = self._trial(candidate, measure)
                if not wins(result.scores, best.scores, CAUTION):
                    break
                best = result
            return best

        best = self._trial(start, measure)
        settled = None
        while best.model != settled:
            settled = best.model
            for name, grid in grids.items():
                current = getattr(best.model, name)
                best = walk(best, name, [value for value in grid if value > current])
                if getattr(best.model, name) == current:
                    best = walk(best, name, [value for value in reversed(grid) if value < current])
        return best


def tune_candidates(search: Search, models: list[Model], executor: Executor) -> list[Tuned]:
    """Each model at its best, and the best first. The trials go to those that do well at their defaults."""
    results = list(executor(Search.as_it_is, search, models))
    lead = max(result.scores.sum() for result in results)
    places = [place for place, result in enumerate(results) if result.scores.sum() >= WORTH_TUNING * lead]
    if search.budget.trials == 1:
        places = []
    jobs = [(models[place], search.budget.trials) for place in places]
    for place, tuned in zip(places, executor(Search.for_lists, search, jobs), strict=True):
        results[place] = max(tuned, results[place], key=lambda result: result.scores.sum())
    return sorted(results, key=lambda result: -result.scores.sum())
