"""The calls that begin from data or a file: fit, load, compare, evaluate and recommend_all."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from likemind.cluster.batch import write_lists
from likemind.cluster.connection import connected, executor_for
from likemind.cluster.counting import check_countable, fit_partitions
from likemind.cluster.partitions import Partitions
from likemind.controls import list_length
from likemind.data.dataset import Dataset
from likemind.errors import InputError
from likemind.evaluation.comparison import Comparison, run_trials
from likemind.evaluation.splits import Kind, Split
from likemind.evaluation.trial import Trial, comes_later, without_test_pairs
from likemind.files import replacing
from likemind.io.reading import read, read_test
from likemind.models import Auto, Model, Popular, get_model
from likemind.models.auto import Effort
from likemind.progress import log
from likemind.recommender import Recommender
from likemind.tuning import fit_auto, fit_tuned


def fit(
    data: Any,
    model: Model | str = "auto",
    *,
    tune: Effort | bool = False,
    cluster: Any = None,
    **reading: Any,
) -> Recommender:
    """Fit a model on a Dataset, or on anything that `read` takes, with its options.

    With `tune` (True, or an effort), the settings that were not given are searched on held-out data.
    A `cluster` (an address or a Dask client) runs a search's trials, or else sums a count-based model
    over a folder of Parquet files.
    """
    model = get_model(model)
    if cluster is not None and not tune and not isinstance(model, Auto):
        countable = check_countable(model)
        with connected(cluster) as workers:
            return fit_partitions(workers, Partitions.of(data, reading), countable)
    with executor_for(cluster) as executor:
        data = read(data, **reading)
        if isinstance(model, Auto):
            return fit_auto(data, model, executor)
        if tune:
            return fit_tuned(data, model, _search(tune), executor)
    return Recommender.fit(data, model)


def _search(tune: Effort | bool) -> Auto:
    return Auto() if tune is True else Auto(effort=tune)


def recommend_all(
    recommender: Recommender,
    folder: str | os.PathLike[str],
    *,
    cluster: Any,
    data: str | os.PathLike[str] | None = None,
    reading: dict[str, Any] | None = None,
    **options: Any,
) -> list[Path]:
    """Write everyone's lists as partitioned Parquet on a cluster. A rerun resumes.

    The users are the model's own, or those in a folder of Parquet `data`. The options are `recommend`'s.
    """
    with connected(cluster) as workers:
        partitions = None if data is None else Partitions.of(data, reading or {})
        return write_lists(workers, recommender, folder, partitions, options)


def load(path: str | os.PathLike[str]) -> Recommender:
    """Open a model file that `Recommender.save` or `likemind fit` wrote."""
    return Recommender.load(path)


def compare(
    data: Any,
    models: Iterable[Model | str] | Model | str = ("auto",),
    *,
    test: Any = None,
    split: Kind | None = None,
    n: int = 10,
    count_all: bool = False,
    variety: float = 0.0,
    tune: Effort | bool = False,
    cluster: Any = None,
    **holding: Any,
) -> Comparison:
    """Measure models, and always `popular`, on the same held-out data.

    Give a `test` file or table, or a `split` with its `fraction`, `count`, `folds` and `seed`. The default
    holds out each user's last three items where there are times, and otherwise a random fifth.
    Among ratings only liked items are hits, unless `count_all` is set.
    """
    chosen = [get_model(model) for model in ([models] if isinstance(models, Model | str) else models)]
    chosen = list({str(model): model for model in [Popular(), *chosen]}.values())
    n, whole = list_length(n), read(data)
    if test is None:
        plan = Split.of(split, whole.histories.times is not None, holding)
        parts = [
            (whole.select(~held), whole.select(held))
            for held in map(whole.events.of_entries, plan.held_out(whole.histories))
        ]
        protocol, later = str(plan), plan.by_time
    elif split or holding:
        raise InputError("Give a test file or a split, not both.")
    else:
        test = read_test(test, whole)
        parts = [(without_test_pairs(whole, test), test)]
        protocol, later = f"the pairs of {test.about.name}", comes_later(*parts[0])

    def fit_for_protocol(train: Dataset, model: Model) -> Recommender:
        """A search holds data out as the test did: by time, or at random."""
        if isinstance(model, Auto):
            return fit(
                train, model if "next_item" in model.model_fields_set else model.with_params(next_item=later)
            )
        if tune and model.personal:
            return fit_tuned(train, model, _search(tune).with_params(next_item=later))
        return fit(train, model)

    with executor_for(cluster) as executor:
        trials = [Trial(*part, count_all) for part in parts]
        return run_trials(trials, chosen, fit_for_protocol, protocol, n, variety, executor)


def evaluate(
    data: Any,
    models: Iterable[Model | str] | Model | str = ("auto",),
    *,
    report: str | os.PathLike[str] | None = None,
    slices: bool = False,
    **options: Any,
) -> pl.DataFrame:
    """The table of `compare`, or its `slices`. `report` names an HTML page to write."""
    comparison = compare(data, models, **options)
    counts = ", ".join(f"{name} {count:,}" for name, count in comparison.census.items())
    log.info("Held out %s; lists of %d. Counts: %s.", comparison.protocol, comparison.n, counts)
    if report:
        from likemind.evaluation.report import render

        with replacing(report) as draft:
            draft.write_text(render(comparison), encoding="utf-8")
    return comparison.slices if slices else comparison.table
