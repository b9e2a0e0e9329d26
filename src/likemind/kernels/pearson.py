"""Pearson correlation between users, and the walk that finds each item's best neighbors."""

import numpy as np

from likemind.kernels.jit import Array, Sparse, int64, kernel, uint64
from likemind.kernels.select import LOW_BITS, choose, descending, pack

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
    """The same sums with the given users only. `mine` is all 0 before and after."""
    starts, items, ratings = rated
    for entry in range(query[0][r], query[0][r + 1]):
        mine[query[1][entry]] = entry + 1
    for place in range(len(users)):
        for link in range(starts[users[place]], starts[users[place] + 1]):
            if mine[items[link]]:
                _add(sums, place, query[2][mine[items[link]] - 1], ratings[link])
    for entry in range(query[0][r], query[0][r + 1]):
        mine[query[1][entry]] = 0


@kernel
def rank_neighbors(sums: Array, rules: tuple[int, float, bool], similarities: Array, keys: Array) -> int:
    """Turn sums into similarities, and sort the neighbors' places into `keys`. It clears the sums."""
    min_overlap, shrinkage, negatives = rules
    found = int64(0)
    for place in range(len(sums)):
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
    descending(keys, found, int64(4))
    for j in range(found):
        keys[j] = LOW_BITS - (keys[j] & LOW_BITS)
    return found


@kernel
def neighbors(
    query: Sparse,
    rated: Sparse,
    raters: Sparse,
    candidates: Array,
    barred: tuple[Array, Array],
    rules: tuple[int, float, bool],
    space: tuple[Array, Array, Array, Array],
    out: Sparse,
) -> None:
    """Each row's neighbors, strongest first, among its candidates or (with no columns of them) everyone.

    `barred` holds each row's own number and the users whom no row may have. Candidates ascend from any -1s,
    and were drawn without the barred.
    """
    (owners, erased), (mine, sums, similarities, keys) = barred, space
    out[0][0] = filled = 0
    for r in range(len(owners)):
        users = candidates[r]
        if len(users):
            while len(users) and users[0] < 0:
                users = users[1:]
            sum_with_some(query, r, rated, users, mine, sums)
        else:
            sum_with_all(query, r, raters, sums)
            for user in erased:
                sums[user, 0] = 0
            if owners[r] >= 0:
                sums[owners[r], 0] = 0
        for j in range(rank_neighbors(sums, rules, similarities, keys)):
            out[1][filled] = users[keys[j]] if len(users) else keys[j]
            out[2][filled] = similarities[keys[j]]
            filled += 1
        out[0][r + 1] = filled


@kernel
def _listen(near: Sparse, r: int, rated: Sparse, means: Array, k: int, tally: Array, touched: Array) -> int:
    """Tally each item's first k neighbors, and list the items touched.

    Popular items have the low numbers and fill up soon, so a neighbor's items are read from the end,
    down to the first item that is still open.
    """
    starts, items, ratings = rated
    frontier = count = 0
    for entry in range(near[0][r], near[0][r + 1]):
        user, similarity = near[1][entry], near[2][entry]
        mean, link, first = means[user], int64(starts[user + 1]) - 1, int64(starts[user])
        while link >= first and items[uint64(link)] >= frontier:
            item = items[uint64(link)]
            heard = tally[item, 0]
            weight = similarity * (heard < k)
            touched[uint64(count)] = item
            count += heard == 0
            tally[item, 0] = heard + 1
            tally[item, 1] += weight * (ratings[uint64(link)] - mean)
            tally[item, 2] += abs(weight)
            link -= 1
        while tally[frontier, 0] >= k:
            frontier += 1
    return count


@kernel
def predict(
    near: Sparse,
    rated: Sparse,
    means: tuple[Array, Array],
    quorum: tuple[int, int],
    space: tuple[Array, Array],
    cells: Sparse,
    allowed: Array,
    top: tuple[Array, Array],
) -> None:
    """Write the predictions for `cells` into them (-inf: too few neighbors), and list the best other items.

    `means` are all users' and the rows' own. The tally in `space` is all 0 before and after.
    """
    (k, min_neighbors), (tally, keys), (starts, columns, out) = quorum, space, cells
    for r in range(len(starts) - 1):
        touched, base = _listen(near, r, rated, means[0], k, tally, keys), means[1][r]
        for cell in range(starts[r], starts[r + 1]):
            item = min(columns[cell], len(tally) - 1)
            enough = min(tally[item, 0], k) >= min_neighbors
            out[cell] = base + tally[item, 1] / tally[item, 2] if enough else -np.inf
        for cell in range(starts[r], starts[r + 1]):
            tally[min(columns[cell], len(tally) - 1), 0] = 0
        count = int64(0)
        for j in range(touched):
            item = uint64(keys[j])
            keys[uint64(count)] = pack(np.float32(base + tally[item, 1] / tally[item, 2]), item)
            count += (min(tally[item, 0], k) >= min_neighbors) & (len(allowed) == 0 or allowed[item])
            tally[item, 0] = tally[item, 1] = tally[item, 2] = 0
        choose(keys, count if top[0].shape[1] else 0, top[0][r], top[1][r])
