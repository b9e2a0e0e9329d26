"""Reordering lists, so that one series does not fill them and their genres follow the user's own."""

import numpy as np
from scipy.sparse import csr_array

from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.errors import InputError, option
from likemind.forking import require_polars
from likemind.kernels.arrays import Array, contiguous, sparse
from likemind.kernels.lists import calibrate
from likemind.recommender.lists.sources import Lists

VARIETY_POOL = 100  # items that variety may reorder


def genre_mix(weights: csr_array, shares: csr_array) -> Array:
    """Each row's share of each genre, from its weights on items."""
    totals: Array = (weights @ shares).toarray()
    mix: Array = totals / np.maximum(totals.sum(axis=1, keepdims=True), 1e-30)
    return mix


def vary(lists: Lists, histories: Histories, data: Dataset, variety: float, n: int) -> Lists:
    """The first n of each list once its head is reordered."""
    require_polars()
    if not data.texts.described:
        raise InputError(
            f"{option('variety')} needs genres or titles. Fit with a table of them in {option('items')}."
        )
    n_rows, length = lists.numbers.shape
    head = lists.numbers[:, :VARIETY_POOL].copy()
    relevance = -np.log(np.arange(1, head.shape[1] + 1))  # by rank, since models' scores have no common scale
    shares = data.catalog.genre_shares
    tastes = contiguous(genre_mix(histories.matrix(histories.liked), shares))
    order = np.tile(np.arange(min(n, length)), (n_rows, 1))
    picks = order[:, :VARIETY_POOL].copy()
    calibrate(head, relevance, _distinct_series(data, head), tastes, sparse(shares), variety, picks)
    order[:, :VARIETY_POOL] = picks
    return Lists(*(np.take_along_axis(table, order, 1) for table in lists))


def _distinct_series(data: Dataset, items: Array) -> Array:
    """Each item's series. An item of none gets a number of its own."""
    series = data.series.numbers[items]
    return np.where(series >= 0, series, -1 - items).astype(np.int32)
