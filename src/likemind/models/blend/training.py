"""Teaching the blend's networks, from what held-out users went on to take among their candidates."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from likemind.data.cells import Cells
from likemind.data.splits import Fold
from likemind.kernels.arrays import Array
from likemind.kernels.network import Batches
from likemind.kernels.pool import chunks, parallel_map
from likemind.models.base import Arrays
from likemind.models.blend import mlp
from likemind.models.blend.features import FeatureCollector
from likemind.models.blend.ranking import own_candidates
from likemind.models.core.scores import EVERY

MISS_SHARES = 0.1, 0.25  # the least and the most of the misses that a network learns from
MISS_SHARE_PER_TARGET = 0.05  # between those, for each item that a user has to find
DISLIKE_WEIGHT = 8  # misses that a candidate is worth which the user went on to dislike
LIST_LENGTH = 10  # of the nDCG whose weights the examples take
COPIES = 4  # of a network. Each is kept from one part of the users, on whom it can then be measured
BATCH = 1024
FEWEST_STEPS = 50
HITS_PER_STEP = 3  # with more steps than that, a network learns its few hits by heart


class Outcomes(NamedTuple):
    """What the users of some queries went on to like, and to dislike."""

    liked: Cells
    disliked: Cells


class Sampling(NamedTuple):
    """Which misses are learned from. Unless examples are wanted `whole`, the others get no features."""

    miss_share: float
    random: np.random.Generator
    whole: bool


class Examples(NamedTuple):
    """Candidates of some held-out users. Each has a column of `features`, and an element of the rest."""

    names: list[str]
    features: Array
    rows: Array  # of the fold's queries
    users: Array
    items: Array
    hits: Array
    weights: Array
    dislike_factors: Array
    sampled: Array  # for learning; the others are there to be ranked


def miss_share(fold: Fold) -> float:
    """Where hits are few, fewer misses are kept, so that each batch still has some hits to learn from."""
    counts = fold.discoveries_and_repeats.lengths
    targets_per_user = counts.sum() / max(np.count_nonzero(counts), 1)
    return float(np.clip(MISS_SHARE_PER_TARGET * targets_per_user, *MISS_SHARES))


def make_examples(
    features: FeatureCollector, outcomes: Outcomes, sampling: Sampling, *, own_items: bool
) -> Examples:
    """The examples of a block of queries, for discoveries or for the users' `own_items`."""
    queries = features.queries
    if own_items:
        cells = own_candidates(features, queries.barred(include_seen=True), EVERY)
    else:
        discoveries = features.scored_candidates(queries.histories.cells, features.known_items)
        cells = discoveries.cells(len(queries))
    targets = outcomes.liked
    hits = targets.find(cells.rows, cells.columns) >= 0
    dislikes = outcomes.disliked.find(cells.rows, cells.columns) >= 0
    sampled = hits | dislikes | (sampling.random.random(len(hits)) < sampling.miss_share)
    kept = np.ones(len(hits), np.bool_) if sampling.whole else sampled
    scored = features.score(cells.keep(kept)) if own_items else discoveries.at(kept)
    entries = queries.histories.cells.find(scored.rows, scored.items) if own_items else None
    names = features.names(own_items=own_items)
    # A user with much to find weighs less for each find, as in nDCG.
    ideal = np.cumsum(1 / np.log2(np.arange(2, LIST_LENGTH + 2)))
    weights = 1 / ideal[targets.lengths.clip(1, LIST_LENGTH) - 1].astype(np.float32)
    return Examples(
        names,
        features.collect(names, scored, entries),
        scored.rows,
        queries.users[scored.rows],
        scored.items,
        hits[kept],
        weights[scored.rows] * np.where(dislikes[kept], np.float32(DISLIKE_WEIGHT * sampling.miss_share), 1),
        features.dislike_factors(scored),
        sampled[kept],
    )


def train_copies(
    parts: Sequence[Examples], miss_share: float, longest: mlp.Schedule, seed: int
) -> list[Arrays]:
    """Networks, of which copy k never saw the users whose number is k modulo `COPIES`.

    There are none if some copy would have no hit to learn from.
    """
    groups = np.concatenate([part.users[part.sampled] for part in parts]) % COPIES
    hits = np.concatenate([part.hits[part.sampled] for part in parts])
    if len(np.unique(groups[hits])) < 2:
        return []
    places, batch_groups = _batch_places(groups, np.random.default_rng(seed))
    batches, scaling = _batches(parts, places)
    schedule = longest._replace(steps=min(longest.steps, FEWEST_STEPS + int(hits.sum()) // HITS_PER_STEP))

    def train_copy(copy: int, _: int) -> Arrays:
        random = np.random.default_rng([seed, copy])
        network = scaling | mlp.train(batches, np.flatnonzero(batch_groups != copy), schedule, random)
        # Leaving misses out raised all odds by one factor. Without it, a score is a probability.
        network["linear_weights"][-1] += np.log(miss_share)
        return network

    return parallel_map(train_copy, chunks(COPIES, 1), "Learning")


def _batch_places(groups: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """Batches by examples, and each batch's group. A group's last batch is filled from its first."""
    size = min(BATCH, int(np.bincount(groups).max()))
    shuffles = {group: random.permutation(np.flatnonzero(groups == group)) for group in np.unique(groups)}
    tables = [np.resize(shuffle, (-(-len(shuffle) // size), size)) for shuffle in shuffles.values()]
    return np.vstack(tables), np.repeat(list(shuffles), [len(table) for table in tables])


def _batches(parts: Sequence[Examples], places: Array) -> tuple[Batches, Arrays]:
    """The sampled examples in the order of `places`, standardized, and the scaling that does so."""
    sampled = np.flatnonzero(np.concatenate([part.sampled for part in parts]))[places]

    def in_batches(columns: Iterable[Array]) -> Array:
        return np.concatenate(list(columns), dtype=np.float32).take(sampled)

    names = parts[0].names
    inputs = np.empty((len(places), len(names) + 1, places.shape[1]), np.float32)

    def copy_feature(place: int, _: int) -> tuple[float, float]:
        """One feature at a time, so that the examples are never held a third time."""
        values = in_batches(part.features[place] for part in parts)
        inputs[:, place] = values
        return values.mean(), values.std()

    moments = parallel_map(copy_feature, chunks(len(names), 1), "Learning")
    scaling = mlp.scaling(names, *np.transpose(moments))
    for batch in inputs:
        batch[:] = mlp.standardized(scaling, batch[:-1])
    weights = in_batches(part.weights for part in parts)
    weights /= weights.sum() / len(weights)
    return Batches(inputs, in_batches(part.hits for part in parts), weights), scaling


def held_out_probabilities(copies: Sequence[Arrays], examples: Examples) -> Array:
    """Each example's probability, by the copy that never saw its user."""
    result = np.empty(len(examples.hits), np.float32)
    for group, network in enumerate(copies):
        places = np.flatnonzero(examples.users % len(copies) == group)
        named = [examples.names.index(name) for name in network["features"]]
        for start, stop in chunks(len(places), BATCH):
            some = places[start:stop]
            result[some] = mlp.probabilities(network, examples.features.take(some, axis=1)[named])
    result *= examples.dislike_factors
    return result
