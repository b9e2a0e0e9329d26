"""The transformer in PyTorch, for training. `inference` holds its twin."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from likemind.kernels.arrays import Array
from likemind.models.base import Arrays
from likemind.models.transformer.sequences import (
    GAP_CLASSES,
    VALUE_CLASSES,
    Tokens,
    attention_inputs,
    distances,
)

INITIAL_SCALE = 0.05  # of the embeddings
EXPANSION = 2  # of the feed-forward layer. The usual 4 costs a third more time

Dropout = Callable[[Tensor], Tensor]


def _random(random: np.random.Generator, scale: float, *shape: int) -> nn.Parameter:
    return nn.Parameter(torch.from_numpy(random.standard_normal(shape, np.float32) * np.float32(scale)))


def _zeros(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.zeros(shape))


def _normalized(states: Tensor) -> Tensor:
    return functional.layer_norm(states, states.shape[-1:])


class Layer(nn.Module):
    """Attention and a feed-forward step. Order enters as a bias by distance and time, as in HSTU."""

    def __init__(self, size: int, heads: int, length: int, random: np.random.Generator) -> None:
        super().__init__()
        scale = size**-0.5
        self.project = _random(random, scale / 2, 3 * size, size)
        self.project_bias = _zeros(3 * size)
        self.merge = _random(random, scale / 8, size, size)
        self.merge_bias = _zeros(size)
        self.expand = _random(random, scale, EXPANSION * size, size)
        self.expand_bias = _zeros(EXPANSION * size)
        self.contract = _random(random, scale / 8, size, EXPANSION * size)
        self.contract_bias = _zeros(size)
        # The heads start out with ever longer memories.
        fading = torch.linspace(1.5, 0.5, heads)[:, None]
        self.distance_bias = nn.Parameter(-fading * torch.log1p(torch.arange(length)))
        self.time_slopes = _zeros(heads)

    def forward(
        self, states: Tensor, steps: Tensor, log_gaps: Tensor, masks: Tensor, dropout: Dropout
    ) -> Tensor:
        n_windows, width, _ = states.shape
        projected = functional.linear(_normalized(states), self.project, self.project_bias)
        by_head = projected.view(n_windows, width, 3, len(self.time_slopes), -1)
        queries, keys, values = by_head.permute(2, 0, 3, 1, 4)
        biases = torch.addcmul(masks[:, None], self.time_slopes[:, None, None], log_gaps[:, None])
        dot_products = (queries * keys.shape[3] ** -0.5) @ keys.transpose(2, 3)
        logits = dot_products + biases + self.distance_bias[:, steps]
        mixed = (logits.softmax(3) @ values).transpose(1, 2).reshape(states.shape)
        states = states + dropout(functional.linear(mixed, self.merge, self.merge_bias))
        hidden = functional.linear(_normalized(states), self.expand, self.expand_bias).relu()
        return states + dropout(functional.linear(hidden, self.contract, self.contract_bias))


class Network(nn.Module):
    """An item's vector, on the way in and out, is one of its own plus a projection of its content."""

    content: Tensor

    def __init__(
        self, content: Array, size: int, layers: int, heads: int, length: int, random: np.random.Generator
    ) -> None:
        super().__init__()
        n_items, n_content = content.shape
        self.register_buffer("content", torch.from_numpy(content))
        self.content_weights = _random(random, 2 * INITIAL_SCALE, n_content, size)
        self.items = _random(random, INITIAL_SCALE, n_items, size)
        self.item_bias = _zeros(n_items)
        self.values = _zeros(VALUE_CLASSES, size)
        self.gaps = _zeros(GAP_CLASSES, size)
        self.output_scale = nn.Parameter(torch.ones(size))
        self.layers = nn.ModuleList(Layer(size, heads, length, random) for _ in range(layers))

    def tensor(self, array: Array) -> Tensor:
        """An array on this network's device."""
        return torch.from_numpy(array).to(self.items.device)

    def item_vectors(self, items: Tensor) -> Tensor:
        return self.items.index_select(0, items) + self.content.index_select(0, items) @ self.content_weights

    def forward(self, windows: Tokens, item_vectors: Tensor, dropout: Dropout) -> Tensor:
        """For each use, whose item's vector is given, the vector from which the next item is predicted."""
        values = self.values.index_select(0, self.tensor(windows.values.ravel()))
        gaps = self.gaps.index_select(0, self.tensor(windows.gaps.ravel()))
        states = dropout((item_vectors + values + gaps).view(*windows.items.shape, -1))
        attention = [self.tensor(part) for part in (distances(states.shape[1]), *attention_inputs(windows))]
        for layer in self.layers:
            states = layer(states, *attention, dropout)
        return _normalized(states) * self.output_scale

    @torch.no_grad()
    def to_arrays(self) -> Arrays:
        """The weights as `inference` reads them: an item with its content folded in, and its bias last."""

        def own(module: nn.Module) -> Arrays:
            return {
                name: weights.cpu().numpy().copy() for name, weights in module.named_parameters(recurse=False)
            }

        vectors = self.items + self.content @ self.content_weights
        arrays = own(self) | {"items": torch.cat([vectors, self.item_bias[:, None]], 1).cpu().numpy()}
        del arrays["content_weights"], arrays["item_bias"]
        return arrays | {"layers": {str(place): own(layer) for place, layer in enumerate(self.layers)}}

    @torch.no_grad()
    def start_from(self, arrays: Arrays, earlier_items: Array) -> None:
        """Take over an earlier fit. Item -1 is new, and keeps its random start."""
        self.content_weights.zero_()
        known = np.flatnonzero(earlier_items >= 0)
        rows = self.tensor(arrays["items"][earlier_items[known]])
        self.items[self.tensor(known)] = rows[:, :-1]
        self.item_bias[self.tensor(known)] = rows[:, -1]
        for name in ("values", "gaps", "output_scale"):
            getattr(self, name).copy_(torch.tensor(arrays[name]))
        for layer, weights in zip(self.layers, arrays["layers"].values(), strict=True):
            layer.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
