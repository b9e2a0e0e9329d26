"""Which models suit a data set, and how much work each may take. Work is estimated, never timed."""

from dataclasses import dataclass

import numpy as np
import psutil

from likemind.data.dataset import Dataset
from likemind.models import (
    ALS,
    EASE,
    BayesMF,
    Content,
    Graph,
    ItemKNN,
    Model,
    Popular,
    Sequence,
    Spectral,
    UserKNN,
)

WELL_COVERED = 0.97  # of all use: ease need not go further down the catalog
BARELY_COVERED = 0.5  # and with less it is not worth fitting


@dataclass(frozen=True)
class Budget:
    trials: int  # of each model's settings
    work: float  # for those trials, and again for each member's rounds; a unit is about a second on two cores
    rounds: int
    users: int  # asked in each round
    finds: int  # liked items held back over all rounds, past which more rounds add little
    dense_items: int
    steps: int
    sweeps: int


BUDGETS = {
    "quick": Budget(1, 20, 1, 5000, 1, 3000, 600, 40),
    "normal": Budget(14, 60, 6, 12_000, 240_000, 5000, 10_000, 160),
    "thorough": Budget(40, 400, 12, 30_000, 800_000, 16_000, 25_000, 500),
}


def estimated_cost(model: Model, data: Dataset, n_queries: int) -> float:
    """Of one fit, and of scoring so many of the data's users."""
    return model.resolve_defaults(data).cost(data, min(n_queries, len(data.histories)))


def contenders(data: Dataset, budget: Budget, by_time: bool) -> list[Model]:
    """The models to tune. The graph is always among them, as it fits wherever the data does."""
    share = np.cumsum(data.popularity) / max(data.popularity.sum(), 1)
    dense = min(budget.dense_items, max(int(np.searchsorted(share, WELL_COVERED)) + 1, 1000), len(share))
    models: list[Model] = [EASE(items=dense)] if share[dense - 1] >= BARELY_COVERED else []
    models += [ALS(), UserKNN(), Content(), *([Sequence()] if by_time else [])]
    return [Graph(), *affordable(models, data, budget)]


def supporters(tuned: list[Model], data: Dataset, budget: Budget) -> list[Model]:
    """Other readings of the data, which are weaker alone but tell the blend something new."""
    models: list[Model] = [ItemKNN(k=10, popularity_penalty=0.5)]
    for model in tuned:
        models += model.variants(data)
    if all(model.name != EASE.name for model in tuned):
        # The catalog is too flat for one dense inverse, so other models must share its work.
        models += [Spectral(), EASE(items=budget.dense_items)]
        models += [Graph(k=200, sharpness=2.5), Graph(sharpness=0.4)]
    if data.scale.feedback == "ratings":
        models.append(BayesMF(factors=12, sweeps=30, draws=1))
    return affordable(models, data, budget) if budget.trials > 1 else []


def raters(data: Dataset, budget: Budget) -> list[Model]:
    """The baseline, and the best predictor of ratings or amounts that the budget allows."""
    if data.scale.feedback == "events":
        return []
    model = (
        BayesMF(sweeps=budget.sweeps)
        if data.scale.feedback == "ratings"
        else BayesMF(sweeps=budget.sweeps // 3, factors=8, draws=2)
    )
    return [
        Popular(),
        *affordable([model, model.with_params(sweeps=20, factors=8, draws=2, hints=16)], data, budget)[:1],
    ]


def affordable(models: list[Model], data: Dataset, budget: Budget) -> list[Model]:
    free = psutil.virtual_memory().available
    return [
        model
        for model in models
        if not model.missing_requirement(data)
        and estimated_cost(model, data, budget.users) <= budget.work
        and model.resolve_defaults(data).memory(data) < free / 2
    ]


def fixed_settings(data: Dataset, model: Model) -> set[str]:
    """Settings that were given, or that this data makes idle."""
    return model.model_fields_set | model.idle_settings(data)
