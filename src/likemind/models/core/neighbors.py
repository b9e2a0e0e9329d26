"""Finding the users who are like a given history, in bounded time when there are very many."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Indices
from likemind.kernels.arrays import Csr
from likemind.models.base import Model, setting
from likemind.models.core.linalg import scaled
from likemind.models.core.scores import EVERY, SparseProduct, Top
from likemind.progress import log

EXACT_USERS = 10_000  # with no more users than this, the search is exact however dense the data
EXACT_OVERLAPS = 1.5e9  # times that two users share an item; about twice as many as in MovieLens 1M
SAMPLED_USERS = 100, 1000  # the fewest and the most that the approximate search keeps of an item's users
SAMPLED_PER_ENTRY = 7  # of a mean history, between those: long histories are mostly of popular items
SAMPLE_TRUST = 0.3  # an item counts for the share of its users that were kept, to this power


class Neighbors(Model):
    """A model that asks other users.

    The approximate search draws candidates from a sample of each item's users, so that rare items
    are searched whole, and then works out the candidates' similarity exactly.
    """

    exact: bool | None = setting(None, "Compare each user with every other; by default unless data is large")

    def defaults(self, data: Dataset) -> dict[str, Any]:
        overlaps = np.square(data.popularity, dtype=np.float64).sum()
        exact = bool(overlaps <= EXACT_OVERLAPS) or len(data.users) <= EXACT_USERS
        return super().defaults(data) | {"exact": exact}

    def search_index(self, item_users: csr_array) -> csr_array:
        """Each item's users, as the search goes through them: all, or a sample."""
        if self.exact:
            return item_users
        log.info("%s searches for neighbors approximately here. Set exact=true to turn that off.", self.name)
        return _sample_users(item_users)


def _sample_users(item_users: csr_array) -> csr_array:
    """All items favor the same users, so that overlaps stay visible."""
    n_users = item_users.shape[1]
    lengths = np.diff(item_users.indptr)
    sample_size = np.clip(SAMPLED_PER_ENTRY * item_users.nnz / n_users, *SAMPLED_USERS)
    shares = np.minimum(sample_size / np.maximum(lengths, 1), 1).astype(np.float32)
    priorities = np.random.default_rng(0).random(n_users, np.float32)
    kept = priorities[item_users.indices] < np.repeat(shares, lengths)
    indptr, users = Cells(item_users.indptr, item_users.indices).keep(kept)
    sample = csr_array((item_users.data[kept], users, indptr.astype(np.int32)), shape=item_users.shape)
    return scaled(sample, rows=shares**SAMPLE_TRUST)


def nearest(
    votes: Csr, item_users: csr_array, erased_users: Indices, k: int, barred: Cells, *, ordered: bool = True
) -> Top:
    """Each row's k users with the largest `votes @ item_users`, apart from barred and erased ones."""
    n_users = item_users.shape[1]
    allowed = EVERY
    if len(erased_users):
        allowed = np.ones(n_users, np.bool_)
        allowed[erased_users] = False
    return SparseProduct(votes, item_users).top(min(k, n_users), barred, allowed, ordered=ordered)
