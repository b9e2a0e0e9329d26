"""Training the transformer to predict each next use, on a GPU where there is one."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from likemind.data.cells import Cells, pair_keys
from likemind.data.events import Events
from likemind.kernels.arrays import Array
from likemind.kernels.pool import chunks, parallel_map
from likemind.models.base import Arrays
from likemind.models.transformer.inference import encode
from likemind.models.transformer.network import Network
from likemind.models.transformer.sequences import Tokens, in_order, windows_before
from likemind.progress import progress
lazy from likemind.models.transformer.model import Transformer

# A batch is this many shards, each on one thread, so that no result depends on the number of cores.
SHARDS = 2
SHARD_TOKENS = 1600
FEWEST_STEPS = 8  # an epoch; small data gets small batches
NEGATIVES = 512  # items against which a shard's targets are ranked, where the catalog has more
SAMPLING_POWER = 0.5  # of their popularity: popular items need the most correction, but all need some
LEARNING_RATE = 0.003
WEIGHT_DECAY = 0.1
AVERAGED_EPOCHS = 3  # the weights that are kept are a moving average over about so many
VALIDATION_USERS = 4000
VALIDATION_BLOCK = 128  # users whose scores for all items are held at a time
PATIENCE = 4  # epochs with no gain on the validation users


class Trainer:
    """A network, its optimizer, and the moving average of its weights."""

    def __init__(self, model: Transformer, uses: Events, content: Array) -> None:
        self.model = model
        self.uses = uses
        self.random = np.random.default_rng(model.seed)
        device = "cuda" if torch.cuda.is_available() else "cpu"
        network = Network(content, model.size, model.layers, model.heads, model.length, self.random)
        self.network = network.to(device)
        counts = np.bincount(uses.items, minlength=uses.n_items)
        weights = counts**SAMPLING_POWER
        self.sampling_probabilities = weights / weights.sum()
        with torch.no_grad():
            self.network.item_bias.copy_(torch.tensor(np.log((counts + 1) / (counts.mean() + 1))))
        self.average = copy.deepcopy(self.network)
        self.parameters = list(self.network.parameters())
        self.optimizer = torch.optim.AdamW(
            self.parameters, LEARNING_RATE, (0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True
        )
        self.steps = 0

    def fit(self) -> tuple[Arrays, int]:
        """Train until held-out last uses are predicted no better. Return the weights and their epochs."""
        uses = self.uses
        tokens = in_order(uses, self.random)
        users = np.sort(self.random.permutation(np.flatnonzero(uses.lengths > 2))[:VALIDATION_USERS])
        lasts = uses.indptr[users + 1] - 1
        windows = tokens.at(windows_before(uses.indptr[users], lasts, self.model.length))
        training = uses.keep(~_latest_of(uses, users, tokens.items[lasts]))
        seen = training.take(users).cells
        best_score = -1.0
        best_epoch = 0
        best = copy.deepcopy(self.average.state_dict())
        with _one_thread(), progress("Training", self.model.epochs) as advance:
            for epoch in range(1, self.model.epochs + 1):
                self._train_epoch(training)
                advance(1)
                score = _mean_gain(self.average.to_arrays(), windows, tokens.items[lasts], seen)
                if score > best_score:
                    best_score = score
                    best_epoch = epoch
                    best = copy.deepcopy(self.average.state_dict())
                elif epoch >= best_epoch + max(PATIENCE, best_epoch // 4):
                    break
        self.average.load_state_dict(best)
        self.network.load_state_dict(best)
        return self.continue_for(1), best_epoch  # the last epoch also learns from the held-out uses

    def start_from(self, arrays: Arrays, earlier_items: Array) -> None:
        """Begin with the weights of an earlier fit."""
        self.network.start_from(arrays, earlier_items)
        self.average.load_state_dict(self.network.state_dict())

    def continue_for(self, epochs: int) -> Arrays:
        """Train on all uses, and return the averaged weights."""
        with _one_thread(), progress("Training", epochs) as advance:
            for _ in range(epochs):
                self._train_epoch(self.uses)
                advance(1)
        arrays: Arrays = self.average.to_arrays()
        return arrays

    def _train_epoch(self, uses: Events) -> None:
        """All users' uses are laid end to end in a new order and cut into windows, so few need padding."""
        tokens = in_order(uses.take(self.random.permutation(len(uses))), self.random)
        length = self.model.length
        count = len(tokens.items)
        starts = self.random.permutation(np.arange(-self.random.integers(length), count - 1, length))
        per_batch = max(SHARDS, min(SHARDS * SHARD_TOKENS // length, len(starts) // FEWEST_STEPS))
        batches = np.array_split(starts, max(1, len(starts) // per_batch))
        for batch in batches:
            places = batch[:, None] + np.arange(length + 1)
            self._step(tokens, np.where((places >= 0) & (places < count), places, -1), len(batches))

    def _step(self, tokens: Tokens, places: Array, steps_per_epoch: int) -> None:
        shards = np.array_split(places, min(SHARDS, len(places)))
        generators = self.random.spawn(len(shards))

        def gradients(shard: int, _: int) -> tuple[Tensor, ...]:
            torch.set_num_threads(1)  # a new thread starts with the default
            loss = self._loss(tokens, shards[shard], generators[shard])
            return tuple(torch.autograd.grad(loss, self.parameters))

        by_shard = parallel_map(gradients, chunks(len(shards), 1), "Training", blas=False)
        for parameter, (total, *others) in zip(self.parameters, zip(*by_shard, strict=True), strict=True):
            parameter.grad = sum(others, total)
        self.optimizer.step()
        self.steps += 1
        memory = min(AVERAGED_EPOCHS * steps_per_epoch, 1 + self.steps / 4)
        with torch.no_grad():
            for averaged, current in zip(self.average.parameters(), self.parameters, strict=True):
                averaged.lerp_(current, 1 / memory)

    def _loss(self, tokens: Tokens, places: Array, random: np.random.Generator) -> Tensor:
        """The softmax loss of each use's successor against shared negatives, corrected for their sampling."""
        network = self.network
        windows = tokens.at(places[:, :-1])
        following = tokens.at(places[:, 1:])
        counted = np.flatnonzero(
            (following.users == windows.users) & (following.users >= 0) & following.liked
        )
        targets = following.items.ravel()[counted]
        negatives, log_probabilities = self._negatives(random)
        distinct, numbers = np.unique(
            np.concatenate([windows.items.ravel(), targets, negatives]), return_inverse=True
        )
        vectors = network.item_vectors(network.tensor(distinct)).index_select(0, network.tensor(numbers))
        inputs, target_vectors, negative_vectors = vectors.split(
            [windows.items.size, len(targets), len(negatives)]
        )
        states = network(windows, inputs, partial(self._dropout, random))
        states = states.flatten(0, 1).index_select(0, network.tensor(counted))
        bias = network.item_bias
        positive = (states * target_vectors).sum(1) + bias.index_select(0, network.tensor(targets))
        negative_bias = bias.index_select(0, network.tensor(negatives)) - network.tensor(log_probabilities)
        logits = torch.addmm(negative_bias, states, negative_vectors.T)
        # A target that was drawn as a negative is not its own rival.
        columns = np.searchsorted(negatives, targets).clip(max=len(negatives) - 1)
        rows = np.flatnonzero(negatives[columns] == targets)
        with torch.no_grad():
            logits[network.tensor(rows), network.tensor(columns[rows])] = -1e4
        target_first = torch.cat([positive[:, None], logits], 1)
        return -functional.log_softmax(target_first, 1)[:, 0].sum() / SHARD_TOKENS

    def _negatives(self, random: np.random.Generator) -> tuple[Array, Array]:
        """Items in ascending order, and the logarithm of each one's chance of being among them."""
        shares = self.sampling_probabilities
        probabilities = np.minimum(NEGATIVES * shares, 1) if len(shares) > NEGATIVES else np.ones(len(shares))
        drawn = np.flatnonzero(random.random(len(probabilities)) < probabilities)
        return drawn, np.log(probabilities[drawn], dtype=np.float32)

    def _dropout(self, random: np.random.Generator, states: Tensor) -> Tensor:
        """From NumPy's random bytes, which are seeded by shard and far faster than PyTorch's on a CPU."""
        threshold = round(256 * (self.model.dropout or 0))
        kept = np.frombuffer(random.bytes(states.numel()), np.uint8).reshape(states.shape) >= threshold
        return states * self.network.tensor(kept * np.float32(256 / (256 - threshold)))


@contextmanager
def _one_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _latest_of(uses: Events, users: Array, items: Array) -> Array:
    """Mark the latest use of each of these pairs. The events of a pair are in order of time."""
    keys = pair_keys(uses.rows, uses.items)
    marked = np.zeros(len(keys), np.bool_)
    marked[np.searchsorted(keys, pair_keys(users, items), "right") - 1] = True
    return marked


def _mean_gain(arrays: Arrays, windows: Tokens, targets: Array, seen: Cells) -> float:
    """The mean of 1 / log2(1 + rank) of each target among the items that its user does not have."""
    if not len(targets):
        return 0

    def gains(start: int, stop: int) -> Array:
        vectors = encode(arrays, Tokens(*(column[start:stop] for column in windows)))
        scores = vectors @ arrays["items"][:, :-1].T + arrays["items"][:, -1]
        own = scores[np.arange(len(scores)), targets[start:stop]]
        had = seen.slice(start, stop)
        scores[had.rows, had.columns] = -np.inf
        result: Array = 1 / np.log2(2 + (scores > own[:, None]).sum(axis=1))
        return result

    by_block = parallel_map(gains, chunks(len(targets), VALIDATION_BLOCK), "Validating")
    return float(np.concatenate(by_block).mean())
