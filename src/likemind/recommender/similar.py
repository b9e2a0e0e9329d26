"""Items like an item and users like a user, by the cosine of who used what."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.kernels.jit import Array
from likemind.models.algebra import inverse, rows_of, scaled, squares
from likemind.models.neighbors import nearest
from likemind.models.scores import Cells, SparseProduct, Top
from likemind.models.votes import Votes

READING = Votes()
SHRINKAGE = 5  # keeps two items with one user between them from being a perfect match


class Likeness:
    """It reads the data alone, so its answers are the same whatever model was fitted."""

    def __init__(self, data: Dataset) -> None:
        self.data = data

    @cached_property
    def _votes(self) -> csr_array:
        return READING.read(self.data.histories)

    @cached_property
    def _audiences(self) -> csr_array:
        return self._votes.T.tocsr()

    @cached_property
    def _unit_items(self) -> tuple[Array, csr_array]:
        unit = inverse(squares(self._audiences) + SHRINKAGE, 0.5)
        return unit, scaled(self._votes, columns=unit)

    @cached_property
    def _unit_users(self) -> csr_array:
        return scaled(self._audiences, columns=inverse(squares(self._votes), 0.5))

    def items(self, item: int, n: int, allowed: Array, erased: Array) -> Top:
        unit, votes = self._unit_items
        audience = rows_of(self._audiences, item, item + 1) * unit[item]
        audience.data[np.isin(audience.indices, erased)] = 0
        return SparseProduct(audience, votes).top(n, Cells.of(np.array([[item]])), allowed)

    def users(self, history: Histories, n: int) -> Top:
        votes = READING.read(history)
        unit = scaled(votes, rows=inverse(squares(votes), 0.5))
        return nearest(unit, self._unit_users, history, n, Cells.of(history.owners[:, None]))
