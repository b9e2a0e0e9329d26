"""Pearson correlation between users, and predictions from each item's most correlated raters."""

from typing import NamedTuple

import numpy as np

from likemind.kernels.arrays import Array, Csr, Pattern, TopLists
from likemind.kernels.intrinsics import (
    LINE_ENTRIES,
    STREAMED_FROM,
    add_row,
    never_inline,
    prefetch,
    read_ahead,
)
from likemind.kernels.jit import int64, kernel, uint64
from likemind.kernels.select import (
    NO_KEY,
    SCORE_BYTE,
    Workspace,
    keep_from,
    number_of,
    pack,
    shortlist,
    sort_descending,
    write_best,
)

CONSTANT_BELOW = 1e-11  # a variance this small beside the sum of squares is rounding, not variation
UNRELATED_BELOW = 1e-9  # a correlation this small is 0 on paper
N_SUMS = 6  # that a correlation needs: n, x, xx, y, yy and xy
SUMS_STRIDE = 8  # with two more to fill a vector
NEIGHBORS_AHEAD = 4  # how far ahead a neighbor's ratings are fetched
CACHED_RATINGS = 1 << 21  # so many stay in the processor's cache, where deep fetching only costs


class Similarity(NamedTuple):
    """The settings that define the similarity of two users."""

    min_overlap: int
    shrinkage: float
    negatives: bool


class Quorum(NamedTuple):
    """How many neighbors predict an item: at most `k`, and at least `min_neighbors`."""

    k: int
    min_neighbors: int


class SearchSpace(NamedTuple):
    """Scratch space for comparing one query with some users.

    Attributes:
        query_entries: For each item, 1 + its entry in the query. It is all 0 between queries.
        shared_entries: Room for one user's entries that the query shares.
        sums: `SUMS_STRIDE` for each compared user. They are all 0 between queries.
        places: The places, among the compared users, of those with enough overlap.
        similarities: Their similarities.
        keys: Room to sort them.
    """

    query_entries: Array
    shared_entries: Array
    sums: Array
    places: Array
    similarities: Array
    keys: Array


class Accumulators(NamedTuple):
    """Each item's neighbors so far, with one more item that stands for all unknown ones.

    Attributes:
        counts: How many neighbors rated each item. They are all 0 between queries.
        sums: For each item the prediction's numerator and denominator. They are all 0 between queries.
        is_heard: 1 for counts below k and 0 from there on. A test in its place would often be mispredicted.
        scores: Room for each item's prediction.
    """

    counts: Array
    sums: Array
    is_heard: Array
    scores: Array


@kernel
def _add_pair(sums: Array, place: int, x: float, y: float) -> None:
    add_row(sums, place, (1, x, x * x, y, y * y, x * y, 0, 0))


@kernel
def _sums_at(sums: Array, place: int) -> tuple[float, ...]:
    at = SUMS_STRIDE * int64(place)
    return (
        sums[uint64(at)],
        sums[uint64(at + 1)],
        sums[uint64(at + 2)],
        sums[uint64(at + 3)],
        sums[uint64(at + 4)],
        sums[uint64(at + 5)],
    )


@kernel
def _sum_with_all(queries: Csr, r: int, raters: Csr, sums: Array) -> None:
    """Add up the sums of a correlation, over shared items, between query r and every user."""
    never_inline()
    for entry in range(queries.indptr[r], queries.indptr[r + 1]):
        item, rating = queries.indices[entry], queries.data[entry]
        for link in range(raters.indptr[item], raters.indptr[item + 1]):
            _add_pair(sums, raters.indices[link], rating, raters.data[link])


@kernel
def _sum_with_some(queries: Csr, r: int, ratings: Csr, users: Array, space: SearchSpace) -> None:
    """The same sums with the given users only, each at its place among them."""
    never_inline()
    query_entries, shared_entries = space.query_entries, space.shared_entries
    for entry in range(queries.indptr[r], queries.indptr[r + 1]):
        query_entries[queries.indices[entry]] = entry + 1
    for place in range(len(users)):
        read_ahead(ratings, users, place, len(users))
        n_shared = uint64(0)
        for link in range(ratings.indptr[users[place]], ratings.indptr[users[place] + 1]):
            shared_entries[n_shared] = link
            n_shared += uint64(query_entries[ratings.indices[link]] != 0)
        for j in range(n_shared):
            link = shared_entries[j]
            entry = uint64(query_entries[ratings.indices[link]] - 1)
            _add_pair(space.sums, place, queries.data[entry], ratings.data[link])
    for entry in range(queries.indptr[r], queries.indptr[r + 1]):
        query_entries[queries.indices[entry]] = 0


@kernel
def _correlate(sums: Array, count: int, rule: Similarity, out: Array) -> None:
    """Turn sums into similarities, or 0 for none. With no branch, the loop runs on several users at once."""
    for j in range(count):
        n, x, xx, y, yy, xy = _sums_at(sums, j)
        n, x, y = np.float64(n), np.float64(x), np.float64(y)
        x_variance = n * xx - x * x
        y_variance = n * yy - y * y
        correlation = (n * xy - x * y) / np.sqrt(x_variance * y_variance)
        varies = (x_variance > CONSTANT_BELOW * n * xx) & (y_variance > CONSTANT_BELOW * n * yy)
        related = (correlation > UNRELATED_BELOW) | (rule.negatives & (correlation < -UNRELATED_BELOW))
        similarity = correlation * (n / (n + rule.shrinkage))
        out[j] = similarity if varies & related else 0.0


@kernel
def _rank_neighbors(rule: Similarity, space: SearchSpace) -> int:
    """Sort the neighbors into `space.keys`, as indices of `places` and `similarities`, and count them.

    It clears the sums.
    """
    never_inline()
    sums, keys = space.sums, space.keys
    places, similarities = space.places, space.similarities
    for place in range(len(places)):
        keys[place] = place if sums[uint64(SUMS_STRIDE * place)] >= rule.min_overlap else -1
    n_overlapping = keep_from(keys, len(places), int64(0))
    for j in range(n_overlapping):  # move their sums together
        places[j] = keys[j]
        own_sums = _sums_at(sums, keys[j])
        for column in range(N_SUMS):
            sums[uint64(SUMS_STRIDE * j + column)] = own_sums[column]
    _correlate(sums, n_overlapping, rule, similarities)
    for at in range(len(sums)):
        sums[at] = 0
    for j in range(n_overlapping):  # single precision makes correlations that are equal on paper tie
        keys[j] = pack(np.float32(abs(similarities[j])), j) if similarities[j] else NO_KEY
    n_neighbors = keep_from(keys, n_overlapping, NO_KEY + 1)
    sort_descending(keys, n_neighbors, int64(SCORE_BYTE))
    return n_neighbors


@kernel
def find_neighbors(
    queries: Csr,
    query_users: Array,
    erased_users: Array,
    ratings: Csr,
    raters: Csr,
    candidates: Array,
    rule: Similarity,
    space: SearchSpace,
    neighbors: Csr,
) -> None:
    """Write each query's neighbors and their similarities into `neighbors`, strongest first.

    Args:
        queries: The queries' ratings.
        query_users: Each query's own number among the users, or -1. Nobody is their own neighbor.
        erased_users: The users who are nobody's neighbor.
        ratings: Users by items. It is read only where there are candidates.
        raters: Items by users. It is read only where there are none.
        candidates: For each query the users to compare, ascending from any -1s, without its own and erased
            users. With no columns, all users are compared.
        rule: What a similarity is.
        space: Scratch space.
        neighbors: Room for all compared users of all queries.
    """
    neighbors.indptr[0] = filled = 0
    for r in range(len(query_users)):
        users = candidates[r]
        while len(users) and users[0] < 0:
            users = users[1:]
        if queries.indptr[r + 1] - queries.indptr[r] >= rule.min_overlap:
            if candidates.shape[1]:
                _sum_with_some(queries, r, ratings, users, space)
            else:
                _sum_with_all(queries, r, raters, space.sums)
                for user in erased_users:
                    space.sums[SUMS_STRIDE * user] = 0  # the size of the overlap
                if query_users[r] >= 0:
                    space.sums[SUMS_STRIDE * query_users[r]] = 0
            for rank in range(_rank_neighbors(rule, space)):
                j = uint64(number_of(space.keys[rank]))
                place = space.places[j]
                neighbors.indices[filled] = users[place] if len(users) else place
                neighbors.data[filled] = space.similarities[j]
                filled += 1
        neighbors.indptr[r + 1] = filled


@kernel
def _prefetch_last_ratings(ratings: Csr, user: int) -> None:
    first, last = int64(ratings.indptr[user]), int64(ratings.indptr[user + 1]) - 1
    depth = STREAMED_FROM if len(ratings.indices) > CACHED_RATINGS else 2 * LINE_ENTRIES
    for link in range(last, max(last - depth, first - LINE_ENTRIES), -LINE_ENTRIES):
        prefetch(ratings.indices, link)
        prefetch(ratings.data, link)


@kernel
def _accumulate(neighbors: Csr, r: int, ratings: Csr, means: Array, k: int, items: Accumulators) -> int:
    """Add up each item's first k neighbors of query r, and count the ratings that the neighbors have in all.

    Popular items have the low numbers and soon have their k. So a neighbor's ratings are read from the end,
    down to the first item that still lacks neighbors.
    """
    never_inline()
    counts, sums = items.counts, items.sums
    first_open_item = uint64(0)
    n_ratings = uint64(0)
    last_entry = int64(neighbors.indptr[r + 1]) - 1
    for entry in range(neighbors.indptr[r], neighbors.indptr[r + 1]):
        _prefetch_last_ratings(ratings, neighbors.indices[uint64(min(entry + NEIGHBORS_AHEAD, last_entry))])
        user, similarity = neighbors.indices[entry], neighbors.data[entry]
        mean = means[user]
        first, link = uint64(ratings.indptr[user]), uint64(ratings.indptr[user + 1])
        n_ratings += link - first
        while link > first and ratings.indices[link - uint64(1)] >= first_open_item:
            link -= uint64(1)
            item = ratings.indices[link]
            weight = items.is_heard[counts[item]] * similarity
            counts[item] += 1
            add_row(sums, item, (weight * (ratings.data[link] - mean), abs(weight)))
        while counts[first_open_item] >= k:
            first_open_item += uint64(1)
    return int64(n_ratings)


@kernel
def _prediction(counts: Array, sums: Array, item: int, own_mean: float, quorum: Quorum) -> np.float32:
    prediction = np.float32(own_mean + sums[uint64(2 * item)] / sums[uint64(2 * item + 1)])
    has_quorum = min(counts[uint64(item)], quorum.k) >= quorum.min_neighbors
    return prediction if has_quorum else np.float32(-np.inf)


@kernel
def predict(
    neighbors: Csr,
    query_means: Array,
    ratings: Csr,
    user_means: Array,
    quorum: Quorum,
    cells: Pattern,
    allowed: Array,
    items: Accumulators,
    space: Workspace,
    out: Array,
    top: TopLists,
) -> None:
    """Write the predictions for `cells` into `out`, and list the best of the other allowed items in `top`.

    An item with too few neighbors is predicted as -inf, and is not listed.
    """
    counts, sums = items.counts, items.sums
    keys = space.keys
    n = top.numbers.shape[1]
    n_items = len(counts) - 1
    for r in range(len(cells.indptr) - 1):
        n_ratings = _accumulate(neighbors, r, ratings, user_means, quorum.k, items)
        own_mean = query_means[r]
        for cell in range(cells.indptr[r], cells.indptr[r + 1]):
            out[cell] = _prediction(counts, sums, min(int64(cells.indices[cell]), n_items), own_mean, quorum)
        for cell in range(cells.indptr[r], cells.indptr[r + 1]):
            counts[min(cells.indices[cell], n_items)] = 0  # which keeps it out of the list
        count = int64(0)
        if n_ratings < n_items:  # revisiting the neighbors' items beats scanning all
            for user in neighbors.indices[neighbors.indptr[r] : neighbors.indptr[r + 1]]:
                for link in range(ratings.indptr[user], ratings.indptr[user + 1]):
                    item = int64(ratings.indices[link])
                    score = _prediction(counts, sums, item, own_mean, quorum)
                    keys[count] = pack(score, item)
                    count += int64((score > -np.inf) & (len(allowed) == 0 or allowed[item]))
                    counts[item] = sums[2 * item] = sums[2 * item + 1] = 0
        else:
            for item in range(n_items):
                items.scores[item] = _prediction(counts, sums, item, own_mean, quorum)
            counts[:] = 0
            sums[:] = 0
            count = shortlist(items.scores, allowed, np.float32(-np.inf), n, space) if n else 0
        write_best(keys, count if n else 0, top.numbers[r], top.scores[r])
