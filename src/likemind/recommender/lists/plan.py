"""A request's controls, resolved once, and the stages that its lists then go through.

1. `filters/allowed.py` marks the items that may be listed.
2. `sources.py` ranks them by the model, and fills short lists from those of `fallbacks.py`.
3. With a cart or a page, what `context.py` finds goes first.
4. With `variety`, `diversity.py` reorders.
5. `placement.py` limits each series, and keeps places for promoted items, `new_items.py` and `cold_items.py`.
6. `tables.py` puts the result in the caller's ids.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from likemind.controls import ListControls, checked
from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.data.queries import Queries
from likemind.forking import require_polars
from likemind.recommender.filters.allowed import allowed_items
from likemind.recommender.lists.diversity import VARIETY_POOL, vary
from likemind.recommender.lists.fallbacks import sources_for
from likemind.recommender.lists.placement import Placement
from likemind.recommender.lists.related_sources import RelatedSources
from likemind.recommender.lists.sources import Lists, Source, make_lists
from likemind.recommender.scoring import rank_own_items
lazy from likemind.recommender.recommender import Recommender

EXPLAINED_PLACES = 100  # an item further down is explained by the model, even if it has a reserved place


@dataclass(frozen=True, eq=False)
class ListPlan:
    """How one request's lists are made. Python, the API, evaluation and the cluster all go through it.

    Attributes:
        data: The items and their catalog.
        controls: Every control, checked or at its default.
        models: The models that fill a list, in the order in which they are asked.
        related: What the context, new items, and cold items in a history add.
        placement: The limit on series, and the places kept for promotion.
        notices: What the caller should hear about the controls.
    """

    data: Dataset
    controls: ListControls
    models: list[Source]
    related: RelatedSources
    placement: Placement
    notices: list[str]

    @classmethod
    def of(cls, recommender: Recommender, given: Mapping[str, Any]) -> Self:
        """Check the controls that a caller gave, and apply the filters to the catalog."""
        controls = checked(ListControls, given)
        if controls["context"]:
            require_polars()
        allowed = allowed_items(recommender.data, controls, recommender.hidden)
        models = sources_for(recommender, allowed.mask)
        related = RelatedSources.of(recommender, controls, allowed, first_number=len(models))
        placement = Placement.of(recommender.data, controls, allowed.notices)
        return cls(recommender.data, controls, models, related, placement, allowed.notices)

    @property
    def sources(self) -> list[Source]:
        """Everything that a row can come from, by the numbers in `Lists.sources`."""
        return self.models + self.related.sources

    def depth(self, n: int) -> int:
        """How many items are ranked for each user, to make a list of n."""
        return max(n, VARIETY_POOL) if self.controls["variety"] else n

    def lists(self, queries: Queries, n: int) -> Lists:
        """Up to n items for each query, as arrays of item numbers."""
        if not len(self.data.items):
            shape = len(queries), 0
            return Lists(np.empty(shape, np.int32), np.empty(shape, np.float32), np.empty(shape, np.int8))
        has_seen = self.controls["include_seen"] or self.controls["only_seen"]
        n = min(n, len(self.data.items))
        if self.related.context is not None:
            queries = replace(queries, context=Cells.repeated(self.related.context.items, len(queries)))
        return self.placement.lists(self._rank, queries, n, self.related.reserved(queries), has_seen=has_seen)

    def listed_by(self, query: Queries, item: int) -> tuple[Source, float] | None:
        """The source and the score of an item that has a reserved place near the top of one query's list."""
        if not self.related.reserved(query):
            return None
        lists = self.lists(query, EXPLAINED_PLACES)
        found = (lists.numbers == item) & (lists.sources >= len(self.models))
        return (
            (self.sources[lists.sources[found].item()], lists.scores[found].item()) if found.any() else None
        )

    def _rank(self, queries: Queries, n: int, within: Mask | None) -> Lists:
        """Each query's best n items, of all that are allowed or only of those `within`."""
        sources = self.models if within is None else [source.narrowed(within) for source in self.models]
        if self.controls["only_seen"]:
            lists = rank_own_items(sources, queries, self.depth(n))
        else:
            barred = queries.barred(include_seen=self.controls["include_seen"])
            lists = make_lists(sources, queries, barred, self.depth(n))
        lists = self.related.led_by_context(lists, queries, within)
        if self.controls["variety"]:
            lists = vary(lists, queries.histories, self.data, self.controls["variety"], n)
        return lists


def source_of(recommender: Recommender, query: Queries, item: int) -> tuple[Source, float] | None:
    """What would list an item for one query, and with which score. Nothing lists a hidden item."""
    if reserved := recommender.plan().listed_by(query, item):
        return reserved
    models = recommender.plan(allow=[recommender.data.items.text[item]]).models
    lists = make_lists(models, query, Cells.empty(1), 1)
    return (models[lists.sources.item()], lists.scores.item()) if lists.numbers.item() >= 0 else None
