"""Items like an item and users like a user, by the cosine of who used what."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.kernels.jit import Array, plain, sparse, unsigned
from likemind.models.algebra import inverse, scaled, squares
from likemind.models.neighbors import nearest
from likemind.models.scores import Cells, SparseProduct, Top, weighted
from likemind.models.votes import Votes

READING = Votes(emphasis=1)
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
        _, users, theirs = sparse(self._audiences[[item]])
        audience = (
            unsigned(np.array([0, len(users)])),
            users,
            plain(theirs * unit[item] * ~np.isin(users, erased)),
        )
        return SparseProduct(audience, votes).top(n, Cells.of(np.array([[item]])), allowed)

    def users(self, history: Histories, n: int) -> Top:
        votes = READING.votes(history)
        unit = weighted(history, votes / max(float(np.linalg.norm(votes)), 1e-20))
        return nearest(unit, self._unit_users, history, n, Cells.of(history.owners[:, None]))
