"""The accuracy of lists, for each user. All items are ranked: there are no sampled negatives."""

import numpy as np

from likemind.kernels.arrays import Array


def ndcg(hits: Array, counts: Array) -> Array:
    """Normalized discounted cumulative gain.

    Args:
        hits: One row a user, marking the places of their list that hit.
        counts: How many items each user has to find. With none, the value is NaN.
    """
    gains = 1 / np.log2(np.arange(2, hits.shape[1] + 2))
    ideal = np.append(np.nan, np.cumsum(gains))
    values: Array = hits @ gains / ideal[np.minimum(counts, len(gains))]
    return values


def accuracy(hits: Array, counts: Array, n: int) -> dict[str, Array]:
    """Each measure of the first n places, by its name. They are NaN for users with nothing to find."""
    hits = hits[:, :n]
    found = hits.sum(axis=1)
    ranks = np.arange(1, hits.shape[1] + 1)
    to_find = np.maximum(counts, 1)
    measures = {
        "ndcg": ndcg(hits, counts),
        "precision": found / n,
        "recall": found / to_find,
        "map": (hits * np.cumsum(hits, axis=1) / ranks).sum(axis=1) / np.minimum(to_find, n),
        "mrr": (hits / ranks).max(axis=1),
        "hit_rate": found > 0,
    }
    return {name: np.where(counts > 0, values, np.nan) for name, values in measures.items()}
