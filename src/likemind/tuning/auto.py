"""Choosing what to fit: tune the contenders, try their blend, keep what does best on held-out data."""

from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.splits import rounds
from likemind.evaluation.metrics import ndcg
from likemind.executor import Executor, run_locally
from likemind.kernels.arrays import Array
from likemind.models import Auto, Blend, Graph, Model, Popular
from likemind.models.blend import mlp
from likemind.models.blend.model import Examples
from likemind.models.fitted import FittedModel
from likemind.progress import log, progress
from likemind.recommender import Recommender
from likemind.tuning.budget import BUDGETS, Budget, contenders, estimated_cost, raters, supporters
from likemind.tuning.search import N, Tuned, Validator, wins

FEWEST_USERS = 10  # held out, for any choice to rest on
FEWEST_TO_BLEND = 100


def fit_auto(data: Dataset, auto: Auto, executor: Executor = run_locally) -> Recommender:
    budget, by_time = BUDGETS[auto.effort], auto.next_item and data.histories.times is not None
    learned = data.without_unlisted
    held = rounds(learned, budget.rounds, budget.users, auto.seed, by_time=by_time)
    first = next(held, None)
    if first is None or len(first.queries) < FEWEST_USERS:
        log.info("auto chose graph at its defaults: there is too little data to hold any out.")
        plain = Recommender.fit(data, Graph())
        return replace(plain, model=auto, rater=plain.baseline)
    judge, models = Validator(first, budget), contenders(learned, budget, by_time)
    with progress("Choosing a model", 2 * len(models)) as advance:
        tuned = [Tuned(Popular(), judge.ndcg(Popular()))]
        for one in executor(Validator.tune_lists, judge, models):
            tuned.append(one)
            advance(1)
        tuned.sort(key=lambda one: -one.merits.mean())
        best, examples = tuned[0], []
        if len(first.queries) >= FEWEST_TO_BLEND:
            blend = _blend_of([one.model for one in tuned], learned, budget, auto.seed)
            heaviest = max(estimated_cost(member, learned, budget.users) for member in blend.members)
            wanted = -(-budget.finds // int(first.targets.liked.sum()))
            count = min(wanted, max(1, int(budget.work / heaviest)))
            examples = list(executor(Blend.examples, blend, chain([first], islice(held, count - 1))))
            merits, gain = _cross_validated(blend, examples)
            if gain > 0 and (best.model.personal or wins(merits, best.merits)):
                best = Tuned(blend, merits)
        advance(len(models) / 2)
        errors = {model: judge.closeness(model) for model in raters(learned, budget)}
        rater = max(errors, key=lambda model: errors[model].mean(), default=Popular())
        advance(len(models) / 4)
        if isinstance(best.model, Blend):
            ranker = FittedModel.from_arrays(best.model, best.model.finish(learned, examples), data)
        else:
            ranker = FittedModel.of(best.model, data)
        predictor = FittedModel.of(rater, data)
    quality = _quality("auto", best, tuned, by_time)
    if errors:
        quality["rmse"] = {"auto": _rmse(errors[rater]), "popular": _rmse(errors[Popular()])}
        quality["chosen"] += f" Predictions come from {rater.name}."
    _report(quality, "auto")
    return Recommender(data, auto, ranker, predictor, FittedModel.of(Popular(), data), quality)


def fit_tuned(data: Dataset, model: Model, search: Auto, executor: Executor = run_locally) -> Recommender:
    """A model that predicts ratings is tuned for its errors, and any other for its lists."""
    budget, by_time = BUDGETS[search.effort], search.next_item and data.histories.times is not None
    held = next(rounds(data.without_unlisted, 1, budget.users, search.seed, by_time=by_time), None)
    if held is None or len(held.queries) < FEWEST_USERS:
        log.info("%s keeps its defaults: there is too little data to hold any out.", model.name)
        return Recommender.fit(data, model)
    judge = Validator(held, replace(budget, trials=2 * budget.trials + 4))
    (best,) = executor(Validator.tune_ratings if model.predicts else Validator.tune_lists, judge, [model])
    listing = Tuned(best.model, judge.ndcg(best.model)) if model.predicts else best
    quality = _quality(model.name, listing, [Tuned(Popular(), judge.ndcg(Popular()))], by_time)
    if model.predicts:
        quality["rmse"] = {"popular": _rmse(judge.closeness(Popular())), model.name: _rmse(best.merits)}
    _report(quality, model.name)
    return replace(Recommender.fit(data, best.model), quality=quality)


def _blend_of(ranked: list[Model], data: Dataset, budget: Budget, seed: int) -> Blend:
    """The best model draws candidates, and so does the graph, which reaches the whole catalog."""
    best, *rest = (model for model in ranked if model.personal)
    rest.sort(key=lambda model: not isinstance(model, Graph))
    return Blend(members=[best, *rest, *supporters(ranked, data, budget)], steps=budget.steps, seed=seed)


def _cross_validated(blend: Blend, examples: list[Examples]) -> tuple[Array, float]:
    """The first round's nDCG, and the gain over the first member in all rounds.

    Each user is ranked by a network that learned from the other half of the users.
    """
    merits, gain = np.zeros(len(examples[0].users)), 0.0
    for half in (0, 1):
        learned = blend.learn(one.of_users(one.users % 2 != half) for one in examples)
        if not learned:
            return merits, 0.0
        for one in examples:
            asked = one.of_users(mine := one.users % 2 == half)
            order = np.argsort(-mlp.chances(learned, asked.features) * asked.real, kind="stable")[:, :N]
            blended = ndcg(np.take_along_axis(asked.hits, order, 1), asked.counts)
            gain += (blended - ndcg(asked.hits[:, :N], asked.counts)).sum()
            if one is examples[0]:
                merits[mine] = blended
    return merits, gain


def _rmse(closeness: Array) -> float:
    return float(np.sqrt(-closeness.mean()))


def _quality(name: str, best: Tuned, others: list[Tuned], by_time: bool) -> dict[str, Any]:
    return {
        "chosen": f"Lists come from {best.model}.",
        "users": len(best.merits),
        "held_out": "each user's latest item" if by_time else "a random fifth of each user's items",
        "ndcg": {one.model.name: float(one.merits.mean()) for one in others}
        | {name: float(best.merits.mean())},
    }


def _report(quality: dict[str, Any], name: str) -> None:
    scores = [
        f"{label} {quality[measure][name]:.4f} (popular {quality[measure]['popular']:.4f})"
        for measure, label in (("ndcg", f"nDCG@{N}"), ("rmse", "RMSE"))
        if measure in quality
    ]
    log.info(
        "%s On %s, held out from %s users: %s.",
        quality["chosen"],
        quality["held_out"],
        f"{quality['users']:,}",
        ", ".join(scores),
    )
