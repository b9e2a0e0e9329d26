"""Finding the users who are like a given history, in bounded time when there are very many."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Indices
from likemind.kernels.arrays import Sparse
from likemind.models.base import Model, setting
from likemind.models.core.linalg import scaled
from likemind.models.core.scores import EVERY, SparseProduct, Top
from likemind.progress import log

EXACT_USERS = 10_000
EXACT_WORK = 1.5e9  # meetings of two users at an item; about twice those of MovieLens 1M
SAMPLED = 100, 1000  # the fewest and most users that the approximate search keeps for each item
SAMPLED_PER_ITEM = 7  # of a usual history, between those


class Neighbors(Model):
    """A model that listens to other users.

    The approximate search draws candidates from a capped list of each item's users, so that rare items
    are searched whole, and then works out the candidates' similarity exactly.
    """

    exact: bool | None = setting(None, "Compare each user with every other; by default unless data is large")

    def defaults(self, data: Dataset) -> dict[str, Any]:
        exact = bool(np.square(data.popularity, dtype=np.float64).sum() <= EXACT_WORK)
        return super().defaults(data) | {"exact": exact or len(data.users) <= EXACT_USERS}

    def searched(self, audiences: csr_array) -> csr_array:
        """Each item's users, as the search goes through them."""
        if self.exact:
            return audiences
        log.info("%s searches for neighbors approximately here. Set exact=true to turn that off.", self.name)
        return capped(audiences)


def capped(audiences: csr_array) -> csr_array:
    """About so many users for each item. All items favor the same users, so overlaps stay visible.

    Long histories are mostly of popular items, and so need longer lists. A capped item says less about
    who is near than a whole one, and counts for less.
    """
    lengths, (_, users) = np.diff(audiences.indptr), audiences.shape
    cap = np.clip(SAMPLED_PER_ITEM * audiences.nnz / users, *SAMPLED)
    chances = np.minimum(cap / np.maximum(lengths, 1), 1).astype(np.float32)
    luck = np.random.default_rng(0).random(users, np.float32)
    kept = luck[audiences.indices] < np.repeat(chances, lengths)
    indptr, numbers = Cells(audiences.indptr, audiences.indices).keep(kept)
    sample = csr_array((audiences.data[kept], numbers, indptr.astype(np.int32)), shape=audiences.shape)
    return scaled(sample, rows=chances**0.3)


def nearest(
    votes: Sparse, audiences: csr_array, erased_users: Indices, k: int, barred: Cells, *, ordered: bool = True
) -> Top:
    """The k users with the largest `votes @ audiences`, apart from barred and erased ones."""
    usable = EVERY
    if len(erased_users):
        usable = np.ones(audiences.shape[1], np.bool_)
        usable[erased_users] = False
    return SparseProduct(votes, audiences).top(min(k, audiences.shape[1]), barred, usable, ordered=ordered)
