"""Reordering lists, so that one series does not fill them and their genres follow the user's own."""

import numpy as np
from scipy.sparse import csr_array

from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.errors import InputError
from likemind.kernels.arrays import Array, contiguous, sparse
from likemind.kernels.lists import calibrate
from likemind.recommender.lists import Lists

VARIETY_POOL = 100  # items that variety may reorder


def genre_mix(weights: csr_array, shares: csr_array) -> Array:
    """Each row's share of each genre, from its weights on items."""
    totals: Array = (weights @ shares).toarray()
    mix: Array = totals / np.maximum(totals.sum(axis=1, keepdims=True), 1e-30)
    return mix


def vary(lists: Lists, histories: Histories, data: Dataset, variety: float, n: int) -> Lists:
    """The first n of each list once its head is reordered."""
    if not data.texts.described:
        raise InputError("variety needs genres or titles: give a table of items with --items.")
    rows, length = lists.numbers.shape
    pool, shares = min(VARIETY_POOL, length), data.catalog.genre_shares
    merits = -np.log(np.arange(1, pool + 1))
    tastes = contiguous(genre_mix(histories.matrix(histories.liked), shares))
    order = np.tile(np.arange(n), (rows, 1))
    picks, head = order[:, :pool].copy(), lists.numbers[:, :pool].copy()
    calibrate(head, merits, _distinct_series(data, head), tastes, sparse(shares), float(variety), picks)
    order[:, :pool] = picks
    return Lists(*(np.take_along_axis(table, order, 1) for table in lists))


def _distinct_series(data: Dataset, items: Array) -> Array:
    """Each item's series. An item of none gets a number of its own."""
    series = data.series.numbers[items]
    return np.where(series >= 0, series, -1 - items).astype(np.int32)
