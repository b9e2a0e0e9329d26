"""The blend's ranker: a small neural network in plain arrays, with one hidden layer beside a linear term.

A network is a dictionary of `features` (the names of its inputs), `feature_means`, `feature_scales`,
`hidden_weights`, `output_weights` and `linear_weights`. The last input is a constant 1, for the biases.
Tables of features have one row a feature, and one column a candidate.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likemind.kernels import network as kernels
from likemind.kernels.arrays import Array, contiguous
from likemind.kernels.network import LARGEST_LOGIT, Batches, Parameters
from likemind.models.base import Arrays

HIDDEN_UNITS = 24
CLIPPED_AT = 12  # standard deviations, so that an unheard-of history cannot run off with the score
CONSTANT_BELOW = 1e-4  # a feature that varied less in training is scaled to nothing


class Schedule(NamedTuple):
    """How long a network learns, and how strongly its weights are held down."""

    steps: int
    weight_decay: float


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


def scaling(names: list[str], means: Array, deviations: Array) -> Arrays:
    """The part of a network that standardizes its features."""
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


def train(batches: Batches, usable: Array, schedule: Schedule, random: np.random.Generator) -> Arrays:
    """Weights that minimize the weighted log loss of the batches whose numbers are `usable`, by AdamW."""
    n_inputs = batches.inputs.shape[1]
    first = np.zeros((HIDDEN_UNITS + 1, n_inputs), np.float32)
    first[:-1] = random.standard_normal((HIDDEN_UNITS, n_inputs)) / n_inputs**0.5
    output = np.zeros(HIDDEN_UNITS, np.float32)
    epochs = np.tile(usable, (schedule.steps // len(usable) + 1, 1))
    order = random.permuted(epochs, axis=1).ravel()[: schedule.steps]
    kernels.train(Parameters(first, output), batches, order, schedule.weight_decay)
    return {
        "hidden_weights": first[:-1].T.copy(),
        "output_weights": output,
        "linear_weights": first[-1].copy(),
    }


def averaged(networks: Sequence[Arrays]) -> Arrays:
    """One network whose logit is the mean of those of several, which share their scaling."""
    return networks[0] | {
        "hidden_weights": np.hstack([one["hidden_weights"] for one in networks]),
        "output_weights": np.hstack([one["output_weights"] for one in networks]) / len(networks),
        "linear_weights": np.mean([one["linear_weights"] for one in networks], axis=0),
    }


def _sigmoid(logits: Array) -> Array:
    result: Array = 1 / (1 + np.exp(-logits.clip(-LARGEST_LOGIT, LARGEST_LOGIT)))
    return result


def _squareplus(sums: Array) -> tuple[Array, Array]:
    """The hidden units, in place, and the roots that their slopes are worked out from."""
    hidden = contiguous(sums)
    root = np.empty_like(hidden)
    kernels.squareplus(hidden, root)
    return hidden, root
