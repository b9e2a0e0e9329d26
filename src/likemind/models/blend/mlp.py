"""A small neural network in plain arrays: one hidden layer beside a linear term."""

import numpy as np

from likemind.kernels.arrays import Array
from likemind.kernels.pool import chunks, parallel_map
from likemind.models.base import Arrays

HIDDEN = 32
COPIES = 2  # trained apart, side by side, and averaged
BATCH = 1024
RATE = 0.01
DECAY = 0.05


def chances(network: Arrays, features: Array) -> Array:
    """One for each row of features, which lie along the last axis."""
    rows = features.reshape(-1, features.shape[-1])
    sums = np.empty(len(rows), np.float32)
    for start in range(0, len(rows), BATCH):
        inputs = _standardized(network, rows[start : start + BATCH])
        hidden = _activate(inputs @ network["first"])[0]
        sums[start : start + BATCH] = hidden @ network["second"] + inputs @ network["direct"]
    return _sigmoid(sums).reshape(features.shape[:-1])


def slopes(network: Arrays, features: Array) -> Array:
    """The derivative of each row's chance by each feature."""
    steepness = _activate(_standardized(network, features) @ network["first"])[1]
    by_input = (steepness * network["second"]) @ network["first"].T + network["direct"]
    chance = chances(network, features)[:, None]
    result: Array = chance * (1 - chance) * by_input[:, :-1] / network["spread"]
    return result


def _sigmoid(values: Array) -> Array:
    chance: Array = 1 / (1 + np.exp(-values.clip(-80, 80)))
    return chance


def train(features: Array, targets: Array, weights: Array, steps: int, seed: int) -> Arrays:
    """Minimize the weighted log loss by AdamW."""
    spread = features.std(axis=0, dtype=np.float64)
    network = {
        "center": features.mean(axis=0, dtype=np.float64).astype(np.float32),
        "spread": np.where(spread > 1e-4, spread, 1e30).astype(np.float32),
    }
    inputs = _standardized(network, features)
    targets, weights = targets.astype(np.float32), (weights / weights.mean() / BATCH).astype(np.float32)

    def one_copy(number: int, _: int) -> tuple[Array, Array, Array]:
        random, width = np.random.default_rng([seed, number]), inputs.shape[1]
        flat = np.zeros((width + 1) * HIDDEN + width, np.float32)
        gradient, mean, square = np.zeros_like(flat), np.zeros_like(flat), np.zeros_like(flat)
        (first, second, direct), (by_first, by_second, by_direct) = (
            _parts(flat, width),
            _parts(gradient, width),
        )
        first += random.standard_normal(first.shape) / width**0.5
        for step in range(1, steps + 1):
            rows = random.integers(len(inputs), size=BATCH)
            batch = inputs.take(rows, axis=0)
            hidden, steepness = _activate(batch @ first)
            errors = (_sigmoid(hidden @ second + batch @ direct) - targets[rows]) * weights[rows]
            steepness *= errors[:, None]
            by_first[:], by_second[:], by_direct[:] = (
                batch.T @ steepness * second,
                errors @ hidden,
                errors @ batch,
            )
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            rate = RATE * (1 - step / (steps + 1))
            flat -= rate * (
                mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-6) + DECAY * flat
            )
        return first, second / COPIES, direct / COPIES

    firsts, seconds, directs = zip(*parallel_map(one_copy, chunks(COPIES, 1), "Learning"), strict=True)
    return network | {
        "first": np.hstack(firsts),
        "second": np.hstack(seconds),
        "direct": np.sum(directs, axis=0),
    }


def _parts(flat: Array, width: int) -> tuple[Array, Array, Array]:
    first, second, direct = np.split(flat, [width * HIDDEN, (width + 1) * HIDDEN])
    return first.reshape(width, HIDDEN), second, direct


def _standardized(network: Arrays, features: Array) -> Array:
    """With a last column of ones. Clipping keeps an unheard-of history from running off with the score."""
    inputs = np.ones((len(features), features.shape[1] + 1), np.float32)
    np.clip((features - network["center"]) / network["spread"], -12, 12, out=inputs[:, :-1])
    return inputs


def _activate(sums: Array) -> tuple[Array, Array]:
    """Squareplus (Barron 2021) and its derivative. It is smooth, so rounding never flips a decision."""
    root = sums * sums
    root += 0.25
    np.sqrt(root, out=root)
    hidden = sums + root
    return hidden, np.divide(hidden, root, out=root)
