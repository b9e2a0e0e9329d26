"""How alike two items are, by behavior and content together.

Behavior is the cosine of two items' groups (histories or baskets), less what popularity and timing explain,
and shrunk toward 0 where few groups have both. Content is the cosine of their texts. So content decides where
there is little evidence, and where there is much, the items that are alike in both ways lead.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.kernels.arrays import Array, Csr, contiguous, sparse, unsigned
from likemind.kernels.pool import chunks, parallel_map
from likemind.kernels.scratch import borrowed
from likemind.kernels.select import workspace
from likemind.kernels.similarity import SUM_COLUMNS, Behavior, Mix, Neighbors, Text, similar_top
from likemind.models.related.co_use import CoUse, basket_groups, has_baskets, history_groups
from likemind.models.related.item_vectors import kernel_rows
from likemind.models.related.text_index import TextIndex, text_index_of

HISTORY_WEIGHT = 0.25  # of a customer's whole history, beside their baskets
SEEDS_PER_BLOCK = 256

NO_ITEMS = np.empty(0, np.int32)
_NO_MATRIX = sparse(csr_array((0, 0), dtype=np.float32))


class Measure(NamedTuple):
    """One way to weigh behavior and content: see `kernels.similarity.Mix`.

    Attributes:
        behavior: The weight of behavior alone.
        unlabelled_behavior: The same, where either item has no genre or tag. A low cosine then says little.
        agreement: The weight of behavior and content together.
        content: The weight of content alone.
        popularity_power: How far that weight favors the better known of two items with like texts.
        only_baskets: Where there are baskets, leave customers' whole histories out.
    """

    behavior: float = 0
    unlabelled_behavior: float = 0
    agreement: float = 0
    content: float = 0
    popularity_power: float = 0
    only_baskets: bool = False


BOTH = Measure(behavior=0.03, unlabelled_behavior=0.1, agreement=1, content=0.025, popularity_power=0.1)
BEHAVIOR = Measure(behavior=1, unlabelled_behavior=1, only_baskets=True)
CONTENT = Measure(content=1, popularity_power=0.01)  # popularity only breaks near ties


@dataclass(frozen=True, eq=False)
class Similarity:
    """The indexes behind similar items. Each is built on first use, and reads the data alone.

    Attributes:
        data: The events and the catalog.
        changed_text: The text index, where items were written since it was built.
    """

    data: Dataset
    changed_text: TextIndex | None = None
    _co_uses: dict[bool, CoUse] = field(default_factory=dict)  # by `only_baskets`
    _mixes: dict[Measure, Mix] = field(default_factory=dict)

    @cached_property
    def text(self) -> TextIndex:
        return self.changed_text or text_index_of(self.data)

    @cached_property
    def has_baskets(self) -> bool:
        return has_baskets(self.data)

    def with_catalog(self, data: Dataset, changed: Array) -> Similarity:
        """The same events under a catalog in which some items are new or have another text."""
        text = self.text.with_items(changed, data.texts.take(changed)) if len(changed) else self.text
        updated = replace(self, data=data, changed_text=text, _mixes={} if len(changed) else self._mixes)
        vars(updated)["has_baskets"] = self.has_baskets
        return updated

    def neighbors(
        self,
        seeds: Array,
        n: int,
        measure: Measure,
        allowed: Mask | None = None,
        barred: Cells | None = None,
        erased_users: Array = NO_ITEMS,
    ) -> Neighbors:
        """Each seed's n most similar other items.

        Args:
            seeds: Item numbers.
            n: The number of places. A seed that resembles too few items leaves some empty.
            measure: What counts as similar.
            allowed: The items that may be listed. By default, all.
            barred: Further items that each seed may not have.
            erased_users: Users whose groups no longer count.
        """
        n_items = len(self.data.items)
        mask = contiguous(np.ones(n_items, np.bool_) if allowed is None else allowed, np.bool_)
        cells = Cells.empty(len(seeds)) if barred is None else barred
        mix = self._mix(measure)
        co_use = self._co_use(measure)
        text = self.text if measure.content else None
        shape = len(seeds), n
        out = Neighbors(np.empty(shape, np.int32), *np.zeros((3, *shape), np.float32))

        def block(start: int, stop: int) -> None:
            some = seeds[start:stop]
            with (
                borrowed(SUM_COLUMNS * n_items, np.float32) as sums,
                borrowed(n_items + 1, np.uint32, zeros=False) as touched,
                workspace(n_items, n) as space,
            ):
                similar_top(
                    unsigned(some),
                    _behavior_of(some, co_use, erased_users),
                    _text_of(some, text),
                    mix,
                    cells.slice(start, stop).pattern,
                    mask,
                    sums.reshape(n_items, SUM_COLUMNS),
                    touched,
                    space.keys,
                    Neighbors(*(table[start:stop] for table in out)),
                )

        parallel_map(block, chunks(len(seeds), SEEDS_PER_BLOCK), "Finding similar items", blas=False)
        return out

    def _co_use(self, measure: Measure) -> CoUse | None:
        if not measure.behavior:
            return None
        only_baskets = measure.only_baskets and self.has_baskets
        if only_baskets not in self._co_uses:
            if not self.has_baskets:
                co_use = CoUse.of_histories(history_groups(self.data))
            elif only_baskets:
                co_use = CoUse.of_baskets(basket_groups(self.data))
            else:
                co_use = CoUse.of_baskets(basket_groups(self.data), history_groups(self.data, HISTORY_WEIGHT))
            self._co_uses[only_baskets] = co_use
        return self._co_uses[only_baskets]

    def _mix(self, measure: Measure) -> Mix:
        if measure not in self._mixes:
            behavior = np.full(len(self.data.items), measure.behavior)
            if measure.unlabelled_behavior != measure.behavior:
                n_labels = pl.sum_horizontal(pl.col("genres", "tags").list.len())
                labelled = self.data.catalog.table.select(n_labels > 0).to_series().to_numpy()
                behavior = np.where(labelled, behavior, measure.unlabelled_behavior)
            popularity = self.data.popularity + 1
            priors = (popularity / popularity.max(initial=1)) ** measure.popularity_power
            self._mixes[measure] = Mix(
                contiguous(behavior),
                float(measure.agreement),
                contiguous(measure.content * priors),
            )
        return self._mixes[measure]


def _no_entries(n_rows: int) -> Csr:
    return Csr(np.zeros(n_rows + 1, np.uint32), _NO_MATRIX.indices, _NO_MATRIX.data)


def _behavior_of(seeds: Array, co_use: CoUse | None, erased_users: Array) -> Behavior:
    if co_use is None:
        no_table = np.empty((0, 0), np.float32)
        return Behavior(_no_entries(len(seeds)), _NO_MATRIX, _NO_MATRIX.data, no_table, no_table, no_table)
    groups = kernel_rows(co_use.groups, seeds)
    if len(erased_users):
        groups.data[np.isin(co_use.users[groups.indices], erased_users)] = 0
    return Behavior(
        groups, sparse(co_use.members), co_use.scales, co_use.exposures, co_use.shares, co_use.timings
    )


def _text_of(seeds: Array, index: TextIndex | None) -> Text:
    if index is None:
        return Text(_no_entries(len(seeds)), _NO_MATRIX, unsigned(NO_ITEMS), _NO_MATRIX)
    vectors = index.vectors
    patch = vectors.patch
    return Text(
        vectors.take_for_kernel(seeds),
        sparse(vectors.holders),
        unsigned(NO_ITEMS if patch is None else patch.items),
        _NO_MATRIX if patch is None else sparse(patch.holders),
    )
