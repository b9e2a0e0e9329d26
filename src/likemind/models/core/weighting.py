"""What the list models share: how much each entry of a history counts, and item-to-item weights."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import DAY, Mask
from likemind.data.events import Events, Kind
from likemind.data.histories import Histories
from likemind.data.queries import Queries
from likemind.data.scale import DISLIKED_UP_TO
from likemind.kernels.arrays import Array, Csr, contiguous, unsigned
from likemind.kernels.pool import chunks, parallel_map
from likemind.kernels.votes import divide_by_means
from likemind.models.base import Arrays, Evidence, Model, setting
from likemind.models.core.long_histories import sampled_entries
from likemind.models.core.scores import DenseProduct, Scores, SparseProduct, weighted

LOWEST_POSITION = 0.25  # added to a value's place on the scale: the lowest amount still shows interest
RELATIVE = 0.75  # how far values count against the user's own; at 1, a lone 3 stars would equal a lone 5
# What a dislike counts for, at the foot of the scale and where dislikes end. Stronger votes begin to cost
# hits, as people go on watching films like those that they disliked.
DISLIKE_VOTES = -0.35, -0.2
LEFT_OUT_AT_ONCE = 64  # shortened copies of a history that are scored together
QUANTIZED_ROWS = 32  # at a time, so that they stay in the cache
FADED = 0.1  # what is left of a vote long after its half-life: old entries still say something of taste


class Votes(Model):
    """A model that ranks by what a person will take up, reading each entry as a vote for its item.

    A dislike is a negative vote in a query, so that it counts against whatever the item leads to. It is no
    vote at all in training: with signs there, liking a sequel that most dislike would count against the rest.
    """

    by_items = True

    emphasis: float | None = setting(
        None,
        "How much more a high rating or amount counts than a low one",
        ge=0,
        le=8,
        search=(0.25, 0.5, 1, 1.5, 2.5, 4),
    )
    owned: float = setting(
        0.25, "What an owned but unused item counts for", ge=0, le=1, search=(0.05, 0.1, 0.25, 0.5)
    )
    half_life: float | None = setting(
        0, "Days before a user's latest entry at which an event counts half; 0 is no fading", ge=0
    )

    learn_low_ratings: bool = setting(False, "In training, a low rating is a weak vote, as it shows interest")

    def defaults(self, data: Dataset) -> dict[str, Any]:
        return {"emphasis": 1.5 if data.scale.feedback == "ratings" else 0.5}

    def missing_requirement(self, data: Dataset) -> str | None:
        return "a column of times for its half_life" if self.half_life and data.events.times is None else None

    def idle_settings(self, data: Dataset) -> set[str]:
        idle = {
            "emphasis": data.scale.low == data.scale.high,
            "owned": not data.histories.only_owned.any(),
            "half_life": data.events.times is None,
        }
        return {name for name, is_idle in idle.items() if is_idle}

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        """Unless a model knows better, an entry contributes what the score loses without it."""
        history = query.histories
        scores = self.score(arrays, query).at(Cells.repeated(items, 1))
        contributions = np.empty((len(history.items), len(items)))
        for start, stop in chunks(len(history.items), LEFT_OUT_AT_ONCE):
            copies = query.take(np.zeros(stop - start, np.int32))
            shortened = copies.keep(copies.histories.items != history.items[start + copies.histories.rows])
            without = self.score(arrays, shortened).at(Cells.repeated(items, stop - start))
            contributions[start:stop] = scores - without.reshape(stop - start, len(items))
        contributions[~np.isfinite(contributions)] = 0  # where the model has no opinion
        return item_evidence(history, contributions, scores - contributions.sum(axis=0))

    def votes(self, events: Events) -> Array:
        """Weigh the histories of some queries.

        Args:
            events: The queries' events.

        Returns:
            A vote for each entry of `events.histories`: about 1 for a like, and negative for a dislike.
        """
        histories = events.histories
        return self._faded(self._votes_by_value(histories, self.dislikes(histories)), events)

    def vote_matrix(self, events: Events) -> csr_array:
        """Weigh the histories to learn from.

        Args:
            events: The training data's events.

        Returns:
            Users by items, with a vote for each entry. None is negative, and a very long history is sampled.
        """
        histories = events.histories
        votes = self._faded(self._votes_by_value(histories, self.left_out(histories)), events)
        learned = self.learned_entries(histories)
        if learned is None:
            return histories.matrix(votes)
        entries = np.flatnonzero(learned)
        indptr = np.searchsorted(entries, histories.indptr).astype(np.int32)
        return csr_array(
            (votes[entries], histories.items[entries], indptr), (len(histories), histories.n_items)
        )

    def learned_entries(self, histories: Histories) -> Mask | None:
        """Choose the entries that go into `vote_matrix`.

        Args:
            histories: Those of the training data.

        Returns:
            A mask of the entries, or None for all.
        """
        sampled = sampled_entries(histories)
        disliked = self.left_out(histories)
        if disliked is None:
            return sampled
        return ~disliked if sampled is None else sampled & ~disliked

    def dislikes(self, histories: Histories) -> Mask | None:
        """Find the dislikes. With no emphasis, ratings are not read at all.

        Args:
            histories: Those of the training data, or of some queries.

        Returns:
            A mask of the entries, or None if there is no dislike.
        """
        if histories.scale.feedback == "ratings" and not self.emphasis:
            return None
        return histories.disliked if histories.has_dislikes else None

    def left_out(self, histories: Histories) -> Mask | None:
        """Find the dislikes that training leaves out.

        Args:
            histories: Those of the training data.

        Returns:
            A mask of the entries, or None if there is none to leave out.
        """
        return (
            None
            if self.learn_low_ratings and histories.scale.feedback == "ratings"
            else self.dislikes(histories)
        )

    def _faded(self, votes: Array, events: Events) -> Array:
        if self.half_life and events.times is not None:
            votes *= recency_weights(events, self.half_life)
        return votes

    def _votes_by_value(self, histories: Histories, disliked: Mask | None) -> Array:
        scale = histories.scale
        counted = histories.used if disliked is None else histories.used & ~disliked
        all_counted = disliked is None and counted.all()
        if scale.low == scale.high or not self.emphasis:
            votes: Array = counted.astype(np.float32)
        else:
            votes = _relative_votes(histories, None if all_counted else counted, self.emphasis)
        if all_counted:
            return votes
        if scale.feedback != "ratings":
            votes[histories.only_owned] = self.owned
        if disliked is not None:
            entries = np.flatnonzero(disliked)
            worst, mildest = DISLIKE_VOTES
            mildness = histories.positions[entries] / DISLIKED_UP_TO if scale.feedback == "ratings" else 0
            votes[entries] = worst + (mildest - worst) * np.minimum(mildness, 1)
        return votes


def _relative_votes(histories: Histories, counted: Mask | None, emphasis: float) -> Array:
    """A value counts mostly by how it compares with the user's other `counted` ones (None: all)."""
    typical = np.float32(LOWEST_POSITION + histories.scale.typical_position)
    votes: Array = ((LOWEST_POSITION + histories.positions) / typical) ** np.float32(emphasis)
    if counted is not None:
        votes *= counted
    divide_by_means(unsigned(histories.indptr), votes, RELATIVE)
    return votes


def recency_weights(events: Events, half_life: float) -> Array:
    """A factor for each entry of `events.histories`: 1 for a row's latest entry, and down to `FADED`.

    Each purchase or play of a pair counts 1, halved for every `half_life` days by which it precedes the
    row's latest entry. Their sum is damped above 1, so that a weekly habit does not drown all else.
    """
    histories = events.histories
    assert histories.times is not None
    assert events.times is not None
    filled = histories.lengths > 0
    latest = np.zeros(len(histories), np.int64)
    latest[filled] = np.maximum.reduceat(histories.times, histories.indptr[:-1][filled])

    def decayed(times: Array, rows: Array) -> Array:
        days = np.maximum(latest[rows] / DAY - times / DAY, 0)
        weights: Array = np.exp2(-days / half_life)
        return weights

    counts = decayed(histories.times, histories.rows)
    if events.kinds is not None and events.scale.feedback != "ratings":
        uses = events.of_kind(Kind.USE) & (events.history_entries >= 0)
        each_use = decayed(events.times[uses], events.rows[uses])
        counts = np.maximum(counts, np.bincount(events.history_entries[uses], each_use, len(counts)))
        counts = np.minimum(counts, 1) + np.log(np.maximum(counts, 1))
    weights: Array = (FADED + (1 - FADED) * counts).astype(np.float32)
    return weights


class ItemWeights(Votes):
    """A model whose scores are `votes @ arrays["weights"]`, so that it needs only `fit`.

    The weights are items by items: a float32 CSR array, or a dense one, which may cover only the first items.
    """

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        return product(weighted(queries.histories, self.votes(queries.events)), arrays)

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        """Each entry is scored as a history of its own."""
        history = query.histories
        n_entries = len(history.items)
        one_a_row = weighted(history, self.votes(query.events))._replace(
            indptr=unsigned(np.arange(n_entries + 1))
        )
        contributions = product(one_a_row, arrays).at(Cells.repeated(items, n_entries))
        return item_evidence(history, contributions.reshape(n_entries, len(items)))


def product(votes: Csr, arrays: Arrays) -> Scores:
    """Votes times the weights of an `ItemWeights` model, in the form that suits those."""
    weights = arrays["weights"]
    if issparse(weights):
        return SparseProduct(votes, weights)
    if "row_scales" not in arrays:
        return DenseProduct(votes, contiguous(weights))
    scaled_votes = votes.data * arrays["row_scales"].take(votes.indices, mode="clip")
    return DenseProduct(Csr(votes.indptr, votes.indices, scaled_votes), contiguous(weights, np.int8))


def quantized(weights: Array) -> Arrays:
    """Dense weights in a byte each, as `product` takes them. Each row is in units of its `row_scales`."""
    codes = np.empty(weights.shape, np.int8)
    row_scales = np.empty(len(weights), np.float32)

    def round_rows(start: int, stop: int) -> None:
        rows = weights[start:stop]
        row_scales[start:stop] = np.abs(rows).max(axis=1, initial=1e-30) / np.iinfo(np.int8).max
        codes[start:stop] = np.rint(rows / row_scales[start:stop, None])

    parallel_map(round_rows, chunks(len(weights), QUANTIZED_ROWS), "Scaling weights")
    return {"weights": codes, "row_scales": row_scales}


def weight_rows(arrays: Arrays, rows: slice) -> Array | csr_array:
    """Some rows of the weights of an `ItemWeights` model, whether or not they are `quantized`."""
    weights = arrays["weights"][rows]
    return weights * arrays["row_scales"][rows, None] if "row_scales" in arrays else weights


def item_evidence(history: Histories, contributions: Array, bases: Array | None = None) -> list[Evidence]:
    """Evidence for some scored items.

    Args:
        history: One user's history.
        contributions: Its entries by the scored items.
        bases: The part of each item's score that belongs to no entry. By default there is none.

    Returns:
        One `Evidence` for each scored item, as `Model.explain` gives them.
    """
    bases = np.zeros(contributions.shape[1]) if bases is None else bases
    return [
        Evidence("items", history.items, of_item, base)
        for of_item, base in zip(contributions.T, bases, strict=True)
    ]
