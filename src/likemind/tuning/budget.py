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
from likemind.models.core.weighting import Votes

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


def work(model: Model, data: Dataset, users: int) -> float:
    """Of one fit, and of scoring so many users."""
    model, histories = model.resolve_defaults(data), data.histories
    entries, items, users = len(histories.items), len(data.items), min(users, len(histories))
    nanoseconds = 30.0 * entries
    if isinstance(model, EASE | Graph | ItemKNN):
        nanoseconds += 0.5 * np.square(histories.lengths, dtype=np.float64).sum() + 5000 * items
    if isinstance(model, EASE):
        nanoseconds += 0.01 * min(model.items or items, items) ** 3
    if isinstance(model, ALS):
        factors = model.factors or 0
        nanoseconds += (
            model.iterations * factors * (0.55 * entries + 0.03 * factors * (len(histories) + items))
        )
        nanoseconds += 0.015 * users * items * factors
    if isinstance(model, BayesMF):
        size = (model.factors or 0) + 8
        nanoseconds += model.sweeps * size**2 * (0.06 * entries + 4 * (len(histories) + items))
    if isinstance(model, Spectral):
        nanoseconds += (model.factors or 0) * (2 * entries + 0.4 * (model.factors or 0) * items)
    if isinstance(model, UserKNN):
        meetings = np.square(data.popularity, dtype=np.float64).sum() / len(histories)
        nanoseconds += 0.4 * users * min(meetings, 1e6)
    if isinstance(model, Sequence):
        nanoseconds += 25 * model.window * entries
    return float(nanoseconds / 1e9)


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
    varied = data.scale.low < data.scale.high
    for model in tuned:
        if isinstance(model, EASE) and varied:
            models += [model.with_params(emphasis=0, dropout=0.25), model.with_params(emphasis=3)][
                : 1 + (data.scale.feedback == "ratings")
            ]
        if isinstance(model, ALS):
            factors = model.factors or 0
            other = 64 if factors > 128 else min(2 * factors + 64, 256)
            models.append(
                model.with_params(factors=other, emphasis=0.5, confidence=2 * (model.confidence or 0))
            )
        if isinstance(model, Sequence):
            models += [
                model.with_params(window=3, recency=3, backward=0),
                model.with_params(window=5, recency=2, backward=1),
                model.with_params(window=40, recency=0.5, backward=1, popularity_penalty=0.4),
            ]
    if not any(isinstance(model, EASE) for model in tuned):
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
        and work(model, data, budget.users) <= budget.work
        and model.resolve_defaults(data).memory(data) < free / 2
    ]


def fixed_settings(data: Dataset, model: Model) -> set[str]:
    """Settings that were given, or that this data makes idle."""
    fixed = set(model.model_fields_set)
    if isinstance(model, Votes):
        fixed |= {"emphasis"} if data.scale.low == data.scale.high else set()
        fixed |= {"owned"} if data.histories.used.all() else set()
    return fixed
