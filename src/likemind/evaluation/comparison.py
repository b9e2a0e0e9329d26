"""Models' measures on the same held-out data, with intervals and paired tests over users."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import polars as pl

from likemind.evaluation.statistics import LEVEL, holm, margin, paired_p_value

MEANS = (
    "precision",
    "recall",
    "map",
    "mrr",
    "hit_rate",
    "dislikes",
    "novelty",
    "diversity",
    "genre_gap",
    "fallback",
)

_LENGTH = pl.col("length")
_WIDTH = pl.col("width")
_IS_NEW = _LENGTH == 0
USER_SLICES = {
    "known users": ~_IS_NEW & _IS_NEW.any(),  # with no new users, this slice would repeat the main table
    "new users": _IS_NEW,
    "short histories": _LENGTH.median() >= _LENGTH,
    "long histories": _LENGTH.median() < _LENGTH,
    "narrow taste": _WIDTH.median() >= _WIDTH,
    "wide taste": _WIDTH.median() < _WIDTH,
}
# The column that holds each user's nDCG for only those items.
ITEM_SLICES = {"head items": "head", "tail items": "tail", "repeats": "repeats", "discoveries": "discoveries"}


@dataclass(frozen=True)
class Comparison:
    """What `likemind.compare` gives. `table`, `slices` and `differences` sum it up.

    Attributes:
        name: The data's name.
        protocol: What was held out, in words.
        n: The length of the lists.
        census: How many pairs, users and items were counted.
        users: Every measure, with a row for each model and test user.
        runs: The coverage and the time of the fit, with a row for each model.
    """

    name: str
    protocol: str
    n: int
    census: dict[str, int]
    users: pl.DataFrame
    runs: pl.DataFrame

    @cached_property
    def table(self) -> pl.DataFrame:
        """One row a model. `beats` names the models whose nDCG is lower by a paired test."""
        means = [name for name in MEANS if name in self.users]
        means += [name for name in self.users.columns if "@" in name]
        rows = []
        for model, coverage, seconds in self.runs.iter_rows():
            users = self._by_model[model]
            row: dict[str, Any] = {"model": model, **_ndcg_interval(users["ndcg"])}
            row |= {name: users[name].mean() for name in means}
            row |= {"coverage": coverage, **_errors(users), "fit_seconds": seconds}
            beaten = self.differences.filter("supported", better=model, measure="ndcg")["worse"]
            rows.append(row | {"beats": "; ".join(other for other in self._by_model if other in beaten)})
        return pl.DataFrame(rows)

    @cached_property
    def slices(self) -> pl.DataFrame:
        """nDCG among kinds of user and of item, and the genre gap among those of user."""
        measured = {model: users.drop_nulls("ndcg") for model, users in self._by_model.items()}
        has_genres = "genre_gap" in self.users
        rows = []
        for name, belongs in USER_SLICES.items():
            for model, users in measured.items():
                some = users.filter(belongs)
                row = _slice_row(name, model, some["ndcg"])
                rows.append(row | {"genre_gap": some["genre_gap"].mean()} if has_genres else row)
        for name, column in ITEM_SLICES.items():
            if column in self.users:
                rows += [_slice_row(name, model, users[column]) for model, users in measured.items()]
        return pl.DataFrame([row for row in rows if row["users"]])

    @cached_property
    def differences(self) -> pl.DataFrame:
        """Paired t-tests over users of nDCG and of squared error, Holm-corrected within each measure."""
        scores = {"ndcg": pl.col("ndcg")}
        if "squared" in self.users:
            scores["rmse"] = -pl.col("squared")
        rows = []
        for measure, score in scores.items():
            tests = sorted(self._paired_tests(score))
            for p, (_, better, worse) in zip(holm([test[0] for test in tests]), tests, strict=True):
                rows.append((measure, better, worse, p, p < LEVEL))
        schema = {"measure": str, "better": str, "worse": str, "p": float, "supported": bool}
        return pl.DataFrame(rows, schema, orient="row")

    def _paired_tests(self, score: pl.Expr) -> list[tuple[float, str, str]]:
        """For each two models that have this score: the p-value, the better model and the worse."""
        scores = {model: users.select(score).to_series() for model, users in self._by_model.items()}
        tests = []
        for one, other in combinations(scores, 2):
            differences = (scores[one] - scores[other]).drop_nulls().to_numpy()
            if len(differences):
                better, worse = (one, other) if differences.mean() >= 0 else (other, one)
                tests.append((paired_p_value(differences), better, worse))
        return tests

    @cached_property
    def _by_model(self) -> dict[str, pl.DataFrame]:
        return {model: self.users.filter(model=model).sort("user") for model in self.runs["model"]}


def _slice_row(name: str, model: str, ndcg: pl.Series) -> dict[str, Any]:
    return {"slice": name, "model": model, "users": ndcg.count(), **_ndcg_interval(ndcg)}


def _ndcg_interval(column: pl.Series) -> dict[str, float]:
    values = column.drop_nulls().to_numpy()
    mean = float(values.mean()) if len(values) else 0.0
    return {
        "ndcg": mean,
        "ndcg_low": max(0.0, mean - margin(values)),
        "ndcg_high": min(1.0, mean + margin(values)),
    }


def _errors(users: pl.DataFrame) -> dict[str, float | None]:
    """Errors are pooled over ratings, and their interval treats each user's ratings as one cluster."""
    if "rated" not in users:
        return {}
    rated, squared, absolute = users.select("rated", "squared", "absolute").drop_nulls().to_numpy().T
    if not rated.sum():
        return dict.fromkeys(("rmse", "rmse_low", "rmse_high", "mae"))
    mean = squared.sum() / rated.sum()
    half_width = margin((squared - mean * rated) / rated.mean())
    return {
        "rmse": mean**0.5,
        "rmse_low": max(0.0, mean - half_width) ** 0.5,
        "rmse_high": (mean + half_width) ** 0.5,
        "mae": absolute.sum() / rated.sum(),
    }
