"""Pearson correlation between users, and the walk that finds each item's best neighbors."""

import numpy as np

from likemind.kernels.arrays import Array, Sparse
from likemind.kernels.jit import int64, kernel, uint64
from likemind.kernels.machine import add_row, never_inline, prefetch, read_ahead
from likemind.kernels.select import LOW_BITS, NOTHING, choose, descending, pack, reaching, scan

CONSTANT = 1e-11  # a spread this small beside the sum of squares is rounding, not variation
UNRELATED = 1e-9
SUMS = 8  # six, and two more to fill a vector
AHEAD = 4
CACHED = 1 << 21  # ratings that stay in the processor's cache, where more fetching only costs
# For each item and one more, the neighbors heard and their two sums, all 0 before and after; a workspace;
# and whether an item's next neighbor counts, as 1 or 0, because a test would often be mispredicted.
Tally = tuple[Array, Array, tuple[Array, Array], Array]


@kernel
def _add(sums: Array, user: int, mine: float, theirs: float) -> None:
    add_row(sums, user, (1, mine, mine * mine, theirs, theirs * theirs, mine * theirs, 0, 0))


@kernel
def sum_with_all(query: Sparse, r: int, raters: Sparse, sums: Array) -> None:
    """The six sums of a correlation, over shared items, between row r and every user."""
    never_inline()
    starts, users, ratings = raters
    for entry in range(query[0][r], query[0][r + 1]):
        item, mine = query[1][entry], query[2][entry]
        for link in range(starts[item], starts[item + 1]):
            _add(sums, users[link], mine, ratings[link])


@kernel
def sum_with_some(
    query: Sparse, r: int, rated: Sparse, users: Array, space: tuple[Array, Array], sums: Array
) -> None:
    """The same sums with the given users only. The first of `space` is all 0 before and after."""
    never_inline()
    (starts, items, ratings), (mine, shared) = rated, space
    for entry in range(query[0][r], query[0][r + 1]):
        mine[query[1][entry]] = entry + 1
    for place in range(len(users)):
        read_ahead(rated, users, place, len(users))
        count = uint64(0)
        for link in range(starts[users[place]], starts[users[place] + 1]):
            shared[count] = link
            count += uint64(mine[items[link]] != 0)
        for j in range(count):
            _add(sums, place, query[2][uint64(mine[items[shared[j]]] - 1)], ratings[shared[j]])
    for entry in range(query[0][r], query[0][r + 1]):
        mine[query[1][entry]] = 0


@kernel
def _sums_at(sums: Array, user: int) -> tuple[float, ...]:
    at = SUMS * int64(user)
    n, x, xx = sums[uint64(at)], sums[uint64(at + 1)], sums[uint64(at + 2)]
    return n, x, xx, sums[uint64(at + 3)], sums[uint64(at + 4)], sums[uint64(at + 5)]


@kernel
def _correlate(sums: Array, count: int, shrinkage: float, negatives: bool, out: Array) -> None:
    """0 where there is no similarity. With no branch, the loop runs on several users at once."""
    for j in range(count):
        n, x, xx, y, yy, xy = _sums_at(sums, j)
        n, x, y = np.float64(n), np.float64(x), np.float64(y)
        mine, theirs = n * xx - x * x, n * yy - y * y
        correlation = (n * xy - x * y) / np.sqrt(mine * theirs)
        varies = (mine > CONSTANT * n * xx) & (theirs > CONSTANT * n * yy)
        related = (correlation > UNRELATED) | (negatives & (correlation < -UNRELATED))
        similarity = correlation * (n / (n + shrinkage))
        out[j] = similarity if varies & related else 0.0


@kernel
def rank_neighbors(
    sums: Array, rules: tuple[int, float, bool], found: tuple[Array, Array], keys: Array
) -> int:
    """Put the places with enough overlap and their similarities in `found`, and sort the neighbors among
    those into `keys`. It clears the sums.
    """
    never_inline()
    (min_overlap, shrinkage, negatives), (places, similarities) = rules, found
    for place in range(len(places)):
        keys[place] = place if sums[uint64(SUMS * place)] >= min_overlap else -1
    count = reaching(keys, len(places), int64(0))
    for j in range(count):
        places[j], six = keys[j], _sums_at(sums, keys[j])
        for column in range(6):
            sums[uint64(SUMS * j + column)] = six[column]
    _correlate(sums, count, shrinkage, negatives, similarities)
    for at in range(len(sums)):
        sums[at] = 0
    for j in range(count):  # single precision makes correlations that are equal on paper tie
        keys[j] = pack(np.float32(abs(similarities[j])), j) if similarities[j] else NOTHING
    kept = reaching(keys, count, NOTHING + 1)
    descending(keys, kept, int64(4))
    return kept


@kernel
def neighbors(
    query: Sparse,
    rated: Sparse,
    raters: Sparse,
    candidates: Array,
    barred: tuple[Array, Array],
    rules: tuple[int, float, bool],
    space: tuple[tuple[Array, Array], Array, tuple[Array, Array], Array],
    out: Sparse,
) -> None:
    """Each row's neighbors, strongest first, among its candidates or (with no columns of them) everyone.

    `barred` holds each row's own number and the users whom no row may have. Candidates ascend from any -1s,
    and were drawn without the barred.
    """
    (owners, erased), (mine, sums, found, keys) = barred, space
    out[0][0] = filled = 0
    for r in range(len(owners)):
        users = candidates[r]
        while len(users) and users[0] < 0:
            users = users[1:]
        if query[0][r + 1] - query[0][r] >= rules[0]:
            if candidates.shape[1]:
                sum_with_some(query, r, rated, users, mine, sums)
            else:
                sum_with_all(query, r, raters, sums)
                for user in erased:
                    sums[SUMS * user] = 0
                if owners[r] >= 0:
                    sums[SUMS * owners[r]] = 0
            for j in range(rank_neighbors(sums, rules, found, keys)):
                at = uint64(LOW_BITS - (keys[j] & LOW_BITS))
                place, out[2][filled] = found[0][at], found[1][at]
                out[1][filled] = users[place] if len(users) else place
                filled += 1
        out[0][r + 1] = filled


@kernel
def _fetch_end(rated: Sparse, user: int) -> None:
    """Start loading a user's last entries, which would otherwise be waited for."""
    last, depth = int64(rated[0][user + 1]) - 1, 256 if len(rated[1]) > CACHED else 32
    for link in range(last, max(last - depth, int64(rated[0][user]) - 16), -16):
        prefetch(rated[1], link)
        prefetch(rated[2], link)


@kernel
def _listen(near: Sparse, r: int, rated: Sparse, means: Array, k: int, space: Tally) -> int:
    """Tally each item's first k neighbors, and say how many ratings the neighbors have in all.

    Popular items have the low numbers and fill up soon, so a neighbor's items are read from the end,
    down to the first item that is still open.
    """
    never_inline()
    (starts, items, ratings), (heard, tally, _, counts) = rated, space
    frontier, total, last = uint64(0), uint64(0), int64(near[0][r + 1]) - 1
    for entry in range(near[0][r], near[0][r + 1]):
        _fetch_end(rated, near[1][uint64(min(entry + AHEAD, last))])
        user, similarity = near[1][entry], near[2][entry]
        mean, link, first = means[user], uint64(starts[user + 1]), uint64(starts[user])
        total += link - first
        while link > first and items[link - uint64(1)] >= frontier:
            link -= uint64(1)
            item = items[link]
            weight = counts[heard[item]] * similarity
            heard[item] += 1
            add_row(tally, item, (weight * (ratings[link] - mean), abs(weight)))
        while heard[frontier] >= k:
            frontier += uint64(1)
    return int64(total)


@kernel
def _prediction(heard: Array, tally: Array, item: int, base: float, quorum: tuple[int, int]) -> np.float32:
    prediction = np.float32(base + tally[uint64(2 * item)] / tally[uint64(2 * item + 1)])
    return prediction if min(heard[uint64(item)], quorum[0]) >= quorum[1] else np.float32(-np.inf)


@kernel
def predict(
    near: Sparse,
    rated: Sparse,
    means: tuple[Array, Array],
    quorum: tuple[int, int],
    space: Tally,
    cells: Sparse,
    allowed: Array,
    top: tuple[Array, Array],
) -> None:
    """Write the predictions for `cells` into them (-inf: too few neighbors), and list the best other items.

    `means` are all users' and the rows' own.
    """
    (heard, tally, (keys, row), _), (starts, columns, out), n = space, cells, top[0].shape[1]
    width = len(heard) - 1
    for r in range(len(starts) - 1):
        total, base = _listen(near, r, rated, means[0], quorum[0], space), means[1][r]
        for cell in range(starts[r], starts[r + 1]):
            out[cell] = _prediction(heard, tally, min(int64(columns[cell]), width), base, quorum)
        for cell in range(starts[r], starts[r + 1]):
            heard[min(columns[cell], width)] = 0
        count = int64(0)
        if total < width:  # revisiting the neighbors' items beats scanning all
            for user in near[1][near[0][r] : near[0][r + 1]]:
                for link in range(rated[0][user], rated[0][user + 1]):
                    item = int64(rated[1][link])
                    score = _prediction(heard, tally, item, base, quorum)
                    keys[count] = pack(score, item)
                    count += int64((score > -np.inf) & (len(allowed) == 0 or allowed[item]))
                    heard[item] = tally[2 * item] = tally[2 * item + 1] = 0
        else:
            for item in range(width):
                row[item] = _prediction(heard, tally, item, base, quorum)
            heard[:], tally[:] = 0, 0
            count = scan(row[:width], allowed, np.float32(-np.inf), n, (keys, row[width:])) if n else 0
        choose(keys, count if n else 0, top[0][r], top[1][r])
