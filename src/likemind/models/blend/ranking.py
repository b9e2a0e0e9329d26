"""A blend's scores: candidates in the order that its networks give them."""

from dataclasses import dataclass

import numpy as np

from likemind.data.cells import Cells
from likemind.kernels.arrays import Array
from likemind.kernels.pool import chunks
from likemind.models.base import Arrays
from likemind.models.blend import mlp
from likemind.models.blend.candidates import FROM_FIRST, OWN_ITEMS, best_of
from likemind.models.blend.features import FeatureCollector, Scored
from likemind.models.core.scores import EVERY, Top

CHUNK = 2048  # candidates ranked at a time, so that their features stay in the cache


@dataclass(frozen=True)
class Ranking:
    """One network ranks discoveries, and another, if there is one, the items of the user's own history.

    Both learned the same probability, so their scores can be compared.
    """

    features: FeatureCollector
    networks: Arrays

    def top(self, n: int, seen: Cells, allowed: Array = EVERY) -> Top:
        top = self._discoveries(n, seen, allowed)
        if "repeats" in self.networks:
            top = self._with_own_items(top, seen, allowed)
        may_run_out = n > FROM_FIRST or self.features.queries.histories.has_dislikes
        if may_run_out and (top.numbers[:, -1] < 0).any():
            # Past the candidates, the list goes on in the members' own order.
            for member in self.features.member_scores[:2]:
                rest = member.top(n, seen, allowed)
                top = top.extended(Top(rest.numbers, np.zeros_like(rest.scores)), n)
        return top

    def at(self, wanted: Cells) -> Array:
        scored = self.features.score(wanted)
        if "repeats" not in self.networks:
            return self.probabilities("discoveries", scored)
        entries = self.features.queries.histories.cells.find(scored.rows, scored.items)
        own = entries >= 0
        scores = np.empty(len(entries), np.float32)
        scores[own] = self.probabilities("repeats", scored.at(own), entries[own])
        scores[~own] = self.probabilities("discoveries", scored.at(~own))
        return scores

    def probabilities(self, network_name: str, scored: Scored, entries: Array | None = None) -> Array:
        """What one of the networks makes of some candidates, less what dislikes take away."""
        network = self.networks[network_name]
        result = np.empty(len(scored.items), np.float32)
        for start, stop in chunks(len(result), CHUNK):
            span = slice(start, stop)
            own = None if entries is None else entries[span]
            table = self.features.collect(network["features"], scored.at(span), own)
            result[span] = mlp.probabilities(network, table)
        return result if self.features.dislikes is None else result * self.features.dislike_factors(scored)

    def gradients(self, scored: Scored) -> Array:
        """The derivative of each candidate's probability as a discovery by each member's score."""
        network = self.networks["discoveries"]
        by_feature = mlp.gradients(network, self.features.collect(network["features"], scored))
        by_score = self.features.score_gradients(network["features"], by_feature, scored)
        gradients: Array = by_score * self.features.dislike_factors(scored)
        return gradients

    def _discoveries(self, n: int, seen: Cells, allowed: Array) -> Top:
        features = self.features
        history = features.queries.histories.cells
        barred = seen.united(history) if "repeats" in self.networks else seen
        scored = features.scored_candidates(barred, allowed)
        return best_of(scored.cells(len(features.queries)), self.probabilities("discoveries", scored), n)

    def _with_own_items(self, discoveries: Top, seen: Cells, allowed: Array) -> Top:
        own = own_candidates(self.features, seen, allowed)
        if not len(own.columns):
            return discoveries
        n = discoveries.numbers.shape[1]
        repeats = best_of(own, self.at(own), n)
        numbers, scores = map(np.hstack, zip(discoveries, repeats, strict=True))
        return best_of(Cells.from_table(numbers), scores[numbers >= 0], n)


def own_candidates(features: FeatureCollector, seen: Cells, allowed: Array) -> Cells:
    """The items of each history that the filters leave, up to a limit."""
    histories = features.queries.histories
    if seen.same_as(histories.cells):
        return Cells.empty(len(histories))
    open_to_list = seen.find(histories.rows, histories.items) < 0
    if len(allowed):
        open_to_list &= allowed[histories.items]
    own = histories.cells.keep(open_to_list)
    if own.lengths.max(initial=0) <= OWN_ITEMS:
        return own
    return Cells.from_table(best_of(own, features.habits.frequencies[open_to_list], OWN_ITEMS).numbers)
