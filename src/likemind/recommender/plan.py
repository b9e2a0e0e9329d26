"""A request's controls, resolved once, and the stages that its lists then go through."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from likemind.controls import ListControls, checked
from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.data.queries import Queries
from likemind.recommender.diversity import VARIETY_POOL, vary
from likemind.recommender.fallbacks import sources_for
from likemind.recommender.filters import allowed_items
from likemind.recommender.lists import Lists, Source, make_lists
from likemind.recommender.placement import Placement
from likemind.recommender.scoring import rank_own_items

if TYPE_CHECKING:
    from likemind.recommender.recommender import Recommender


@dataclass(frozen=True, eq=False)
class ListPlan:
    """How one request's lists are made. Python, the API, evaluation and the cluster all go through it.

    Attributes:
        data: The items and their catalog.
        controls: Every control, checked or at its default.
        sources: The models that fill a list, in the order in which they are asked.
        placement: The limit on series, and the places kept for promotion.
        notices: What the caller should hear about the controls.
    """

    data: Dataset
    controls: ListControls
    sources: list[Source]
    placement: Placement
    notices: list[str]

    @classmethod
    def of(cls, recommender: "Recommender", given: Mapping[str, Any]) -> Self:
        """Check the controls that a caller gave, and apply the filters to the catalog."""
        controls = checked(ListControls, given)
        allowed = allowed_items(recommender.data, controls, recommender.hidden)
        sources = sources_for(recommender, allowed.mask)
        placement = Placement.of(recommender.data, controls, allowed.notices)
        return cls(recommender.data, controls, sources, placement, allowed.notices)

    def depth(self, n: int) -> int:
        """How many items a user are ranked for a list of n."""
        return max(n, VARIETY_POOL) if self.controls["variety"] else n

    def lists(self, queries: Queries, n: int) -> Lists:
        """Up to n items for each query, as arrays of item numbers."""
        if not len(self.data.items):
            shape = len(queries), 0
            return Lists(np.empty(shape, np.int32), np.empty(shape, np.float32), np.empty(shape, np.int8))
        has_seen = self.controls["include_seen"] or self.controls["only_seen"]
        return self.placement.lists(self._rank, queries, min(n, len(self.data.items)), has_seen=has_seen)

    def _rank(self, queries: Queries, n: int, within: Mask | None) -> Lists:
        """Each query's best n items, of all that are allowed or only of those `within`."""
        sources = self.sources if within is None else [_narrowed(source, within) for source in self.sources]
        if self.controls["only_seen"]:
            lists = rank_own_items(sources, queries, self.depth(n))
        else:
            barred = queries.barred(include_seen=self.controls["include_seen"])
            lists = make_lists(sources, queries, barred, self.depth(n))
        if self.controls["variety"]:
            lists = vary(lists, queries.histories, self.data, self.controls["variety"], n)
        return lists


def _narrowed(source: Source, within: Mask) -> Source:
    return source._replace(allowed=within if source.allowed is None else source.allowed & within)
