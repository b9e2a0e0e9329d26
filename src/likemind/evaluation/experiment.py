"""Running a comparison: every model is fitted and measured in every round."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, product
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from likemind.data.dataset import Dataset
from likemind.errors import InputError, option
from likemind.evaluation.comparison import Comparison
from likemind.evaluation.outside_lists import OutsideLists, list_numbers
from likemind.evaluation.trial import Trial
from likemind.executor import Executor
from likemind.kernels.arrays import Array
from likemind.models import Model
from likemind.progress import log
from likemind.recommender import Recommender
from likemind.recommender.lists.sources import Lists

FALLBACKS = ("popular", "trending", "content")  # the sources of rows that the model itself did not rank


class Run(NamedTuple):
    """One model's lists in one round."""

    model: str
    users: pl.DataFrame
    coverage: float
    fit_seconds: float | None


@dataclass(frozen=True)
class Experiment:
    """The rounds of a comparison, and how each model is fitted and asked in them.

    Attributes:
        trials: The rounds.
        protocol: What they hold out, in words.
        fit: Makes a recommender from a round's training data and a model.
        cut_offs: The lengths of list to measure. The first is the main one.
        controls: Those of the lists. With `variety`, each model is measured with and without it.
    """

    trials: Sequence[Trial]
    protocol: str
    fit: Callable[[Dataset, Model], Recommender]
    cut_offs: Sequence[int]
    controls: dict[str, Any] = field(default_factory=dict)

    def run(
        self, models: Sequence[Model], lists: Mapping[str, OutsideLists], executor: Executor
    ) -> Comparison:
        """Measure some models, and other tools' lists beside them."""
        self._check_trials()
        outside = [
            self._run_outside(trial, name, given) for name, given in lists.items() for trial in self.trials
        ]
        jobs = product(range(len(self.trials)), models)
        runs = [*chain.from_iterable(executor(Experiment._run_model, self, jobs)), *outside]
        census = Counter[str]()
        for trial in self.trials:
            census.update(trial.census)
        # A user who is in several folds is still one observation.
        sums = pl.selectors.by_name("rated", "squared", "absolute", require_all=False)
        users = (
            pl.concat([run.users.with_columns(model=pl.lit(run.model)) for run in runs], how="diagonal")
            .group_by("model", "user", maintain_order=True)
            .agg(pl.when(sums.count() > 0).then(sums.sum()), (pl.selectors.numeric() - sums).mean())
        )
        schema = {"model": str, "coverage": float, "fit_seconds": float}
        summary = pl.DataFrame(
            [(run.model, run.coverage, run.fit_seconds) for run in runs], schema, orient="row"
        )
        means = summary.group_by("model", maintain_order=True).mean()
        return Comparison(
            self.trials[0].train.about.name, self.protocol, self.cut_offs[0], dict(census), users, means
        )

    def _check_trials(self) -> None:
        counts = [trial.census for trial in self.trials]
        if counts and all(census["users measured"] and census["training pairs"] for census in counts):
            return
        advice = f"Try another {option('split')}, or {option('count_all', True)} where ratings are low."
        if any("repeats left out" in census for census in counts):
            advice = f"Users only took their own items again, which {option('include_seen', True)} counts."
        raise InputError(
            f"Holding out {self.protocol} leaves nothing to learn from or nothing to find. {advice}"
        )

    def _run_model(self, job: tuple[int, Model]) -> list[Run]:
        round_number, model = job
        trial = self.trials[round_number]
        log.info("Measuring %s", model)
        start = time.perf_counter()
        recommender = self.fit(trial.train, model)
        seconds = time.perf_counter() - start
        errors = trial.measure_predictions(recommender)
        runs = []
        for variety in dict.fromkeys((0.0, self.controls.get("variety", 0.0))):
            controls: dict[str, Any] = self.controls | {"variety": variety}
            plan = recommender.plan(**controls)
            lists = plan.lists(trial.fold.queries, max(self.cut_offs))
            share = _fallback_share(lists, [source.name for source in plan.sources], self.cut_offs[0])
            further = errors | {"fallback": np.where(trial.relevant.lengths > 0, share, np.nan)}
            label = f"{model} + variety {variety:g}" if variety else str(model)
            runs.append(self._measured(trial, label, lists.numbers, further, seconds))
        return runs

    def _run_outside(self, trial: Trial, name: str, given: OutsideLists) -> Run:
        start = time.perf_counter()
        numbers = list_numbers(name, given, trial, max(self.cut_offs))
        return self._measured(
            trial, name, numbers, {}, time.perf_counter() - start if callable(given) else None
        )

    def _measured(
        self, trial: Trial, name: str, numbers: Array, further: dict[str, Array], seconds: float | None
    ) -> Run:
        measures = trial.measure_lists(numbers, self.cut_offs) | further
        users = pl.DataFrame({"user": trial.test.users.text, **measures}).fill_nan(None)
        return Run(name, users, trial.coverage(numbers[:, : self.cut_offs[0]]), seconds)


def _fallback_share(lists: Lists, sources: Sequence[str], n: int) -> Array:
    """How much of each list's first n places the fall-backs filled. The first source is the model itself."""
    is_fallback = np.array([False, *(name in FALLBACKS for name in sources[1:])])
    listed = lists.numbers[:, :n] >= 0
    fell_back = is_fallback[lists.sources[:, :n]] & listed
    share: Array = fell_back.sum(axis=1) / np.maximum(listed.sum(axis=1), 1)
    return share
