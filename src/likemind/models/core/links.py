"""Sparse item-to-item weights, in which each item keeps only its strongest links."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.errors import InputError
from likemind.kernels.arrays import MAX_ENTRIES, Array, Csr, sparse
from likemind.kernels.pool import parallel_map, row_blocks
from likemind.models.base import NANOSECOND
from likemind.models.core.long_histories import learned_lengths
from likemind.models.core.memory import NEGLIGIBLE_BYTES
from likemind.models.core.scores import SparseProduct

BYTES_PER_LINK = 16  # a number and a weight, held twice while the blocks are joined
BLOCK_LINKS = 1 << 21  # room for links that one block of items may set aside
COST_PER_PAIR = 0.5 * NANOSECOND  # of items in one history, in a product of the votes with themselves
COST_PER_ITEM = 5000 * NANOSECOND  # to select an item's links from that product


def strongest_products(left: csr_array, right: csr_array, k: int, first_item: int = 0) -> csr_array:
    """Keep the k largest positive entries of each row of `left @ right`, without storing the product.

    Args:
        left: Items by anything, such as users.
        right: The same by items.
        k: How many links each item keeps. Its link to itself is never one of them.
        first_item: The number of the item in `left`'s first row.

    Returns:
        The weights, with a row for each row of `left`.
    """
    rows = sparse(left)

    def all_links(start: int, stop: int) -> SparseProduct:
        return SparseProduct(rows.row_range(start, stop), right)

    return strongest_links(all_links, left.indptr, right.shape[1], k, first_item)


def strongest_links(
    all_links: Callable[[int, int], SparseProduct], indptr: Array, n_items: int, k: int, first_item: int = 0
) -> csr_array:
    """As `strongest_products`, where `all_links(start, stop)` makes the product for a block of rows.

    The blocks are cut by the rows' work, of which `indptr` is the running sum.
    """
    k = min(k, n_items)

    def link_block(start: int, stop: int) -> Csr:
        itself = Cells(np.arange(stop - start + 1), first_item + np.arange(start, stop))
        return all_links(start, stop).top(k, itself).sparse

    most_rows = max(1, BLOCK_LINKS // max(k, 1))
    blocks = [
        (first, min(first + most_rows, stop))
        for start, stop in row_blocks(indptr, row_cost=8, size=20_000)
        for first in range(start, max(stop, 1), most_rows)
    ]
    parts = parallel_map(link_block, blocks, "Linking items")
    starts = np.cumsum(np.concatenate([[0], *(np.diff(part.indptr) for part in parts)]), dtype=np.int64)
    if starts[-1] > MAX_ENTRIES:
        raise InputError(
            f"k={k} gives {starts[-1]:,} links, and a model holds {MAX_ENTRIES:,}. Set a lower k."
        )
    weights = np.concatenate([part.data for part in parts])
    numbers = np.concatenate([part.indices for part in parts]).view(np.int32)
    return csr_array((weights, numbers, starts.astype(np.int32)), shape=(len(indptr) - 1, n_items))


def links_memory(data: Dataset, k: int, window: int | None = None) -> float:
    """The most bytes that k links an item can take.

    An item is linked to no more items than its users have, or than they have within a window of it.
    """
    k = min(k, len(data.items))
    at_most = float(BYTES_PER_LINK * k * len(data.items))
    if at_most < NEGLIGIBLE_BYTES:
        return at_most
    histories = data.histories
    if len(histories):
        reach = np.minimum(learned_lengths(histories) - 1, len(data.items) if window is None else window)
        linked = histories.per_item(reach[histories.rows])
    else:  # the users are on a cluster's workers
        linked = data.popularity.astype(np.float64) * data.mean_history_length
    return float(BYTES_PER_LINK * np.minimum(linked, k).sum())


def item_pairs_cost(data: Dataset) -> float:
    """The estimated cost of going through all pairs of items that share a user."""
    pairs = np.square(learned_lengths(data.histories), dtype=np.float64).sum()
    return float(COST_PER_PAIR * pairs + COST_PER_ITEM * len(data.items))
