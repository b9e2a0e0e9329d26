"""The items most like some seed items, by behavior and content at once."""

from typing import NamedTuple

import numpy as np

from likemind.kernels.arrays import Array, Csr, Pattern
from likemind.kernels.jit import arithmetic, int64, kernel, uint64
from likemind.kernels.select import pack, write_best

# The columns of the scratch table `sums`, which has a row for each item.
CO_USE = 0
SUPPORT = 1  # how many groups have both items
COSINE = 2
IS_CANDIDATE = 3
SUM_COLUMNS = 4

CHANCE_FLOOR = 0.02  # what is left of co-use that chance explains in full: it ranks last, and not nowhere
# With these two, one shared user counts for 0.02 of the full weight, five for 0.46, and fifty for 0.91.
COINCIDENCE = 0.9
SUPPORT_SHRINKAGE = 4


class Behavior(NamedTuple):
    """Who used the seeds, and what else they used. `models.related.co_use.CoUse` describes the fields."""

    seed_groups: Csr
    members: Csr
    scales: Array
    exposures: Array
    shares: Array
    timings: Array


class Text(NamedTuple):
    """The seeds' terms, and who else has them.

    Attributes:
        seed_terms: Seeds by terms.
        holders: Terms by items.
        changed: The items whose entries in `holders` are out of date.
        changed_holders: Terms by items, with the entries of those items alone.
    """

    seed_terms: Csr
    holders: Csr
    changed: Array
    changed_holders: Csr


class Mix(NamedTuple):
    """score = behavior * (behavior_weight + agreement_weight * cosine^2) + content_weight * cosine^2

    Attributes:
        behavior_weights: One for each item. A pair takes the larger of its two.
        agreement_weight: One for all.
        content_weights: One for each item. A pair takes that of the listed item.
    """

    behavior_weights: Array
    agreement_weight: float
    content_weights: Array


class Neighbors(NamedTuple):
    """Tables of seeds by places, best first.

    Attributes:
        numbers: The items, and -1 past the end.
        scores: Their scores.
        behavior_alone: What each score would be if the two texts had nothing in common.
        content_alone: What it would be if nobody had used both items.
    """

    numbers: Array
    scores: Array
    behavior_alone: Array
    content_alone: Array


@kernel
def add_product(left: Csr, right: Csr, table: Array) -> None:
    """table += left @ right, both sparse. Columns of `left` past the rows of `right` count as 0."""
    starts, columns, values = right
    for r in range(len(table)):
        row = table[r]
        for entry in range(left.indptr[r], left.indptr[r + 1]):
            middle = left.indices[entry]
            weight = left.data[entry]
            if middle + 1 < len(starts):
                for link in range(starts[middle], starts[middle + 1]):
                    row[columns[link]] += weight * values[link]


@kernel
def _accumulate(left: Csr, right: Csr, r: int, column: int, sums: Array, touched: Array, count: int) -> int:
    """Add row r of left @ right to a column of `sums`. Append new items to `touched`, and give its length."""
    starts, items, values = right
    support = np.float32(column == CO_USE)
    for entry in range(left.indptr[r], left.indptr[r + 1]):
        middle = left.indices[entry]
        weight = left.data[entry]
        if weight > 0 and middle + 1 < len(starts):
            for link in range(starts[middle], starts[middle + 1]):
                item = items[link]
                touched[uint64(count)] = item
                count += sums[item, IS_CANDIDATE] == 0
                sums[item, IS_CANDIDATE] = 1
                sums[item, uint64(column)] += weight * values[link]
                sums[item, SUPPORT] += support
    return count


@arithmetic
def _measure_behavior(behavior: Behavior, seed: int, sums: Array, touched: Array, count: int) -> None:
    """Turn each touched item's co-use into a cosine, less what chance explains, and shrunk by its support."""
    _, _, scales, exposures, shares, timings = behavior
    for place in range(count):
        item = touched[place]
        expected = np.float32(0)
        for period in range(shares.shape[1]):
            expected += exposures[seed, period] * shares[item, period]
        same_time = np.float32(0)
        for period in range(timings.shape[1]):
            same_time += timings[seed, period] * timings[item, period]
        observed = sums[item, CO_USE]
        excess = max((observed - expected) * (np.float32(1) - same_time), np.float32(CHANCE_FLOOR) * observed)
        support = sums[item, SUPPORT]
        confidence = (support - np.float32(COINCIDENCE)) / (support + np.float32(SUPPORT_SHRINKAGE))
        sums[item, CO_USE] = excess * scales[seed] * scales[item] * confidence


@kernel
def similar_top(
    seeds: Array,
    behavior: Behavior,
    text: Text,
    mix: Mix,
    barred: Pattern,
    allowed: Array,
    sums: Array,
    touched: Array,
    keys: Array,
    out: Neighbors,
) -> None:
    """Select each seed's best other items. A seed costs what it touches.

    `barred` holds items that each seed may not have, and `allowed` marks the items open to all. `sums` is
    all 0 before and after.
    """
    behavior_weights, agreement_weight, content_weights = mix
    for r in range(len(seeds)):
        seed = int64(seeds[r])
        count = _accumulate(behavior.seed_groups, behavior.members, r, int64(CO_USE), sums, touched, int64(0))
        _measure_behavior(behavior, seed, sums, touched, count)
        count = _accumulate(text.seed_terms, text.holders, r, int64(COSINE), sums, touched, count)
        for item in text.changed:
            sums[item, COSINE] = 0
        count = _accumulate(text.seed_terms, text.changed_holders, r, int64(COSINE), sums, touched, count)

        sums[seed, IS_CANDIDATE] = 0
        for entry in range(barred.indptr[r], barred.indptr[r + 1]):
            sums[barred.indices[entry], IS_CANDIDATE] = 0
        n_keys = int64(0)
        for place in range(count):
            item = touched[place]
            squared_cosine = sums[item, COSINE] * sums[item, COSINE]
            weight = max(behavior_weights[seed], behavior_weights[item])
            weight += np.float32(agreement_weight) * squared_cosine
            score = weight * sums[item, CO_USE] + content_weights[item] * squared_cosine
            keys[uint64(n_keys)] = pack(score, item)
            n_keys += (score > 0) & (sums[item, IS_CANDIDATE] > 0) & allowed[item]
        write_best(keys, n_keys, out.numbers[r], out.scores[r])

        for place in range(min(n_keys, out.numbers.shape[1])):
            best = out.numbers[r, place]
            out.behavior_alone[r, place] = (
                max(behavior_weights[seed], behavior_weights[best]) * sums[best, CO_USE]
            )
            out.content_alone[r, place] = content_weights[best] * sums[best, COSINE] * sums[best, COSINE]
        for place in range(count):
            for column in range(SUM_COLUMNS):
                sums[touched[place], column] = 0
