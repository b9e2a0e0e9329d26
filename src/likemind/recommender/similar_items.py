"""Lists of the items like an item, under the same filters as every other list."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from likemind.controls import SimilarControls, as_list, checked
from likemind.data.cells import Cells
from likemind.data.entries import Indices, Mask
from likemind.data.queries import Queries
from likemind.errors import InputError, option
from likemind.kernels.arrays import Array
from likemind.kernels.similarity import Neighbors
from likemind.models.related.similarity import BEHAVIOR, BOTH, CONTENT, Measure
from likemind.progress import in_steps, log
from likemind.recommender.filters.allowed import allowed_items
from likemind.recommender.lists.placement import Placement
from likemind.recommender.lists.sources import Lists, both_allow
from likemind.recommender.lists.tables import list_columns
from likemind.recommender.queries import item_number
lazy from likemind.recommender.recommender import Recommender

MEASURES = {"both": BOTH, "behavior": BEHAVIOR, "content": CONTENT}
SOURCES = pl.Series("source", list(MEASURES))
ALONE_FROM = 0.8  # a row is put down to one kind of evidence where that alone gives this much of its score
STREAMED_ROWS = 100_000  # in one piece of a stream


@dataclass(frozen=True, eq=False)
class SimilarItems:
    """One request's controls, resolved.

    Attributes:
        recommender: Whose items these are.
        measure: What counts as similar.
        allowed: The items that the filters let through, or None for all.
        placement: The limit on series, and the places kept for promotion.
        notices: What the caller should hear about the controls.
    """

    recommender: Recommender
    measure: Measure
    allowed: Mask | None
    placement: Placement
    notices: list[str]

    @classmethod
    def of(cls, recommender: Recommender, given: Mapping[str, Any]) -> Self:
        """Check the controls that a caller gave, and apply the filters to the catalog."""
        controls = checked(SimilarControls, given)
        data = recommender.data
        if controls["by"] not in MEASURES:
            raise InputError(f"{option('by')} is one of {', '.join(MEASURES)}, not {controls['by']!r}.")
        measure = MEASURES[controls["by"]]
        if not data.texts.described:
            if measure is CONTENT:
                raise InputError(
                    "These items have no genres, tags or text to compare. "
                    f"Fit with a table of items, given as {option('items')}."
                )
            measure = BEHAVIOR._replace(only_baskets=measure.only_baskets)
        allowed = allowed_items(data, controls, recommender.hidden)
        return cls(
            recommender, measure, allowed.mask, Placement.of(data, controls, allowed.notices), allowed.notices
        )

    def table(self, seeds: Indices, n: int, *, with_seeds: bool = True) -> pl.DataFrame:
        """The lists of some items. `with_seeds` puts the column `similar_to` first."""
        data = self.recommender.data
        # To placement, an item's list is that of a stranger who has the item on their page.
        strangers = np.full(len(seeds), -1, np.int32)
        queries = Queries(data.events.take(strangers), strangers, context=Cells.from_table(seeds[:, None]))
        lists = self.placement.lists(self._rank, queries, min(n, len(data.items)))
        owners = data.items.as_given[seeds].alias("similar_to") if with_seeds else None
        return pl.DataFrame(list_columns(data, owners, lists, SOURCES))

    def _rank(self, queries: Queries, n: int, within: Mask | None) -> Lists:
        assert queries.context is not None
        allowed = both_allow(self.allowed, within)
        neighbors = self.recommender.indexes.similarity.neighbors(
            queries.context.columns, n, self.measure, allowed, erased_users=self.recommender.erased_users
        )
        return Lists(neighbors.numbers, neighbors.scores, _sources(neighbors))


def similar_tables(
    recommender: Recommender, item: Any, n: int, given: Mapping[str, Any]
) -> Iterator[pl.DataFrame]:
    """The table of `Recommender.similar_items` in pieces. There is always one."""
    request = SimilarItems.of(recommender, given)
    for notice in request.notices:
        log.warning("%s", notice)
    seeds = _seeds(recommender, item)
    if item is not None and (isinstance(item, str) or not isinstance(item, Iterable)):
        table = request.table(seeds, n, with_seeds=False)
        if table.is_empty():
            log.warning("No item that can be listed has anything in common with %r.", item)
        return iter([table])
    spans = in_steps("Finding similar items", len(seeds), max(1, STREAMED_ROWS // n))
    return (request.table(seeds[start:stop], n) for start, stop in spans)


def _seeds(recommender: Recommender, item: Any) -> Indices:
    data = recommender.data
    if item is None:
        withdrawn = data.unlisted if recommender.hidden is None else data.unlisted | recommender.hidden
        return np.flatnonzero(~withdrawn).astype(np.int32)
    numbers = [item_number(data, name, recommender.hidden) for name in as_list(item, "item")]
    return np.array(list(dict.fromkeys(numbers)), np.int32)


def _sources(neighbors: Neighbors) -> Array:
    """Each row's place in `SOURCES`."""
    enough = ALONE_FROM * neighbors.scores
    sources = np.zeros(neighbors.numbers.shape, np.int8)
    sources[neighbors.behavior_alone >= enough] = 1
    sources[neighbors.content_alone >= enough] = 2
    return sources
