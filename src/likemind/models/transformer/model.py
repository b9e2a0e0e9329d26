"""The settings of `transformer`, and how it fits, scores and explains."""

from importlib.util import find_spec
from typing import Any

import numpy as np
from pydantic import model_validator

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Indices
from likemind.data.histories import Histories
from likemind.data.queries import Queries
from likemind.errors import InputError
from likemind.kernels.arrays import Array
from likemind.kernels.pool import chunks
from likemind.models.base import NANOSECOND, Arrays, Evidence, Model, setting
from likemind.models.core.linalg import inverse_power, randomized_svd
from likemind.models.core.scores import Factors, Scores
from likemind.models.core.weighting import item_evidence
from likemind.models.related.text_index import text_index_of
from likemind.models.transformer.inference import encode
from likemind.models.transformer.sequences import in_order, readable, windows_before
lazy from likemind.models.transformer.training import Trainer

CONTENT_SIZE = 256  # singular vectors of the items' words, genres and tags
SPARSE_BELOW = 50  # uses an item, on average. With fewer, the network needs more dropout
DISLIKE_PUSH = 1.5  # how far a dislike moves the state, whose length is about the root of the size
ENCODED_ROWS = 128  # at a time, so that their states stay in the cache
COST_PER_USE = 1.5 * NANOSECOND  # for each epoch, and each of size * size * layers
USUAL_EPOCHS = 40  # before training stops


class Transformer(Model):
    """score(u, j) = state(u) . vector(j) + bias(j), where a causal transformer reads u's last uses

    SASRec (Kang and McAuley 2018) with a sampled softmax loss. In place of positions, attention has a bias
    by distance and by time (Zhai 2024). An item's vector includes a projection of its genres, tags and words.
    It does not read a dislike, which moves the state away from that item's vector instead.
    """

    name = "transformer"
    incremental = True
    ordered = True
    by_items = True

    size: int = setting(64, "Length of each vector", ge=4, le=1024)
    layers: int = setting(2, "Layers of attention", ge=1, le=12)
    heads: int = setting(2, "Heads of attention, among which the size is divided", ge=1, le=16)
    length: int = setting(50, "How many of a user's last uses it reads", ge=2, le=500)
    dropout: float | None = setting(None, "Share of the states dropped in training", ge=0, le=0.9)
    epochs: int = setting(
        100, "The most passes over the data; it stops once held-out uses gain nothing", ge=1
    )
    seed: int = setting(0, "Seed of the training", ge=0)

    @model_validator(mode="after")
    def _heads_divide_size(self) -> Transformer:
        if self.size % self.heads:
            raise InputError(f"the size {self.size} must be a multiple of the {self.heads} heads")
        return self

    def defaults(self, data: Dataset) -> dict[str, Any]:
        uses_per_item = data.popularity.sum() / max(int(np.count_nonzero(data.popularity)), 1)
        return {"dropout": 0.4 if uses_per_item < SPARSE_BELOW else 0.15}

    def missing_requirement(self, data: Dataset) -> str | None:
        if data.events.times is None:
            return "a column of times"
        return (
            None
            if find_spec("torch")
            else 'PyTorch to train. From the likemind folder: pip install ".[neural]"'
        )

    def memory(self, data: Dataset) -> float:
        # The weights, their average, the best of those, two gradients, and Adam's two moments.
        return 4.0 * len(data.items) * (7 * self.size + CONTENT_SIZE) + 100.0 * len(data.events.items)

    def cost(self, data: Dataset, n_queries: int) -> float:
        epochs = min(self.epochs, USUAL_EPOCHS)
        return COST_PER_USE * epochs * self.size**2 * self.layers * len(data.events.items)

    def fit(self, data: Dataset) -> Arrays:
        trainer = self._trainer(data)
        arrays, epochs = trainer.fit()
        return arrays | {"trained": np.array([epochs, len(trainer.uses.items)])}

    def refit(self, arrays: Arrays, data: Dataset, earlier_items: Indices) -> Arrays:
        """Go on from the earlier weights, for longer the more of the data is new."""
        trainer = self._trainer(data)
        trainer.start_from(arrays, earlier_items)
        epochs, earlier_uses = arrays["trained"].tolist()
        n_uses = len(trainer.uses.items)
        further = int(np.clip(np.ceil(2 * epochs * (1 - earlier_uses / n_uses)), 1, epochs))
        return trainer.continue_for(further) | {"trained": np.array([epochs, n_uses])}

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        uses = readable(queries.events)
        tokens = in_order(uses)
        # A last column of ones takes up the items' biases.
        states = np.zeros((len(queries), self.size + 1), np.float32)
        states[:, -1] = 1
        by_length = np.argsort(uses.lengths, kind="stable")[np.count_nonzero(uses.lengths == 0) :]
        for start, stop in chunks(len(by_length), ENCODED_ROWS) if len(by_length) else []:
            rows = by_length[start:stop]
            places = windows_before(uses.indptr[rows], uses.indptr[rows + 1], self.length)
            states[rows, :-1] = encode(arrays, tokens.at(places))
        if (disliked := queries.histories.disliked).any():
            states[:, :-1] -= DISLIKE_PUSH * _directions(arrays, queries.histories.keep(disliked))
        return Factors(states, arrays["items"])

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        """An item contributes what the score would lose without it. Those before the window add nothing."""
        history = query.histories
        in_window = in_order(readable(query.events)).items[-self.length :]
        read = np.union1d(in_window, history.items[history.disliked][: self.length])
        left_out = np.append(-1, read)
        copies = query.take(np.zeros(len(left_out), np.int32))
        copies = copies.keep(copies.histories.items != left_out[copies.histories.rows])
        scores = self.score(arrays, copies).at(Cells.repeated(items, len(copies))).reshape(len(copies), -1)
        contributions = np.zeros((len(history.items), len(items)))
        contributions[np.searchsorted(history.items, read)] = scores[0] - scores[1:]
        return item_evidence(history, contributions, scores[0] - contributions.sum(axis=0))

    def _trainer(self, data: Dataset) -> Trainer:
        return Trainer(self, readable(data.events), _content_vectors(data))


def _directions(arrays: Arrays, histories: Histories) -> Array:
    """For each row, the sum of its items' unit vectors over the root of their number."""
    vectors = arrays["items"][histories.items, :-1]
    units = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-20)
    sums = np.zeros((len(histories), units.shape[1]), np.float32)
    np.add.at(sums, histories.rows, units)
    scaled: Array = sums / np.sqrt(np.maximum(histories.lengths, 1), dtype=np.float32)[:, None]
    return scaled


def _content_vectors(data: Dataset) -> Array:
    """One row an item, of unit length or all 0. With no catalog there are no columns."""
    if not data.texts.described or not (weighted := text_index_of(data).vectors.rows).nnz:
        return np.zeros((len(data.items), 0), np.float32)
    # From the items' side, so that the order in which the terms are numbered changes nothing.
    directions, singular_values = randomized_svd(weighted.T.tocsr(), CONTENT_SIZE)
    vectors = directions * singular_values
    unit: Array = vectors * inverse_power(np.square(vectors).sum(axis=1), 0.5)[:, None].astype(np.float32)
    return unit
