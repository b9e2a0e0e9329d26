"""Users like a user, by the cosine of their histories."""

from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.events import Events
from likemind.data.queries import Queries
from likemind.kernels.arrays import sparse
from likemind.models.core.linalg import unit_rows
from likemind.models.core.neighbors import nearest
from likemind.models.core.weighting import Votes

VOTES = Votes(emphasis=1)
SOURCE = "user-knn"


class SimilarUsers:
    """It reads the events alone, so its answers are the same whatever model was fitted."""

    def __init__(self, data: Dataset) -> None:
        self._data = data

    @cached_property
    def _unit_users(self) -> csr_array:
        """Items by users, with each user's votes at unit length."""
        return _unit_votes(self._data.events).T.tocsr()

    def table(self, query: Queries, n: int) -> pl.DataFrame:
        """The table of `Recommender.similar_users`, for one query."""
        # Items that were added since the index was built have no users in it.
        events = query.events.keep(query.events.items < len(self._data.items))
        unit = sparse(_unit_votes(events))
        themselves = Cells.from_table(query.users[:, None])
        top = nearest(unit, self._unit_users, query.erased_users, n, themselves)
        found = top.numbers >= 0
        users = top.numbers[found]
        theirs = self._data.histories.take(users)
        return pl.DataFrame(
            {
                "rank": np.arange(1, len(users) + 1),
                "user": self._data.users.as_given[users],
                "score": top.scores[found].astype(np.float64),
                "source": pl.Series([SOURCE] * len(users), dtype=pl.String),
                "shared": theirs.per_row(np.isin(theirs.items, events.histories.items)).astype(np.int64),
            }
        )


def _unit_votes(events: Events) -> csr_array:
    return unit_rows(VOTES.vote_matrix(events))
