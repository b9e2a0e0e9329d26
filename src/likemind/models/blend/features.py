"""The blend's features of a block of queries and their candidates.

Every feature has a name, and a network keeps the names of its inputs, so a new feature breaks no saved model.

| Names | What they tell |
|---|---|
| `member.N.*` | Member N's score, set against the user's other candidates |
| `consensus.MODEL.*` | How strongly the user's best candidates link to this one, by a member's item weights |
| `item.*` | The item's popularity, trend, age and repeat rate |
| `user.*` | The user's taste for popular items, and how often they come back |
| `pair.*` | How often and how lately the user had this very item |
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from likemind.data.cells import Cells
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array
from likemind.models.base import Arrays, Model
from likemind.models.blend import candidates
from likemind.models.blend.clock import Clock
from likemind.models.blend.dislikes import Dislikes
from likemind.models.blend.history_features import Habits, taste_features
from likemind.models.core.scores import EVERY, Scores, Top
from likemind.models.core.weighting import ItemWeights, product

CONSENSUS_OF = 50  # the best candidates, whose links the consensus follows


class Scored(NamedTuple):
    """Some candidates, with a row of `scores` for each member and then for each consensus."""

    rows: Array
    items: Array
    scores: Array

    def at(self, places: Array | slice) -> Scored:
        return Scored(self.rows[places], self.items[places], self.scores[:, places])

    def cells(self, n_rows: int) -> Cells:
        return Cells(self.rows.searchsorted(np.arange(n_rows + 1)), self.items)


class Norms(NamedTuple):
    """Each scorer's mean absolute score, mean and deviation over each user's reference candidates."""

    sizes: Array
    means: Array
    deviations: Array


@dataclass(frozen=True)
class FeatureCollector:
    """Scores are set against the unfiltered `reference` candidates, so that no filter changes a score."""

    members: Sequence[Model]
    arrays: Arrays
    queries: Queries
    clock: Clock | None

    @cached_property
    def dislikes(self) -> Dislikes | None:
        return Dislikes.of(self.members, self.arrays, self.queries)

    @cached_property
    def without_dislikes(self) -> Queries:
        """The queries as the members and the networks see them."""
        histories = self.queries.histories
        return self.queries.keep(~histories.disliked) if histories.has_dislikes else self.queries

    def dislike_factors(self, scored: Scored) -> Array:
        """What each candidate's probability is multiplied by, for what its user dislikes."""
        if self.dislikes is None:
            return np.ones(len(scored.items), np.float32)
        factors: Array = np.exp(self.dislikes.log_factors(scored.cells(len(self.queries)), self.norms.sizes))
        return factors

    @cached_property
    def member_scores(self) -> list[Scores]:
        fitted = self.arrays["members"]
        queries = self.without_dislikes
        return [member.score(fitted[str(place)], queries) for place, member in enumerate(self.members)]

    @cached_property
    def known_items(self) -> Array:
        """Mark the items that somebody had used by the fit."""
        known: Array = self.arrays["item_features"]["item.log_popularity"] > 0
        return EVERY if known.all() else known

    def scored_candidates(self, barred: Cells, allowed: Array) -> Scored:
        """The candidates among the items that the filters leave, with every member's score.

        A disliked item is generated like any other, and struck out only afterward. Had its place gone to a
        weaker item, all the others would look better beside that, and its own neighbors would rise.
        """
        histories = self.queries.histories
        if not histories.has_dislikes:
            return self._scored(barred, allowed)
        is_disliked = histories.cells.keep(histories.disliked).find(barred.rows, barred.columns) >= 0
        scored = self._scored(barred.keep(~is_disliked), allowed)
        return scored.at(barred.keep(is_disliked).find(scored.rows, scored.items) < 0)

    def _scored(self, barred: Cells, allowed: Array) -> Scored:
        if self.reference_stands(barred, allowed):
            return self.scored_reference
        return self.score(Cells.from_table(self.generate(barred, allowed).numbers))

    def generate(self, barred: Cells, allowed: Array) -> Top:
        """The members' best items, apart from the barred and among the allowed."""
        return candidates.generate(self.arrays["generators"], self.member_scores, barred, allowed)

    @cached_property
    def reference(self) -> Top:
        """The candidates of a list with no filter, for the history without its dislikes."""
        return self.generate(self.without_dislikes.histories.cells, self.known_items)

    def reference_stands(self, barred: Cells, allowed: Array) -> bool:
        """Whether `generate` would find the `reference` again: the filters open nothing and hit nothing."""
        numbers = self.reference.numbers
        known = self.known_items
        if not np.array_equal(allowed, known):
            adds_items = len(known) and (not len(allowed) or (allowed & ~known).any())
            if adds_items or not allowed[numbers[numbers >= 0]].all():
                return False
        history = self.without_dislikes.histories.cells
        if barred.same_as(history):
            return True
        return not barred.hits(numbers).any() and bool(
            (barred.find(history.rows, history.columns) >= 0).all()
        )

    @cached_property
    def scored_reference(self) -> Scored:
        return self.score(Cells.from_table(self.reference.numbers))

    @cached_property
    def habits(self) -> Habits:
        assert self.clock is not None
        return Habits(self.queries, self.clock)

    def score(self, cells: Cells) -> Scored:
        """Ask every member, and every consensus, about some candidates. No opinion counts as 0."""
        scores = np.array([scorer.at(cells) for scorer in self._scorers.values()], np.float32)
        scores[scores == -np.inf] = 0
        return Scored(cells.rows, cells.columns, scores)

    def names(self, *, own_items: bool) -> list[str]:
        """Every feature that there is for discoveries, or for the items of a user's own history."""
        names = [f"{scorer}.{form}" for form in ("relative", "standardized") for scorer in self._scorers]
        names += [*self.arrays["item_features"], *self._of_users]
        if self.clock is not None and self.clock.now is not None:
            # These drift as a log grows, and would only tell the network which period an example is from.
            names = [name for name in names if not name.endswith((".log_size", ".late_share"))]
        return names + list(self.habits.of_entries) if own_items else names

    def collect(self, names: list[str], scored: Scored, entries: Array | None = None) -> Array:
        """A table with a row for each name. `entries` are the candidates' places in the histories, if any."""
        sizes, means, deviations = (norm.take(scored.rows, axis=1) for norm in self.norms)
        relative = np.arcsinh(2 * scored.scores / sizes)
        standardized = (scored.scores - means) / deviations
        of_scores = {f"{scorer}.relative": row for scorer, row in zip(self._scorers, relative, strict=True)}
        for scorer, row in zip(self._scorers, standardized, strict=True):
            of_scores[f"{scorer}.standardized"] = row
        of_items = self.arrays["item_features"]
        table = np.empty((len(names), len(scored.items)), np.float32)
        for place, name in enumerate(names):
            if name in of_scores:
                table[place] = of_scores[name]
            elif name in of_items:
                table[place] = of_items[name][scored.items]
            elif name in self._of_users:
                table[place] = self._of_users[name][scored.rows]
            else:
                table[place] = self.habits.of_entries[name][entries]
        return table

    def score_gradients(self, names: list[str], by_feature: Array, scored: Scored) -> Array:
        """Carry derivatives by the named features back to the members' scores, with the norms held still."""
        sizes, _, deviations = (norm[:, scored.rows] for norm in self.norms)
        derivatives = {"relative": 1 / np.hypot(sizes / 2, scored.scores), "standardized": 1 / deviations}
        by_score = np.zeros((len(self.members), len(scored.items)))
        for member in range(len(self.members)):
            for form, derivative in derivatives.items():
                if (name := f"member.{member}.{form}") in names:
                    by_score[member] += by_feature[names.index(name)] * derivative[member]
        return by_score

    @cached_property
    def norms(self) -> Norms:
        listed = self.reference.numbers >= 0
        shares = (listed / np.maximum(listed.sum(axis=1, keepdims=True), 1)).astype(np.float32)
        scores = np.zeros((len(self._scorers), *listed.shape), np.float32)
        scores[:, listed] = self.scored_reference.scores

        def mean(values: Array) -> Array:
            means: Array = np.einsum("src,rc->sr", values, shares)
            return means

        sizes = mean(np.abs(scores)) + np.float32(1e-6)
        means = mean(scores)
        # The margin keeps nearly equal scores from being blown up into differences.
        deviations = np.sqrt(mean(np.square(scores - means[:, :, None]))) + 0.01 * sizes
        return Norms(sizes, means, deviations)

    @cached_property
    def _scorers(self) -> dict[str, Scores]:
        scorers = {f"member.{place}": scores for place, scores in enumerate(self.member_scores)}
        numbers = self.reference.numbers[:, :CONSENSUS_OF]
        strengths = np.maximum(self.reference.scores[:, :CONSENSUS_OF], 0)
        best = Top(numbers, strengths / np.maximum(strengths.sum(axis=1, keepdims=True), 1e-20)).sparse
        for place, member in enumerate(self.members):
            name = f"consensus.{member.name}"
            if isinstance(member, ItemWeights) and name not in scorers:
                scorers[name] = product(best, self.arrays["members"][str(place)])
        return scorers

    @cached_property
    def _of_users(self) -> dict[str, Array]:
        features = taste_features(self.without_dislikes.histories, self.arrays["item_features"])
        if self.clock is not None:
            features |= self.habits.of_users
        for scorer, sizes in zip(self._scorers, self.norms.sizes, strict=True):
            features[f"{scorer}.log_size"] = np.log(sizes)
        return {name: values.astype(np.float32) for name, values in features.items()}
