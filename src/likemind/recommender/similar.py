"""Items like an item and users like a user, by the cosine of who used what."""

from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.events import Events
from likemind.data.queries import Queries
from likemind.data.sorting import Rows
from likemind.kernels.arrays import Array, Csr, contiguous, sparse, unsigned
from likemind.models.core.linalg import inverse_power, scaled, squared_norms
from likemind.models.core.neighbors import nearest
from likemind.models.core.scores import SparseProduct, Top, weighted
from likemind.models.core.weighting import Votes
from likemind.recommender.lists import Lists, Source, top_up
from likemind.recommender.words import titles

READING = Votes(emphasis=1)
SHRINKAGE = 5  # keeps two items with one user between them from being a perfect match


class Likeness:
    """It reads the data alone, so its answers are the same whatever model was fitted."""

    def __init__(self, data: Dataset, erased_users: Array) -> None:
        self.data = data
        self.erased_users = erased_users

    @cached_property
    def _votes(self) -> csr_array:
        return READING.vote_matrix(self.data.events)

    @cached_property
    def _audiences(self) -> csr_array:
        return self._votes.T.tocsr()

    @cached_property
    def _unit_items(self) -> tuple[Array, csr_array]:
        unit = inverse_power(squared_norms(self._audiences) + SHRINKAGE, 0.5)
        return unit, scaled(self._votes, columns=unit)

    @cached_property
    def _unit_users(self) -> csr_array:
        return scaled(self._audiences, columns=inverse_power(squared_norms(self._votes), 0.5))

    def _by_audience(self, item: int, n: int, allowed: Array) -> Top:
        unit, votes = self._unit_items
        _, users, theirs = sparse(self._audiences[[item]])
        weights = contiguous(theirs * unit[item] * ~np.isin(users, self.erased_users))
        audience = Csr(unsigned(np.array([0, len(users)])), users, weights)
        return SparseProduct(audience, votes).top(n, Cells.from_table(np.array([[item]])), allowed)

    def items(self, item: int, n: int, allowed: Array, content: Source) -> pl.DataFrame:
        data, lists = self.data, Lists(*self._by_audience(item, n, allowed), np.zeros((1, n), np.int8))
        if lists.numbers[0, -1] < 0 and data.catalog.described:
            one, value = np.array([item]), np.array([data.scale.typical])
            alone = Events.from_rows(Rows(0 * one, one, value), (1, len(data.items)), data.scale)
            top_up(lists, content, 1, Queries.of_strangers(alone), alone.cells)
        numbers, scores, sources = (table[lists.numbers >= 0] for table in lists)
        names = pl.Series(["item-knn", content.name])[sources]
        return _ranked(data.items.as_given[numbers].alias("item"), scores, names).hstack(
            titles(data, numbers)
        )

    def users(self, query: Queries, n: int) -> pl.DataFrame:
        history = query.histories
        votes = READING.votes(query.events)
        unit = weighted(history, votes / max(float(np.linalg.norm(votes)), 1e-20))
        top = nearest(unit, self._unit_users, query.erased_users, n, Cells.from_table(query.users[:, None]))
        numbers, scores = (table[top.numbers >= 0] for table in top)
        theirs, names = (
            self.data.histories.take(numbers),
            pl.Series(["user-knn"] * len(numbers), dtype=pl.String),
        )
        shared = pl.Series("shared", theirs.per_row(np.isin(theirs.items, history.items)).astype(np.int64))
        return _ranked(self.data.users.as_given[numbers].alias("user"), scores, names).hstack([shared])


def _ranked(ids: pl.Series, scores: Array, sources: pl.Series) -> pl.DataFrame:
    ranks = np.arange(1, len(ids) + 1)
    return pl.DataFrame({"rank": ranks, ids.name: ids, "score": scores.astype(np.float64), "source": sources})
