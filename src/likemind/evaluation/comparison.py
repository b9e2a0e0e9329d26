"""Comparing models on the same held-out data, with intervals and paired tests over users."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, combinations, product
from typing import Any

import polars as pl
from scipy.special import stdtr, stdtrit

from likemind.data.dataset import Dataset
from likemind.errors import InputError
from likemind.evaluation.trial import Trial
from likemind.executor import Executor
from likemind.kernels.arrays import Array
from likemind.models import Model
from likemind.progress import log
from likemind.recommender import Filters, Recommender

LEVEL = 0.05
MEANS = ("precision", "recall", "map", "mrr", "hit_rate", "novelty", "diversity", "genre_gap", "fallback")
SLICES = {
    "short histories": pl.col("ndcg").filter(pl.col("length") <= pl.col("length").median()),
    "long histories": pl.col("ndcg").filter(pl.col("length") > pl.col("length").median()),
    "narrow taste": pl.col("ndcg").filter(pl.col("width") <= pl.col("width").median()),
    "wide taste": pl.col("ndcg").filter(pl.col("width") > pl.col("width").median()),
    "head items": pl.col("head"),
    "tail items": pl.col("tail"),
}
Fit = Callable[[Dataset, Model], Recommender]


@dataclass(frozen=True)
class Comparison:
    """`users` has a row for each model and test user, and `runs` one for each model."""

    name: str
    protocol: str
    n: int
    census: dict[str, int]
    users: pl.DataFrame
    runs: pl.DataFrame

    @cached_property
    def _by_model(self) -> dict[str, pl.DataFrame]:
        return {model: self.users.filter(model=model).sort("user") for model in self.runs["model"]}

    @cached_property
    def table(self) -> pl.DataFrame:
        """One row a model. `beats` names the models whose nDCG is lower by a paired test."""
        rows = []
        for model, coverage, seconds in self.runs.iter_rows():
            users = self._by_model[model]
            row: dict[str, Any] = {"model": model, **_interval("ndcg", users["ndcg"])}
            row |= {name: users[name].mean() for name in MEANS if name in users}
            row |= {"coverage": coverage, **_errors(users), "fit_seconds": seconds}
            supported = self.differences.filter("supported", better=model, measure="ndcg")
            rows.append(row | {"beats": "; ".join(supported["worse"])})
        return pl.DataFrame(rows)

    @cached_property
    def slices(self) -> pl.DataFrame:
        """nDCG among halves of the users and of the items, and the genre gap among those of the users."""
        rows = []
        for name, values in SLICES.items():
            for model, users in self._by_model.items():
                users = users.drop_nulls("ndcg")
                ndcg = users.select(values).to_series().drop_nulls()
                row = {"slice": name, "model": model, "users": len(ndcg), **_interval("ndcg", ndcg)}
                if "genre_gap" in users:
                    gaps = users.with_columns(ndcg="genre_gap", head=None, tail=None).select(values)
                    row["genre_gap"] = gaps.to_series().mean()
                rows += [row] if len(ndcg) else []
        return pl.DataFrame(rows)

    @cached_property
    def differences(self) -> pl.DataFrame:
        """Paired t-tests over users of nDCG and of squared error, Holm-corrected within each measure."""
        rows = []
        for measure, sign in (("ndcg", 1), ("squared", -1)):
            tests = []
            for (one, first), (other, second) in combinations(self._by_model.items(), 2):
                if measure in first and len(
                    gaps := sign * (first[measure] - second[measure]).drop_nulls().to_numpy()
                ):
                    better, worse = (one, other) if gaps.mean() >= 0 else (other, one)
                    tests.append((_p_value(gaps), better, worse))
            adjusted = 0.0
            for place, (p, better, worse) in enumerate(sorted(tests)):
                adjusted = min(1.0, max(adjusted, p * (len(tests) - place)))
                rows.append(("rmse" if sign < 0 else measure, better, worse, adjusted, adjusted < LEVEL))
        schema = {"measure": str, "better": str, "worse": str, "p": float, "supported": bool}
        return pl.DataFrame(rows, schema, orient="row")


def run_trials(
    trials: Sequence[Trial],
    models: Sequence[Model],
    fit: Fit,
    protocol: str,
    n: int,
    variety: float,
    executor: Executor,
) -> Comparison:
    """Fit and measure every model in every round. With `variety`, each is measured with and without it."""
    census = Counter[str]()
    for trial in trials:
        census.update(trial.census)
    if not trials or not all(one.census["users measured"] and one.census["training pairs"] for one in trials):
        raise InputError(
            f"Holding out {protocol} leaves nothing to learn from or nothing to find. "
            "Try another --split, or --count-all where ratings are low."
        )
    wishes = [Filters.of({"variety": amount}) for amount in dict.fromkeys((0.0, variety))]
    results = executor(partial(_run, fit, n, wishes), trials, product(range(len(trials)), models))
    users, runs = zip(*chain.from_iterable(results), strict=True)
    # A user who is in several folds is still one observation.
    sums = pl.selectors.by_name("rated", "squared", "absolute", require_all=False)
    merged = (
        pl.concat(users, how="diagonal")
        .group_by("model", "user")
        .agg(pl.when(sums.count() > 0).then(sums.sum()), (pl.selectors.numeric() - sums).mean())
    )
    means = pl.DataFrame(runs).group_by("model", maintain_order=True).mean()
    return Comparison(trials[0].train.about.name, protocol, n, dict(census), merged, means)


def _run(
    fit: Fit, n: int, wishes: list[Filters], trials: Sequence[Trial], job: tuple[int, Model]
) -> list[tuple[pl.DataFrame, dict[str, Any]]]:
    trial, model = trials[job[0]], job[1]
    log.info("Measuring %s", model)
    start = time.perf_counter()
    recommender = fit(trial.train, model)
    seconds, results = time.perf_counter() - start, []
    for wish in wishes:
        label = f"{model} + variety {wish.variety:g}" if wish.variety else str(model)
        measures, coverage = trial.measure(recommender, n, wish)
        run = {"model": label, "coverage": coverage, "fit_seconds": seconds}
        results.append((measures.with_columns(model=pl.lit(label)), run))
    return results


def _margin(values: Array) -> float:
    """Half the width of the 95% interval of a mean."""
    count = len(values)
    return float(stdtrit(count - 1, 1 - LEVEL / 2) * values.std(ddof=1) / count**0.5) if count > 1 else 1.0


def _interval(name: str, column: pl.Series) -> dict[str, float]:
    values = column.drop_nulls().to_numpy()
    mean, margin = (float(values.mean()), _margin(values)) if len(values) else (0.0, 1.0)
    return {name: mean, f"{name}_low": max(0.0, mean - margin), f"{name}_high": min(1.0, mean + margin)}


def _errors(users: pl.DataFrame) -> dict[str, float | None]:
    """Errors are pooled over ratings, and their interval treats each user's ratings as one cluster."""
    if "rated" not in users:
        return {}
    rated, squared, absolute = users.select("rated", "squared", "absolute").drop_nulls().to_numpy().T
    if not rated.sum():
        return dict.fromkeys(("rmse", "rmse_low", "rmse_high", "mae"))
    mean = squared.sum() / rated.sum()
    margin = _margin((squared - mean * rated) / rated.mean())
    return {
        "rmse": mean**0.5,
        "rmse_low": max(0.0, mean - margin) ** 0.5,
        "rmse_high": (mean + margin) ** 0.5,
        "mae": absolute.sum() / rated.sum(),
    }


def _p_value(gaps: Array) -> float:
    if len(gaps) < 2 or not gaps.any():
        return 1.0
    error = max(gaps.std(ddof=1) / len(gaps) ** 0.5, 1e-300)
    return float(2 * stdtr(len(gaps) - 1, -abs(gaps.mean()) / error))
