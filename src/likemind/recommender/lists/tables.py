"""Lists as tables, in the caller's ids."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from likemind.controls import list_length
from likemind.data.dataset import Dataset
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array
from likemind.progress import in_steps, log
from likemind.recommender.explain.explanations import reasons_for
from likemind.recommender.explain.words import titles
from likemind.recommender.lists.plan import ListPlan
from likemind.recommender.lists.sources import Lists, Source
from likemind.recommender.predictions import listed_predictions
from likemind.recommender.queries import UserQueries
lazy from likemind.recommender.recommender import Recommender

STREAMED_ROWS = 500_000  # in one piece of a stream
EXPLAINED_USERS = 200  # in one piece: reasons are slow, and the progress bar should move


def list_tables(
    recommender: Recommender, asked: UserQueries, plan: ListPlan, n: int, explain: bool = False
) -> Iterator[pl.DataFrame]:
    """The table of `Recommender.recommend` in pieces, of which there is always one. Notices come at once."""
    n = min(list_length(n), len(recommender.data.items))
    for notice in plan.notices:
        log.warning("%s", notice)
    if n_users := recommender.ranker.only_dislikes(asked.histories).sum():
        who = "The history holds" if len(asked.users) == 1 else f"{n_users:,} of the histories hold"
        log.warning("%s only dislikes: using the fall-back.", who)
    return _pieces(recommender, asked, plan, n, explain)


def _pieces(
    recommender: Recommender, asked: UserQueries, plan: ListPlan, n: int, explain: bool
) -> Iterator[pl.DataFrame]:
    step = EXPLAINED_USERS if explain else max(1, STREAMED_ROWS // max(plan.depth(n), 1))
    for start, stop in in_steps("Recommending", len(asked.users), step):
        block = asked.slice(start, stop)
        yield _list_table(recommender, block, plan.sources, plan.lists(block.queries, n), explain)


def _list_table(
    recommender: Recommender, asked: UserQueries, sources: list[Source], lists: Lists, explain: bool
) -> pl.DataFrame:
    users = asked.users.as_given.alias("user")
    names = pl.Series("source", [source.name for source in sources])
    columns = list_columns(recommender.data, users, lists, names)
    for name, values in optional_columns(recommender, asked.queries, sources, lists, explain).items():
        columns.append(pl.Series(name, values, pl.String if name == "reason" else None))
    return pl.DataFrame(columns)


def list_columns(
    data: Dataset, owners: pl.Series | None, lists: Lists, sources: pl.Series
) -> list[pl.Series]:
    """The columns that every table of lists has.

    Args:
        data: The items and their titles.
        owners: Whom or what each list is for. With None, there is no such column.
        lists: The lists.
        sources: The name of each of their source numbers.
    """
    n_rows, n = lists.numbers.shape
    is_listed = (lists.numbers >= 0).ravel()
    listed = slice(None) if is_listed.all() else is_listed
    items = _as_index(lists.numbers.ravel()[listed])
    columns = [
        pl.Series("rank", np.tile(np.arange(1, n + 1), n_rows)[listed]),
        data.items.as_given[items].alias("item"),
        pl.Series("score", lists.scores.ravel()[listed].astype(np.float64)),
        sources[_as_index(lists.sources.ravel()[listed])],
        *titles(data, items),
    ]
    if owners is None:
        return columns
    return [owners[_as_index(np.arange(n_rows, dtype=np.uint32).repeat(n)[listed])], *columns]


def _as_index(numbers: Array) -> pl.Series:
    """Polars would check and convert any other type, anew for each column."""
    return pl.Series(numbers.astype(np.uint32, copy=False))


def optional_columns(
    recommender: Recommender, queries: Queries, sources: list[Source], lists: Lists, explain: bool
) -> dict[str, Any]:
    """The `prediction` and the `reason` of each listed item, where there are any."""
    columns: dict[str, Any] = {}
    if recommender.predictor and recommender.data.scale.feedback != "events":
        columns["prediction"] = listed_predictions(recommender, queries, sources, lists)
    if explain:
        columns["reason"] = reasons_for(recommender.data, sources, queries, lists)
    return columns
