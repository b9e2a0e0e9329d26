"""The blend's network: its activation, and the whole of its training, which so needs no GIL."""

from typing import NamedTuple

import numpy as np

from likemind.kernels.arrays import Array
from likemind.kernels.jit import arithmetic, kernel

LEARNING_RATE = 0.01  # at the first step; it falls to 0 at the last
MOMENTUM_DECAY = 0.9  # Adam's beta 1
VARIANCE_DECAY = 0.99  # Adam's beta 2; training is too short for the usual 0.999
ADAM_MARGIN = 1e-6
LARGEST_LOGIT = 80  # past it, exp overflows in single precision


class Batches(NamedTuple):
    """Examples in batches of one size.

    Attributes:
        inputs: Batches by inputs by examples.
        labels: Batches by examples: 1 for a hit, and else 0.
        weights: Likewise, each example's share of its batch's loss.
    """

    inputs: Array
    labels: Array
    weights: Array


class Parameters(NamedTuple):
    """The weights of a network, or one figure for each of them.

    Attributes:
        first: Units by inputs: a row for each hidden unit, and a last one for the linear term.
        output: One for each hidden unit.
    """

    first: Array
    output: Array


@kernel
def squareplus(sums: Array, roots: Array) -> None:
    """Turn each x of `sums` into x + sqrt(x^2 + 1/4) (Barron 2021), and keep that root.

    The first over the second is its slope. It is smooth, so that rounding never flips a decision.
    """
    for unit in range(len(sums)):
        for example in range(sums.shape[1]):
            value = sums[unit, example]
            root = np.sqrt(value * value + np.float32(0.25))
            roots[unit, example] = root
            sums[unit, example] = value + root


@arithmetic
def backpropagate(
    network: Parameters, batches: Batches, batch: int, units: Array, slopes: Array, gradient: Parameters
) -> None:
    """The gradient of one batch's weighted log loss. `units` and `slopes` are scratch: units by examples."""
    n_hidden = len(network.output)
    inputs = batches.inputs[batch]
    np.dot(network.first, inputs, units)
    squareplus(units[:n_hidden], slopes)
    logits = units[n_hidden]
    for unit in range(n_hidden):
        weight = network.output[unit]
        for example in range(len(logits)):
            logits[example] += weight * units[unit, example]
    errors = slopes[n_hidden]
    for example in range(len(logits)):
        odds_against = np.exp(min(-logits[example], np.float32(LARGEST_LOGIT)))
        probability = np.float32(1) / (np.float32(1) + odds_against)
        errors[example] = (probability - batches.labels[batch, example]) * batches.weights[batch, example]
    for unit in range(n_hidden):
        weight = network.output[unit]
        total = np.float32(0)
        for example in range(len(errors)):
            product = errors[example] * units[unit, example]
            total += product
            slopes[unit, example] = weight * product / slopes[unit, example]
        gradient.output[unit] = total
    np.dot(slopes, inputs.T, gradient.first)


@arithmetic
def _adam_step(values: Array, gradient: Array, moments: Array, step: int, rate: float, decay: float) -> None:
    """AdamW on flat arrays. The rows of `moments` are running means of the gradient and its square."""
    momentum_scale = np.float32(1 / (1 - MOMENTUM_DECAY**step))
    variance_scale = np.float32(1 / (1 - VARIANCE_DECAY**step))
    for j in range(len(values)):
        moments[0, j] += np.float32(1 - MOMENTUM_DECAY) * (gradient[j] - moments[0, j])
        moments[1, j] += np.float32(1 - VARIANCE_DECAY) * (gradient[j] * gradient[j] - moments[1, j])
        deviation = np.sqrt(variance_scale * moments[1, j]) + np.float32(ADAM_MARGIN)
        change = momentum_scale * moments[0, j] / deviation + np.float32(decay) * values[j]
        values[j] -= np.float32(rate) * change


@kernel
def train(network: Parameters, batches: Batches, order: Array, weight_decay: float) -> None:
    """Improve a network in place, with one step for each batch number in `order`."""
    first, output = network
    units = np.empty((len(first), batches.inputs.shape[2]), np.float32)
    slopes = np.empty_like(units)
    gradient = Parameters(np.empty_like(first), np.empty_like(output))
    first_moments = np.zeros((2, first.size), np.float32)
    output_moments = np.zeros((2, output.size), np.float32)
    for step in range(1, len(order) + 1):
        backpropagate(network, batches, order[step - 1], units, slopes, gradient)
        rate = LEARNING_RATE * (1 - step / (len(order) + 1))
        _adam_step(first.ravel(), gradient.first.ravel(), first_moments, step, rate, weight_decay)
        _adam_step(output, gradient.output, output_moments, step, rate, weight_decay)
