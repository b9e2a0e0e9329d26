"""Fitting a count-based model by adding up what each group of users contributes."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import vstack

from likemind.cluster.connection import Cluster
from likemind.cluster.partitions import Partitions, aligned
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


def check_countable(model: Model) -> Counting:
    if not isinstance(model, Counting):
        able = ", ".join(sorted(name for name, kind in MODELS.items() if issubclass(kind, Counting)))
        raise InputError(
            f"{model.name} needs all of the data in one process. From partitions, fit one of {able}."
        )
    return model


def fit_partitions(cluster: Cluster, partitions: Partitions, model: Counting) -> Recommender:
    """The result holds no histories: its users stay in the partitions."""
    groups = partitions.groups(cluster)
    items, values = cluster.total(_merge, [cluster.submit(_census, group) for group in groups]).result()
    users = sum(cluster.client.gather([cluster.submit(_users, group) for group in groups]))
    data = _outline(partitions.sample, items, values, users)
    shared, model = cluster.share(data), model.resolve_defaults(data)

    def fit(one: Counting) -> FittedModel:
        parts, spans = [], one.spans(data)
        with progress(f"Fitting {one.name}", len(spans)) as advance:
            for span in spans:
                tally = cluster.total(
                    _add, [cluster.submit(_tally, one, group, shared, span) for group in groups]
                )
                parts.append(cluster.submit(one.finalize, tally, span).result())
                advance(1)
        arrays = (
            parts[0]
            if len(parts) == 1
            else {key: vstack([part[key] for part in parts], "csr") for key in parts[0]}
        )
        return FittedModel.from_arrays(one, arrays, data)

    ranker = fit(model)
    return Recommender(data, model, ranker, ranker if model.predicts else None, fit(Popular()))


def _users(group: Dataset | None) -> int:
    return 0 if group is None else len(group.users)


def _census(group: Dataset | None) -> tuple[pl.DataFrame, ...]:
    """Counts by item and level, and by value. What is liked can be told only from the whole scale."""
    if group is None:
        return ()
    histories = group.histories
    level = histories.values if group.scale.feedback == "ratings" else histories.used * 1.0
    items = pl.DataFrame({"item": group.items.text.gather(histories.items), "level": level})
    values = pl.DataFrame({"value": histories.values})
    return items.group_by("item", "level").len(), values.group_by("value").len()


def _merge(one: tuple[pl.DataFrame, ...], other: tuple[pl.DataFrame, ...]) -> tuple[pl.DataFrame, ...]:
    if not one or not other:
        return one or other
    both = (
        pl.concat([side.cast({"len": pl.Int64}) for side in pair]) for pair in zip(one, other, strict=True)
    )
    return tuple(table.group_by(pl.exclude("len")).sum() for table in both)


def _outline(sample: Dataset, items: pl.DataFrame, values: pl.DataFrame, users: int) -> Dataset:
    """The items and the scale of the whole, with no users."""
    values = values.sort("value")
    scale = Scale.of(sample.scale.feedback, values["value"].to_numpy(), sample.scale.unit)
    liked = values.filter(scale.liked(values["value"].to_numpy()))
    if liked.height:
        middle = liked["len"].cum_sum().search_sorted((int(liked["len"].sum()) - 1) // 2, "right")
        scale = replace(scale, typical=liked["value"][middle])
    levels = items["level"].to_numpy()
    counted = items.select(
        "item", audience=pl.col("len") * scale.used(levels), fans=pl.col("len") * scale.liked(levels)
    )
    counted = counted.group_by("item").sum().sort(-pl.col("audience").cast(pl.Int64), "item")
    none: Any = np.empty(0, np.int32)
    return Dataset(
        Ids(pl.Series(dtype=pl.String), sample.users.integers),
        Ids(counted["item"], sample.items.integers),
        Events.from_rows(Rows(none, none, none), (0, counted.height), scale),
        Catalog.blank(counted.height),
        replace(sample.about, model_labelled=False, users_elsewhere=users),
        counts=counted.select("audience", "fans").to_numpy().T.astype(np.int32),
    )


def _tally(model: Counting, group: Dataset | None, outline: Dataset, span: slice) -> Arrays:
    check_memory(model, outline)
    return {} if group is None else model.accumulate(aligned(group, outline).without_unlisted.events, span)


def _add(one: Arrays, other: Arrays) -> Arrays:
    return {key: one[key] + other[key] for key in one} if one and other else one or other
