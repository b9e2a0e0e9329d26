"""Which models suit a data set, and how much work each may take. Work is estimated, never timed."""

from dataclasses import dataclass, replace

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.entries import DAY
from likemind.data.splits import Holdout, period_length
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
    Transformer,
    Trending,
    UserKNN,
)
from likemind.models.core.memory import available_memory
from likemind.models.core.weighting import Votes
from likemind.progress import log

WELL_COVERED = 0.97  # of all use: ease need not go further down the catalog
BARELY_COVERED = 0.5  # and with less it is not worth fitting
FEWEST_DENSE_ITEMS = 1000  # so many cost next to nothing
LARGE_DATA = 500_000  # pairs
NEURAL_SHARES = 8
MEMBER_HALF_LIFE = 2  # periods, for the members that weigh a history by time


@dataclass(frozen=True)
class Budget:
    """What one level of effort may spend.

    Attributes:
        trials: How many settings of each model to try.
        cost: The estimated cost of one model's trials, and again of one member's fits on all folds.
        folds: The most folds that the blend learns from.
        users: The most users that a fold asks about.
        targets: Liked items held back over all folds, past which more folds add little.
        dense_items: The most items that ease may model.
        factors: The factors of als, or None to search for them.
        neural: Whether the blend may have a transformer.
        steps: The most steps of the blend's training.
        sweeps: The passes of the rating model's sampler.
    """

    trials: int
    cost: float
    folds: int
    users: int
    targets: int
    dense_items: int
    factors: int | None
    neural: bool
    steps: int
    sweeps: int


BUDGETS = {
    "quick": Budget(
        trials=1,
        cost=20,
        folds=1,
        users=5000,
        targets=1,
        dense_items=3000,
        factors=None,
        neural=False,
        steps=600,
        sweeps=40,
    ),
    "normal": Budget(
        trials=10,
        cost=60,
        folds=6,
        users=12_000,
        targets=240_000,
        dense_items=5000,
        factors=128,
        neural=False,
        steps=4000,
        sweeps=90,
    ),
    "thorough": Budget(
        trials=30,
        cost=200,
        folds=12,
        users=30_000,
        targets=800_000,
        dense_items=8000,
        factors=None,
        neural=True,
        steps=15_000,
        sweeps=500,
    ),
}


def estimated_cost(model: Model, data: Dataset, n_queries: int) -> float:
    """Of one fit, and of scoring so many of the data's users."""
    return model.resolve_defaults(data).cost(data, min(n_queries, len(data.histories)))


def is_large(data: Dataset) -> bool:
    """Whether there is enough to learn from for twice the factors and twice the training steps to pay."""
    return len(data.histories.items) >= LARGE_DATA


def candidate_models(data: Dataset, budget: Budget, holdout: Holdout) -> list[Model]:
    """The models to tune. The graph is always among them, as it fits wherever the data does."""
    dense = min(budget.dense_items, max(_items_in_use(data), FEWEST_DENSE_ITEMS), len(data.items))
    is_covered = data.popularity[:dense].sum() >= BARELY_COVERED * data.popularity.sum()
    models: list[Model] = [EASE(items=dense, compact=True)] if is_covered else []
    if budget.factors is None:
        models.append(ALS())
    else:
        models.append(ALS(factors=budget.factors * (2 if is_large(data) else 1)))
    models.append(UserKNN())
    models.append(Content(borrowing=0))  # the other members know the behavior that it would borrow
    if holdout != "random":
        models.append(Sequence())
    if holdout == "latest-period":
        models.append(Trending())
    return _reading_interest([Graph(), *affordable(models, data, budget)], data)


def _items_in_use(data: Dataset) -> int:
    """How many of the most used items have nearly all of the use."""
    return int(np.searchsorted(np.cumsum(data.popularity), WELL_COVERED * data.popularity.sum())) + 1


def extra_members(
    tuned: list[Model], data: Dataset, budget: Budget, holdout: Holdout, *, tried_ease: bool
) -> list[Model]:
    """Other readings of the data, which are weaker alone but tell the blend something new."""
    if budget.trials == 1:
        return []
    models: list[Model] = []
    if _items_in_use(data) > budget.dense_items:
        # The closest matches tell most in a long tail, which is beyond ease.
        models += _reading_interest([ItemKNN(k=10, popularity_penalty=0.5)], data)
    for model in tuned:
        # Weeks ahead, the exact order of a history matters little.
        if holdout != "latest-period" or model.name != Sequence.name:
            models += model.variants(data)
    if not tried_ease:
        # The catalog is too flat for one dense inverse, so other models must share its work.
        models += [Spectral(), EASE(items=budget.dense_items, compact=True)]
        models += [Graph(k=200, sharpness=2.5), Graph(sharpness=0.4)]
    if holdout == "latest-period":
        half_life = MEMBER_HALF_LIFE * period_length(data.events) / DAY
        models += [
            model.with_params(half_life=half_life)
            for model in tuned
            if model.name in (EASE.name, UserKNN.name)
        ]
    if data.scale.feedback == "ratings":
        models.append(BayesMF(factors=12, sweeps=30, draws=1))
    return affordable(models, data, budget)


def _reading_interest(models: list[Model], data: Dataset) -> list[Model]:
    """A blend learns for itself what users go on to dislike, so its members learn what they take up."""
    if data.scale.feedback != "ratings":
        return models
    return [
        type(model)(**model.model_dump(exclude_unset=True), learn_low_ratings=True)
        if isinstance(model, Votes)
        else model
        for model in models
    ]


def neural_members(data: Dataset, budget: Budget, holdout: Holdout) -> list[Model]:
    """The transformer, where the effort allows it and there is an order to learn. Or else a notice."""
    if not budget.neural or holdout == "random" or data.events.times is None:
        return []
    # It is trained once, and not for each trial and fold, so it may cost what several models do.
    models = affordable([Transformer()], data, replace(budget, cost=NEURAL_SHARES * budget.cost))
    if not models:
        cause = Transformer().missing_requirement(data) or "too much time or memory for this data"
        log.info("auto leaves out the transformer, which needs %s.", cause)
    return models


def rating_models(data: Dataset, budget: Budget) -> list[Model]:
    """The baseline, and the best predictor of ratings or amounts that the budget allows."""
    if data.scale.feedback == "events":
        return []
    full = BayesMF(sweeps=budget.sweeps)
    if data.scale.feedback == "amounts":
        full = BayesMF(sweeps=budget.sweeps // 3, factors=8, draws=2)
    small = BayesMF(sweeps=20, factors=8, draws=2, hints=16)
    return [Popular(), *affordable([full, small], data, budget)[:1]]


def affordable(models: list[Model], data: Dataset, budget: Budget) -> list[Model]:
    """Those that the data suits, and that fit in the budget and in half of the free memory."""
    free = available_memory()
    return [
        model
        for model in models
        if not model.missing_requirement(data)
        and estimated_cost(model, data, budget.users) <= budget.cost
        and model.resolve_defaults(data).memory(data) < free / 2
    ]
