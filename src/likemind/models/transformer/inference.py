"""The transformer's forward pass in NumPy, so that a machine without PyTorch can serve it."""

import numpy as np

from likemind.kernels.arrays import Array
from likemind.models.base import Arrays
from likemind.models.transformer.sequences import Tokens, attention_inputs, distances

NORM_MARGIN = 1e-5  # PyTorch's, in layer normalization


def encode(arrays: Arrays, windows: Tokens) -> Array:
    """For each window, the vector from which the item after its last use is predicted."""
    states = (
        arrays["items"][windows.items, :-1] + arrays["values"][windows.values] + arrays["gaps"][windows.gaps]
    )
    log_gaps, masks = attention_inputs(windows)
    steps = distances(windows.items.shape[1])
    layers = list(arrays["layers"].values())
    for layer in layers:
        # Nothing reads the last layer's other places.
        wanted = np.s_[-1:] if layer is layers[-1] else np.s_[:]
        by_distance = layer["distance_bias"][:, steps[wanted]]
        by_time = layer["time_slopes"][:, None, None] * log_gaps[:, None, wanted]
        biases = by_distance + by_time + masks[:, None, wanted]
        states = states[:, wanted] + _attend(layer, _normalized(states), biases)
        hidden = np.maximum(_affine(_normalized(states), layer["expand"], layer["expand_bias"]), 0)
        states += _affine(hidden, layer["contract"], layer["contract_bias"])
    vectors: Array = _normalized(states[:, -1]) * arrays["output_scale"]
    return vectors


def _attend(layer: Arrays, states: Array, biases: Array) -> Array:
    """Multi-head attention for the last places of each window: as many as `biases` has rows for."""
    n_windows, n_heads, n_wanted, width = biases.shape
    projected = _affine(states, layer["project"], layer["project_bias"])
    by_head = projected.reshape(n_windows, width, 3, n_heads, -1)
    queries, keys, values = by_head.transpose(2, 0, 3, 1, 4)
    logits = queries[:, :, -n_wanted:] @ keys.swapaxes(2, 3) / np.float32(keys.shape[3] ** 0.5) + biases
    weights = np.exp(logits - logits.max(axis=3, keepdims=True))
    mixed = (weights @ values) / weights.sum(axis=3, keepdims=True)
    return _affine(mixed.swapaxes(1, 2).reshape(n_windows, n_wanted, -1), layer["merge"], layer["merge_bias"])


def _affine(states: Array, weights: Array, bias: Array) -> Array:
    """As one matrix product, which is several times faster than one for each window."""
    flat: Array = states.reshape(-1, states.shape[-1]) @ weights.T + bias
    return flat.reshape(*states.shape[:-1], -1)


def _normalized(states: Array) -> Array:
    centered = states - states.mean(axis=-1, keepdims=True)
    normalized: Array = centered / np.sqrt(np.square(centered).mean(axis=-1, keepdims=True) + NORM_MARGIN)
    return normalized
