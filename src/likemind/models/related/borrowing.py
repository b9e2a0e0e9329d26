"""How an item borrows the behavior of the used items whose text is most like its own.

A new shampoo has no buyers, but the shampoos of its brand do, and whatever leads to them may lead to it.
"""

import numpy as np
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.kernels.arrays import Array, sparse
from likemind.models.core.linalg import inverse_power, scaled
from likemind.models.core.links import strongest_products
from likemind.models.core.scores import Table
from likemind.models.related.item_vectors import ItemVectors, as_matrix

LENDERS = 30  # for each item
LINKS = 100  # for each used item
# Where the search for lenders would take more steps than this, a term leads only to its most used items.
MAX_STEPS = 3e8
FEWEST_HOLDERS = 300  # that a term keeps, so that in the largest catalogs the work is linear
MAX_PAIRS = 2e8  # of items in one history; past this, the links come from a sample of the users
# The links are those of `Graph`, with these powers of the sizes of the first item, the user, and the second.
FROM_SPREAD = 0.7
USER_SPREAD = 1.0
TO_SPREAD = 0.3
# An item's lenders are divided by this power of their sum, so that a crowd of look-alikes is no advantage.
CROWD_POWER = 0.75
FAINT = 1e-3  # added to that sum, so that a few faint resemblances stay faint


def behavior_links(data: Dataset) -> csr_array:
    """Items by items: how strongly liking one leads to liking the other."""
    histories = data.histories
    step = int(np.ceil(np.square(histories.lengths, dtype=np.float64).sum() / MAX_PAIRS))
    if step > 1:
        histories = histories.take(np.arange(0, len(histories), step))
    liked = histories.keep(histories.liked)
    likes = liked.matrix(np.ones(len(liked.items)))
    fans = np.bincount(liked.items, minlength=liked.n_items) + 1.0
    left = scaled(likes.T.tocsr(), rows=inverse_power(fans, FROM_SPREAD))
    right = scaled(likes, inverse_power(liked.lengths, USER_SPREAD), inverse_power(fans, TO_SPREAD))
    return strongest_products(left, right, LINKS)


def all_lenders(text: ItemVectors, used: Mask) -> csr_array:
    """Items by used items: the weight of each item's lenders."""
    items = np.arange(text.n_items)
    rows = text.take(items)
    holders = text.take(np.where(used, items, -1)).T.tocsr()
    places = np.arange(holders.nnz) - np.repeat(holders.indptr[:-1], np.diff(holders.indptr))
    holders.data[places >= max(FEWEST_HOLDERS, MAX_STEPS / max(rows.nnz, 1))] = 0
    holders.eliminate_zeros()
    return _weighted(strongest_products(rows, holders, LENDERS))


def lenders_of(items: Array, text: ItemVectors, used: Mask) -> csr_array:
    """The rows of `all_lenders` for a few items, at the cost of those few."""
    rows = sparse(text.take(items))

    def write(start: int, table: Array) -> None:
        table[:] = 0
        text.add_products(rows.row_range(start, start + len(table)), table)

    shape = len(items), text.n_items
    top = Table(shape, write, floor=0).top(LENDERS, Cells.from_table(items[:, None]), used)
    return _weighted(as_matrix(top.numbers, top.scores, text.n_items))


def _weighted(cosines: csr_array) -> csr_array:
    """The square favors the closest lenders."""
    squared_cosines = cosines.power(2)
    return scaled(squared_cosines, rows=inverse_power(squared_cosines.sum(axis=1) + FAINT, CROWD_POWER))
