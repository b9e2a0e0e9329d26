"""How dislikes count in a blend: by a rule, and not through the network.

People go on watching films like those that they disliked, so a network that saw dislikes would learn to lift
their sequels. It sees a history without them, and they then scale its probabilities down.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from likemind.data.cells import Cells
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array
from likemind.models.base import Arrays, Evidence, Model
from likemind.models.core.weighting import Votes
from likemind.models.graph import Graph

STRENGTH = 1.0  # a probability falls by e to this power where dislikes take away a usual candidate's score


@dataclass(frozen=True)
class Dislikes:
    """The dislikes of a block of queries, as one of the members reads them.

    Attributes:
        place: That member's place in the blend.
        member: Its settings.
        arrays: What it has learned.
        queries: The queries, with only their dislikes.
    """

    place: int
    member: Model
    arrays: Arrays
    queries: Queries

    @classmethod
    def of(cls, members: Sequence[Model], arrays: Arrays, queries: Queries) -> Self | None:
        """None if there is no dislike, or no member that scores each entry on its own and reads them."""
        histories = queries.histories
        readers = [
            place
            for place, member in enumerate(members)
            if isinstance(member, Votes) and member.by_items and member.dislikes(histories) is not None
        ]
        if not readers:
            return None
        # The graph is best, as its links are few and never negative.
        place = next((place for place in readers if isinstance(members[place], Graph)), readers[0])
        return cls(place, members[place], arrays["members"][str(place)], queries.keep(histories.disliked))

    def log_factors(self, cells: Cells, usual_scores: Array) -> Array:
        """The logarithm of the factor on each cell's probability. It is never above 0.

        Args:
            cells: Each query's candidates.
            usual_scores: The size of each member's scores for each query's usual candidates.
        """
        against = np.minimum(self.member.score(self.arrays, self.queries).at(cells), 0)
        logs: Array = STRENGTH * against / usual_scores[self.place, cells.rows]
        return logs

    def added_to(
        self, evidence: list[Evidence], items: Array, scores: Array, usual_scores: Array
    ) -> list[Evidence]:
        """One query's evidence by items, with the rate at which each dislike lowers each item's score."""
        extended = []
        for rest, own, score in zip(
            evidence, self.member.explain(self.arrays, self.queries, items), scores, strict=True
        ):
            if rest.by != "items" or own.contributions.sum() >= 0:
                extended.append(rest)
                continue
            rates = score * STRENGTH * own.contributions / usual_scores[self.place, 0]
            numbers = np.append(rest.numbers, own.numbers)
            contributions = np.append(rest.contributions, rates)
            extended.append(Evidence("items", numbers, contributions, float(rest.base - rates.sum())))
        return extended
