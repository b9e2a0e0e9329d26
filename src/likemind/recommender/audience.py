"""The users who are most likely to want an item.

Scores must compare between users here, which lists never need. They do where a score adds up the votes of
a whole history, and so grows with how much the user does. A blend's networks, order-aware models and rating
models rank within one user only, so another model speaks for them.
"""

import numpy as np
import polars as pl

from likemind.data.cells import Cells
from likemind.data.entries import Mask
from likemind.data.queries import Queries
from likemind.models import ALS, EASE, Content, Graph, ItemKNN, Spectral, UserKNN
from likemind.models.fitted import FittedModel
from likemind.recommender.lists.sources import Source
from likemind.recommender.scoring import score_cells
from likemind.recommender.single_models import single_models
lazy from likemind.recommender.recommender import Recommender

COMPARABLE_BETWEEN_USERS = (EASE, ItemKNN, Graph, ALS, Spectral, UserKNN, Content)
BY_ACTIVITY = "activity"  # the source of users whom no model has an opinion of


def audience_table(recommender: Recommender, item: int, n: int, include_seen: bool) -> pl.DataFrame:
    """The table of `Recommender.audience_for`."""
    everyone = recommender.queries_for()
    queries = everyone.queries
    offered = _may_be_offered(queries, item, include_seen)
    rows = np.flatnonzero(offered)
    fitted = _comparable_model(recommender, item)
    source = Source(fitted.model.name, fitted, None)
    scores = score_cells(
        [source], queries, Cells.repeated(np.array([item], np.int32), len(queries)).keep(offered)
    ).scores
    activity = queries.histories.per_row(queries.histories.liked)[rows]
    # A score below 0 speaks against the item, and so comes after 0, where the model has no opinion.
    best = np.lexsort((-activity, -scores))[:n]
    no_opinion = scores[best] == 0
    return pl.DataFrame(
        {
            "rank": np.arange(1, len(best) + 1),
            "user": everyone.users.as_given[rows[best]],
            "score": np.where(no_opinion, activity[best], scores[best]).astype(np.float64),
            "source": pl.Series([source.name, BY_ACTIVITY])[no_opinion.astype(np.int8)],
        }
    )


def _may_be_offered(queries: Queries, item: int, include_seen: bool) -> Mask:
    """Mark the users who are not erased, and who have not got, disliked or rejected the item."""
    histories = queries.histories
    barred = queries.barred(include_seen=include_seen)
    offered = ~np.isin(queries.users, queries.erased_users)
    offered[barred.rows[barred.columns == item]] = False
    offered[histories.rows[histories.disliked & (histories.items == item)]] = False
    return offered


def _comparable_model(recommender: Recommender, item: int) -> FittedModel:
    """The ranker or its best such member, and failing that `graph`, which is quick to fit at any size.

    Only its content tells of an item that nobody has used.
    """
    if not recommender.data.popularity[item] and recommender.indexes.describes_unused_items:
        return recommender.companion(Content())
    for fitted in single_models(recommender.ranker):
        if isinstance(fitted.model, COMPARABLE_BETWEEN_USERS):
            return fitted
    return recommender.companion(Graph())
