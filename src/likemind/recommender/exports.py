"""What a model has learned, as tables under the caller's ids: factors, and weights between items."""

from typing import NamedTuple, cast

import numpy as np
import polars as pl
from scipy.sparse import coo_array, issparse

from likemind.data.entries import Mask
from likemind.data.queries import Queries
from likemind.errors import InputError
from likemind.kernels.arrays import Array
from likemind.kernels.pool import parallel_map, row_blocks
from likemind.models.core import scores
from likemind.models.core.weighting import ItemWeights, weight_rows
from likemind.models.fitted import FittedModel
from likemind.recommender.lists.trending import nobody
from likemind.recommender.queries import UserQueries
from likemind.recommender.single_models import single_models
lazy from likemind.recommender.recommender import Recommender

BLOCK_ITEMS = 1000  # rows of a dense matrix that are ranked at a time


class Factors(NamedTuple):
    """A user's score for an item is the dot product of their vectors.

    Attributes:
        users: The columns `user` and `vector`.
        items: The columns `item` and `vector`. `items["vector"].to_numpy()` is the matrix.
    """

    users: pl.DataFrame
    items: pl.DataFrame


def factors_of(recommender: Recommender, asked: UserQueries) -> Factors:
    """The result of `Recommender.factors`."""
    stranger = nobody(recommender.data).queries
    models = single_models(recommender.ranker)
    fitted = next((one for one in models if isinstance(_scores(one, stranger), scores.Factors)), None)
    if fitted is None:
        raise InputError(
            f"{recommender.model.name} has no factors. For those of als, call using('als').factors()."
        )

    def factor_block(start: int, stop: int) -> scores.Factors:
        return cast(scores.Factors, _scores(fitted, asked.queries.slice(start, stop)))

    blocks = parallel_map(factor_block, row_blocks(asked.queries.events.indptr), "Factoring")
    users = np.concatenate([block.users for block in blocks])
    known = np.flatnonzero(fitted.known)
    return Factors(
        pl.DataFrame([asked.users.as_given.alias("user"), pl.Series("vector", users)]),
        pl.DataFrame(
            [
                recommender.data.items.as_given[known].alias("item"),
                pl.Series("vector", blocks[0].items[known]),
            ]
        ),
    )


def _scores(fitted: FittedModel, queries: Queries) -> scores.Scores:
    return fitted.model.score(fitted.arrays, fitted.readable(queries))


def weight_table(recommender: Recommender, n: int | None) -> pl.DataFrame:
    """The table of `Recommender.item_weights`."""
    fitted = next(
        (one for one in single_models(recommender.ranker) if isinstance(one.model, ItemWeights)), None
    )
    if fitted is None:
        raise InputError(
            f"{recommender.model.name} has no weights between items. "
            "For those of ease, call using('ease').item_weights()."
        )
    ids = recommender.data.items.as_given
    pieces = []
    for start in range(0, fitted.arrays["weights"].shape[0], BLOCK_ITEMS):
        block = weight_rows(fitted.arrays, slice(start, start + BLOCK_ITEMS))
        links = coo_array(block if issparse(block) or n is None else block * _largest(block, n))
        pieces.append(pl.DataFrame({"item": links.row + start, "other": links.col, "weight": links.data}))
    table = pl.concat(pieces).filter(pl.col("weight") != 0)
    table = table.sort("item", "weight", "other", descending=[False, True, False])
    if n is not None:
        table = table.filter(pl.int_range(pl.len()).over("item") < n)
    return table.with_columns(item=ids[table["item"]], other=ids[table["other"]])


def _largest(rows: Array, n: int) -> Mask:
    """Mark each row's n largest entries other than 0, and any that tie with them."""
    ranked = np.where(rows == 0, -np.inf, rows)
    last = max(rows.shape[1] - n, 0)
    largest: Mask = ranked >= np.partition(ranked, last, axis=1)[:, last, None]
    return largest
