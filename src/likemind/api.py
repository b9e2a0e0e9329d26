"""The calls that begin from data or a file: fit, load, compare, evaluate, split and recommend_all."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from likemind.cluster.batch import write_lists
from likemind.cluster.connection import connected, executor_for
from likemind.cluster.counting import check_countable, fit_partitions
from likemind.cluster.partitions import Partitions
from likemind.controls import ListControls, as_list, checked, list_length
from likemind.data.dataset import Dataset
from likemind.data.splits import Holdout
from likemind.errors import InputError
from likemind.evaluation.comparison import Comparison
from likemind.evaluation.event_table import event_table
from likemind.evaluation.experiment import Experiment
from likemind.evaluation.given_test import holdout_like, training_part
from likemind.evaluation.outside_lists import OutsideLists, check_outside_lists
from likemind.evaluation.splits import Split, SplitKind, TrainTest
from likemind.evaluation.trial import Trial
from likemind.files import replacing
from likemind.forking import require_polars
from likemind.io.reading import read, read_test
from likemind.models import Auto, Model, Popular, get_model
from likemind.models.auto import Effort
from likemind.progress import log
from likemind.recommender import Recommender
from likemind.tuning import fit_recommender
from likemind.tuning.quality import announce_repeats
lazy from likemind.evaluation.report import render


def fit(
    data: Any,
    model: Model | str = "auto",
    *,
    tune: Effort | bool = False,
    cluster: Any = None,
    **reading: Any,
) -> Recommender:
    """Fit a recommender.

    Args:
        data: A Dataset, or anything that `read` takes.
        model: A name, such as "ease", or a model with its settings. The default tunes and combines several.
        tune: Search, on held-out data, for the settings that were not given. True, or an effort.
        cluster: A Dask scheduler's address or client. It runs a search's trials, or else sums a count-based
            model over a folder of Parquet files.
        **reading: `items` and the other options of `read`.

    Returns:
        The recommender. After a search, its `quality` holds what was measured.
    """
    require_polars()
    model = get_model(model)
    _refuse_settings(model, reading)
    if cluster is not None and not tune and not isinstance(model, Auto):
        countable = check_countable(model)
        with connected(cluster) as workers:
            return fit_partitions(workers, Partitions.of(data, reading), countable)
    with executor_for(cluster) as executor:
        data = read(data, **reading)
        recommender = fit_recommender(data, model, _search(tune) if tune else None, executor)
    announce_repeats(data)
    return recommender


def _refuse_settings(model: Model, reading: dict[str, Any]) -> None:
    """Other libraries take a model's settings in the call, where the reader would find them unknown."""
    for name, value in reading.items():
        if name in type(model).model_fields and name != "items":
            example = f"{type(model).__name__}({name}={value!r})"
            raise InputError(f"{name} is a setting of {model.name}. Give the model as {example}.")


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

    Args:
        recommender: The fitted model. It reaches each worker once.
        folder: Where the parts go. It must be at the same path here and on the workers.
        cluster: A Dask scheduler's address or client.
        data: A folder of Parquet files with the users' histories. By default, the model's own users.
        reading: The options of `read`, for that folder.
        **options: `n`, `explain` and the controls, as for `Recommender.recommend`.

    Returns:
        The paths of the parts.
    """
    with connected(cluster) as workers:
        partitions = None if data is None else Partitions.of(data, reading or {})
        return write_lists(workers, recommender, folder, partitions, options)


def load(path: str | os.PathLike[str]) -> Recommender:
    """Open a model file that `Recommender.save` or `likemind fit` wrote.

    Args:
        path: The file. A damaged one, or one from a newer release, is refused.

    Returns:
        The recommender, which gives the lists that it gave before it was saved.
    """
    return Recommender.load(path)


def compare(
    data: Any,
    models: Iterable[Model | str] | Model | str = ("auto",),
    *,
    test: Any = None,
    split: SplitKind | None = None,
    lists: Mapping[str, OutsideLists] | None = None,
    n: int | Sequence[int] = 10,
    count_all: bool = False,
    include_seen: bool = False,
    variety: float = 0.0,
    tune: Effort | bool = False,
    cluster: Any = None,
    **sizes: Any,
) -> Comparison:
    """Measure models, and always `popular`, on the same held-out data.

    Args:
        data: A Dataset, or anything that `read` takes.
        models: Names, or models with their settings.
        test: A file or table of held-out rows, in place of a split.
        split: What to hold out. By default that is the latest four weeks where users come back over a shared
            calendar, each user's last basket where there are other times, and otherwise a random fifth.
        lists: Other tools' lists by name. Each is a file or table of user, item and rank or score, or a
            function that makes one from the training table, the test users' ids and the length of a list.
        n: The length of the lists. Of several lengths, the first gets every measure.
        count_all: Count every test rating as a hit, and not only the liked ones.
        include_seen: Measure lists that also have the user's own items, and count repeats as hits.
        variety: From 0 to 1. Each model is then measured with and without it.
        tune: Search for each model's settings on the training part. True, or an effort.
        cluster: A Dask scheduler's address or client, which runs the fits.
        **sizes: The split's `fraction`, `count`, `days` or `folds`, and its `seed`.

    Returns:
        Every user's measures, with tables that sum them up.
    """
    chosen = [get_model(model) for model in ([models] if isinstance(models, Model | str) else models)]
    by_name = {str(model): model for model in [Popular(), *chosen]}
    cut_offs = list(dict.fromkeys(map(list_length, as_list(n, "n") or [n])))
    controls = {"include_seen": include_seen, "variety": variety}
    checked(ListControls, controls)
    whole = read(data)
    if test is None:
        plan = Split.of(split, whole.events, sizes)
        rounds = plan.apply(whole)
        protocol = str(plan)
        holdout = plan.holdout(whole)
    elif split or sizes:
        raise InputError("Give a test file or a split, not both.")
    else:
        test = read_test(test, whole)
        rounds = [TrainTest(training_part(whole, test, include_seen=include_seen), test)]
        protocol = f"the pairs of {test.about.name}"
        holdout = holdout_like(rounds[0].train, test)
    check_outside_lists(lists or {}, by_name, len(rounds))
    trials = [Trial(parts, count_all=count_all, include_seen=include_seen) for parts in rounds]
    fit_like_test = partial(_fit_for_holdout, holdout, _search(tune) if tune else None)
    experiment = Experiment(trials, protocol, fit_like_test, cut_offs, controls)
    with executor_for(cluster) as executor:
        return experiment.run(list(by_name.values()), lists or {}, executor)


def _fit_for_holdout(holdout: Holdout, search: Auto | None, train: Dataset, model: Model) -> Recommender:
    """A search holds data out as the test did, unless the caller said how."""
    if isinstance(model, Auto) and not model.model_fields_set & {"next_item", "holdout"}:
        model = model.with_params(holdout=holdout)
    tuning = search.with_params(holdout=holdout) if search and model.personal else None
    return fit_recommender(train, model, tuning)


def evaluate(
    data: Any,
    models: Iterable[Model | str] | Model | str = ("auto",),
    *,
    report: str | os.PathLike[str] | None = None,
    slices: bool = False,
    **options: Any,
) -> pl.DataFrame:
    """Compare models on held-out data, and give the result as one table.

    Args:
        data: A Dataset, or anything that `read` takes.
        models: Names, or models with their settings. `popular` is always measured too.
        report: An HTML page to write, with charts.
        slices: Give nDCG by kind of user and of item, in place of the measures.
        **options: Those of `compare`, such as `split`, `test`, `lists`, `n` and `include_seen`.

    Returns:
        A row for each model, or for each slice and model.
    """
    comparison = compare(data, models, **options)
    counts = ", ".join(f"{name} {count:,}" for name, count in comparison.census.items())
    log.info("Held out %s; lists of %d. Counts: %s.", comparison.protocol, comparison.n, counts)
    if report:
        with replacing(report) as draft:
            draft.write_text(render(comparison), encoding="utf-8")
    return comparison.slices if slices else comparison.table


def split(data: Any, split: SplitKind | None = None, **sizes: Any) -> list[tuple[pl.DataFrame, pl.DataFrame]]:
    """The split that `compare` makes with the same options, for another tool to learn from.

    Args:
        data: A Dataset, or anything that `read` takes.
        split: What to hold out, as in `compare`.
        **sizes: The split's `fraction`, `count`, `days` or `folds`, and its `seed`.

    Returns:
        For each round, a training table and a test table, with one event a row.
    """
    whole = read(data)
    rounds = Split.of(split, whole.events, sizes).apply(whole)
    return [(event_table(parts.train), event_table(parts.test)) for parts in rounds]
