"""Pearson correlation between users, and the walk that finds each item's best neighbors."""

import numpy as np

from likemind.kernels.jit import Array, Rows, Sparse, kernel
from likemind.kernels.select import LOW_BITS, descending, pack

CONSTANT = 1e-11  # a spread this small beside the sum of squares is rounding, not variation
UNRELATED = 1e-9


@kernel
def _add(sums: Array, user: int, mine: float, theirs: float) -> None:
    sums[user, 0] += 1
    sums[user, 1] += mine
    sums[user, 2] += mine * mine
    sums[user, 3] += theirs
    sums[user, 4] += theirs * theirs
    sums[user, 5] += mine * theirs


@kernel
def sum_with_all(query: Sparse, r: int, raters: Sparse, sums: Array) -> None:
    """The six sums of a correlation, over shared items, between row r and every user."""
    starts, users, ratings = raters
    for entry in range(query[0][r], query[0][r + 1]):
        item, mine = query[1][entry], query[2][entry]
        for link in range(starts[item], starts[item + 1]):
            _add(sums, users[link], mine, ratings[link])


@kernel
def sum_with_some(query: Sparse, r: int, rated: Sparse, users: Array, mine: Array, sums: Array) -> None:
    """The same sums with the given users only. `mine` is all NaN before and after."""
    starts, items, ratings = rated
    for entry in range(query[0][r], query[0][r + 1]):
        mine[query[1][entry]] = query[2][entry]
    for place in range(len(users)):
        for link in range(starts[users[place]], starts[users[place] + 1]):
            if not np.isnan(mine[items[link]]):
                _add(sums, place, mine[items[link]], ratings[link])
    for entry in range(query[0][r], query[0][r + 1]):
        mine[query[1][entry]] = np.nan


@kernel
def rank_neighbors(
    sums: Array, count: int, rules: tuple[int, float, bool], similarities: Array, keys: Array
) -> int:
    """Turn sums into similarities, and sort the neighbors' places into `keys`. It clears the sums."""
    min_overlap, shrinkage, negatives = rules
    found = 0
    for place in range(count):
        n = sums[place, 0]
        if n >= min_overlap:
            mine = n * sums[place, 2] - sums[place, 1] ** 2
            theirs = n * sums[place, 4] - sums[place, 3] ** 2
            joint = n * sums[place, 5] - sums[place, 1] * sums[place, 3]
            varies = (mine > CONSTANT * n * sums[place, 2]) & (theirs > CONSTANT * n * sums[place, 4])
            correlation = joint / np.sqrt(mine * theirs)
            similarities[place] = correlation * (n / (n + shrinkage))
            # Single precision makes correlations that are equal on paper tie.
            keys[found] = pack(np.float32(abs(similarities[place])), place)
            found += varies & ((abs(correlation) if negatives else correlation) > UNRELATED)
        for column in range(6):
            sums[place, column] = 0
    descending(keys, found, 4)
    for j in range(found):
        keys[j] = LOW_BITS - (keys[j] & LOW_BITS)
    return found


@kernel
def neighbors(
    query: Sparse,
    rated: Sparse,
    raters: Sparse,
    candidates: Rows,
    barred: tuple[Array, Array],
    rules: tuple[int, float, bool],
    out: Sparse,
) -> None:
    """Each row's neighbors, strongest first, among its candidates or (if there is no list) everyone.

    `barred` holds each row's own number and the users whom no row may have. Candidates ascend, and
    were drawn without the barred.
    """
    owners, erased = barred
    everyone = len(candidates[0]) == 0
    size = len(rated[0]) - 1 if everyone else len(candidates[1])
    sums, similarities, keys = np.zeros((size, 6)), np.empty(size), np.empty(2 * size + 1, np.int64)
    mine = np.full(0 if everyone else len(raters[0]) - 1, np.nan)
    out[0][0] = filled = 0
    for r in range(len(owners)):
        if everyone:
            first, count = 0, size
            sum_with_all(query, r, raters, sums)
            for user in erased:
                sums[user, 0] = 0
            if owners[r] >= 0:
                sums[owners[r], 0] = 0
        else:
            first, count = np.int64(candidates[0][r]), np.int64(candidates[0][r + 1] - candidates[0][r])  # type: ignore[assignment]
            sum_with_some(query, r, rated, candidates[1][first : first + count], mine, sums)
        for j in range(rank_neighbors(sums, count, rules, similarities, keys)):
            out[1][filled] = keys[j] if everyone else candidates[1][first + keys[j]]
            out[2][filled] = similarities[keys[j]]
            filled += 1
        out[0][r + 1] = filled


@kernel
def predict(
    near: Sparse, rated: Sparse, means: Array, bases: Array, k: int, min_neighbors: int, table: Array
) -> None:
    """Fill the table with predictions, or -inf where too few neighbors have the item.

    Neighbors come best first, and each item listens to its first k. Popular items have the low numbers and
    fill up soon, so a neighbor's items are read from the end, down to the first item that is still open.
    """
    starts, items, ratings = rated
    width = table.shape[1]
    tally = np.zeros((width + 1, 3))
    for r in range(len(table)):
        frontier = 0
        for entry in range(near[0][r], near[0][r + 1]):
            user, similarity = near[1][entry], near[2][entry]
            mean = means[user]
            link, first = np.int64(starts[user + 1]) - 1, np.int64(starts[user])
            while link >= first and items[np.uint64(link)] >= frontier:
                item = items[np.uint64(link)]
                weight = similarity * (tally[item, 0] < k)
                tally[item, 0] += 1
                tally[item, 1] += weight * (ratings[np.uint64(link)] - mean)
                tally[item, 2] += abs(weight)
                link -= 1
            while tally[frontier, 0] >= k:
                frontier += 1
        for item in range(width):
            enough = min(tally[item, 0], k) >= min_neighbors
            table[r, item] = bases[r] + tally[item, 1] / tally[item, 2] if enough else -np.inf
            tally[item, 0] = tally[item, 1] = tally[item, 2] = 0
