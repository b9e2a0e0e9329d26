"""The blend's ranker: a small neural network in plain arrays, with one hidden layer beside a linear term.

A network is a dictionary of `features` (the names of its inputs), `feature_means`, `feature_scales`,
`hidden_weights`, `output_weights` and `linear_weights`. The last input is a constant 1, for the biases.
Tables of features have one row a feature, and one column a candidate.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likemind.kernels.arrays import Array, contiguous
from likemind.kernels.network import squareplus, take_rows
from likemind.models.base import Arrays

HIDDEN_UNITS = 24
BATCH = 1024
LEARNING_RATE = 0.01  # at the first step; it falls to 0 at the last
MOMENTUM_DECAY = 0.9  # Adam's beta 1
VARIANCE_DECAY = 0.99  # Adam's beta 2; training is too short for the usual 0.999
CLIPPED_AT = 12  # standard deviations, so that an unheard-of history cannot run off with the score
CONSTANT_BELOW = 1e-4  # a feature that varied less in training is scaled to nothing
LARGEST_LOGIT = 80  # past it, exp overflows in single precision


class Schedule(NamedTuple):
    """How long a network learns, and how strongly its weights are held down."""

    steps: int
    weight_decay: float


class TrainingSet(NamedTuple):
    """Standardized inputs with one row an example, and each example's label and weight."""

    inputs: Array
    labels: Array
    weights: Array


class _Parameters(NamedTuple):
    """Views of one flat array, which the optimizer updates at once."""

    hidden: Array
    output: Array
    linear: Array

    @classmethod
    def of(cls, flat: Array, n_inputs: int) -> "_Parameters":
        hidden, output, linear = np.split(flat, [n_inputs * HIDDEN_UNITS, (n_inputs + 1) * HIDDEN_UNITS])
        return cls(hidden.reshape(n_inputs, HIDDEN_UNITS), output, linear)


def probabilities(network: Arrays, features: Array) -> Array:
    """The probability of a hit for each candidate."""
    inputs = standardized(network, features)
    hidden, _ = _squareplus(network["hidden_weights"].T @ inputs)
    return _sigmoid(network["output_weights"] @ hidden + network["linear_weights"] @ inputs)


def gradients(network: Arrays, features: Array) -> Array:
    """The derivative of each candidate's probability by each of its features."""
    inputs = standardized(network, features)
    hidden, root = _squareplus(network["hidden_weights"].T @ inputs)
    by_hidden = hidden / root * network["output_weights"][:, None]
    by_input = network["hidden_weights"] @ by_hidden + network["linear_weights"][:, None]
    by_input *= np.abs(inputs) < CLIPPED_AT
    probability = probabilities(network, features)
    result: Array = probability * (1 - probability) * by_input[:-1] / network["feature_scales"][:, None]
    return result


def linear(weights: dict[str, float], bias: float) -> Arrays:
    """A network that is only a weighted sum of some features."""
    return {
        "features": list(weights),
        "feature_means": np.zeros(len(weights), np.float32),
        "feature_scales": np.ones(len(weights), np.float32),
        "hidden_weights": np.zeros((len(weights) + 1, 1), np.float32),
        "output_weights": np.zeros(1, np.float32),
        "linear_weights": np.array([*weights.values(), bias], np.float32),
    }


def scaling(names: list[str], tables: Sequence[Array]) -> Arrays:
    """The part of a network that standardizes the features of these tables."""
    # One feature at a time, so that the tables are never copied whole.
    rows = (
        np.concatenate([table[place] for table in tables], dtype=np.float64) for place in range(len(names))
    )
    means, deviations = np.array([(row.mean(), row.std()) for row in rows]).T
    return {
        "features": names,
        "feature_means": means.astype(np.float32),
        "feature_scales": np.where(deviations > CONSTANT_BELOW, deviations, 1e30).astype(np.float32),
    }


def standardized(network: Arrays, features: Array) -> Array:
    """The network's inputs, with a last row of ones."""
    inputs = np.empty((len(features) + 1, features.shape[1]), np.float32)
    scaled = np.subtract(features, network["feature_means"][:, None], out=inputs[:-1])
    scaled /= network["feature_scales"][:, None]
    scaled.clip(-CLIPPED_AT, CLIPPED_AT, out=scaled)
    inputs[-1] = 1
    return inputs


def train(examples: TrainingSet, usable: Array, schedule: Schedule, random: np.random.Generator) -> Arrays:
    """Weights that minimize the weighted log loss of the `usable` examples, by AdamW."""
    n_inputs = examples.inputs.shape[1]
    flat = np.zeros((n_inputs + 1) * HIDDEN_UNITS + n_inputs, np.float32)
    flat_gradient = np.zeros_like(flat)
    momentum = np.zeros_like(flat)
    variance = np.zeros_like(flat)
    weights = _Parameters.of(flat, n_inputs)
    gradient = _Parameters.of(flat_gradient, n_inputs)
    weights.hidden[:] = random.standard_normal(weights.hidden.shape) / n_inputs**0.5
    all_inputs = contiguous(examples.inputs)
    inputs = np.empty((BATCH, n_inputs), np.float32)
    steps, weight_decay = schedule
    for step in range(1, steps + 1):
        rows = usable[random.integers(len(usable), size=BATCH)]
        take_rows(all_inputs, rows, inputs)
        batch = TrainingSet(inputs, examples.labels.take(rows), examples.weights.take(rows))
        _backpropagate(weights, batch, gradient)
        momentum += (1 - MOMENTUM_DECAY) * (flat_gradient - momentum)
        variance += (1 - VARIANCE_DECAY) * (flat_gradient * flat_gradient - variance)
        unbiased_momentum = momentum / (1 - MOMENTUM_DECAY**step)
        unbiased_variance = variance / (1 - VARIANCE_DECAY**step)
        rate = LEARNING_RATE * (1 - step / (steps + 1))
        flat -= rate * (unbiased_momentum / (np.sqrt(unbiased_variance) + 1e-6) + weight_decay * flat)
    return {
        "hidden_weights": weights.hidden,
        "output_weights": weights.output,
        "linear_weights": weights.linear,
    }


def averaged(networks: Sequence[Arrays]) -> Arrays:
    """One network whose logit is the mean of those of several, which share their scaling."""
    return networks[0] | {
        "hidden_weights": np.hstack([one["hidden_weights"] for one in networks]),
        "output_weights": np.hstack([one["output_weights"] for one in networks]) / len(networks),
        "linear_weights": np.mean([one["linear_weights"] for one in networks], axis=0),
    }


def _backpropagate(weights: _Parameters, batch: TrainingSet, gradient: _Parameters) -> None:
    hidden, root = _squareplus(batch.inputs @ weights.hidden)
    predicted = _sigmoid(hidden @ weights.output + batch.inputs @ weights.linear)
    errors = (predicted - batch.labels) * batch.weights / np.float32(BATCH)
    by_hidden = np.divide(hidden, root, out=root)  # the derivative of squareplus
    by_hidden *= errors[:, None]
    gradient.hidden[:] = batch.inputs.T @ by_hidden * weights.output
    gradient.output[:] = errors @ hidden
    gradient.linear[:] = errors @ batch.inputs


def _sigmoid(logits: Array) -> Array:
    result: Array = 1 / (1 + np.exp(-logits.clip(-LARGEST_LOGIT, LARGEST_LOGIT)))
    return result


def _squareplus(sums: Array) -> tuple[Array, Array]:
    """x + sqrt(x^2 + 1/4) (Barron 2021), in place, and that root. The first over the second is its slope.

    It is smooth, so that rounding never flips a decision.
    """
    hidden = contiguous(sums)
    root = np.empty_like(hidden)
    squareplus(hidden, root)
    return hidden, root
