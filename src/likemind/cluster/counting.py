"""Fitting a count-based model by adding up what each group of users contributes."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import vstack

from likemind.cluster.connection import Cluster
from likemind.cluster.partitions import Partitions, renumbered_like
from likemind.data.catalog import Catalog
from likemind.data.dataset import Dataset
from likemind.data.events import Events
from likemind.data.ids import Ids
from likemind.data.scale import Scale
from likemind.data.sorting import Rows
from likemind.errors import InputError
from likemind.models import MODELS, Model, Popular
from likemind.models.base import Arrays, Counting
from likemind.models.fitted import FittedModel, check_memory
from likemind.progress import progress
from likemind.recommender import Recommender


class _Counts(NamedTuple):
    """What some users' histories hold. Which values are likes can be told only from the whole scale.

    Attributes:
        users: How many users there are.
        by_item: The columns `item`, `level` and `count`. A level is a rating, or else 1 for a use.
        by_value: The columns `value` and `count`.
    """

    users: int
    by_item: pl.DataFrame
    by_value: pl.DataFrame


def check_countable(model: Model) -> Counting:
    """Refuse a model that cannot be fitted as a sum over groups of users."""
    if not isinstance(model, Counting):
        able = ", ".join(sorted(name for name, kind in MODELS.items() if issubclass(kind, Counting)))
        raise InputError(
            f"{model.name} needs all of the data in one process. From partitions, fit one of {able}."
        )
    return model


def fit_partitions(cluster: Cluster, partitions: Partitions, model: Counting) -> Recommender:
    """Fit on the workers. The result holds no histories: its users stay in the partitions."""
    groups = partitions.user_groups(cluster)
    counts = cluster.tree_reduce(_add_counts, [cluster.submit(_count, group) for group in groups]).result()
    data = _without_users(partitions.sample, counts)
    shared_data = cluster.broadcast(data)

    def fit(counting: Counting) -> FittedModel:
        spans = counting.spans(data)
        parts = []
        with progress(f"Fitting {counting.name}", len(spans)) as advance:
            for span in spans:
                terms = [cluster.submit(_accumulate, counting, group, shared_data, span) for group in groups]
                sums = cluster.tree_reduce(_add_arrays, terms)
                parts.append(cluster.submit(counting.finalize, sums, span).result())
                advance(1)
        return FittedModel.from_arrays(counting, _stacked(parts), data)

    model = model.resolve_defaults(data)
    ranker = fit(model)
    return Recommender(data, model, ranker, ranker if model.predicts else None, fit(Popular()))


def _stacked(parts: list[Arrays]) -> Arrays:
    """The arrays of consecutive spans of items, as one."""
    if len(parts) == 1:
        return parts[0]
    return {name: vstack([part[name] for part in parts], "csr") for name in parts[0]}


def _count(group: Dataset | None) -> _Counts | None:
    if group is None:
        return None
    histories = group.histories
    levels = histories.values if group.scale.feedback == "ratings" else histories.used.astype(np.float64)
    by_item = pl.DataFrame({"item": group.items.text.gather(histories.items), "level": levels})
    by_value = pl.DataFrame({"value": histories.values})
    count = pl.len().cast(pl.Int64).alias("count")
    return _Counts(
        len(group.users), by_item.group_by("item", "level").agg(count), by_value.group_by("value").agg(count)
    )


def _add_counts(one: _Counts | None, other: _Counts | None) -> _Counts | None:
    if one is None or other is None:
        return one or other
    return _Counts(
        one.users + other.users,
        pl.concat([one.by_item, other.by_item]).group_by("item", "level").sum(),
        pl.concat([one.by_value, other.by_value]).group_by("value").sum(),
    )


def _without_users(sample: Dataset, counts: _Counts) -> Dataset:
    """A data set with the items, the popularity and the scale of the whole, and no users."""
    scale = _whole_scale(sample.scale, counts.by_value)
    levels = counts.by_item["level"].to_numpy()
    items = (
        counts.by_item.select(
            "item", users=pl.col("count") * scale.used(levels), likes=pl.col("count") * scale.liked(levels)
        )
        .group_by("item")
        .sum()
        .sort("users", "item", descending=[True, False])
    )
    nothing: Any = np.empty(0, np.int32)
    return Dataset(
        Ids(pl.Series(dtype=pl.String), sample.users.integers),
        Ids(items["item"], sample.items.integers),
        Events.from_rows(Rows(nothing, nothing, nothing), (0, items.height), scale),
        Catalog.blank(items.height),
        replace(sample.about, model_labelled=False, users_elsewhere=counts.users),
        counts=items.select("users", "likes").to_numpy().T.astype(np.int32),
    )


def _whole_scale(sampled: Scale, by_value: pl.DataFrame) -> Scale:
    """The scale of all the values. Its typical value is the median of the liked ones."""
    by_value = by_value.sort("value")
    values = by_value["value"].to_numpy()
    scale = Scale.of(sampled.feedback, values, sampled.unit)
    liked = by_value.filter(scale.liked(values))
    if not liked.height:
        return scale
    median_place = (int(liked["count"].sum()) - 1) // 2
    return replace(
        scale, typical=liked["value"][liked["count"].cum_sum().search_sorted(median_place, "right")]
    )


def _accumulate(model: Counting, group: Dataset | None, whole: Dataset, span: slice) -> Arrays:
    check_memory(model, whole)
    if group is None:
        return {}
    return model.accumulate(renumbered_like(group, whole).without_unlisted.events, span)


def _add_arrays(one: Arrays, other: Arrays) -> Arrays:
    if not one or not other:
        return one or other
    return {name: one[name] + other[name] for name in one}
