"""The users who are most likely to want an item.

A list model's score grows with the evidence in a user's history, and so with how much the user does. It is
therefore compared between users as it is. Scaling each user's scores to their own best would put a person
with one purchase level with a regular, and finds about half as many of an item's next buyers.
"""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from likemind.data.cells import Cells
from likemind.data.entries import Mask
from likemind.data.queries import Queries
from likemind.models import Content
from likemind.recommender.lists import Source
from likemind.recommender.scoring import score_cells

if TYPE_CHECKING:
    from likemind.recommender.recommender import Recommender

BY_ACTIVITY = "activity"  # the source of users whom no model has an opinion of


def audience_table(recommender: "Recommender", item: int, n: int, include_seen: bool) -> pl.DataFrame:
    """The table of `Recommender.audience_for`."""
    everyone = recommender.queries_for()
    rows = np.flatnonzero(_may_be_offered(everyone.queries, item, include_seen))
    queries = everyone.queries.take(rows)
    sources = _personal_sources(recommender, item)
    scores, given_by = score_cells(sources, queries, Cells.repeated(np.array([item], np.int32), len(rows)))
    activity = queries.histories.per_row(queries.histories.liked)
    no_opinion = (given_by == len(sources)) | (scores == 0)
    given_by[no_opinion] = len(sources)
    scores[no_opinion] = activity[no_opinion]
    # A score below 0 speaks against the item, so those users come after the ones that nothing is known of.
    is_against = (scores < 0) & (not recommender.ranker.model.predicts)
    best = np.lexsort((-activity, -scores, given_by, is_against))[:n]
    return pl.DataFrame(
        {
            "rank": np.arange(1, len(best) + 1),
            "user": everyone.users.as_given[rows[best]],
            "score": scores[best].astype(np.float64),
            "source": pl.Series([*(source.name for source in sources), BY_ACTIVITY])[given_by[best]],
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


def _personal_sources(recommender: "Recommender", item: int) -> list[Source]:
    """The model, and for an item that nobody has used, its content."""
    sources = []
    if recommender.ranker.model.personal:
        sources.append(Source(recommender.model.name, lambda: recommender.ranker, None))
    if not recommender.data.popularity[item] and recommender.describes_unused_items:
        sources.append(Source(Content.name, lambda: recommender.companion(Content()), None))
    return sources
