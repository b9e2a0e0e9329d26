"""What event logs and histories share: each user's entries as one sparse row."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from likemind.data.cells import Cells, gather, row_sums
from likemind.data.scale import Floats, Scale

Indices = NDArray[np.int32]
Mask = NDArray[np.bool_]
Times = NDArray[np.int64]  # nanoseconds since 1970

SECOND = 10**9
DAY = 86_400 * SECOND


@dataclass(frozen=True, eq=False)
class Entries:
    """One row a user, in compressed sparse row form. Within a row the items ascend.

    Attributes:
        indptr: Row r has the entries from `indptr[r]` up to `indptr[r + 1]`.
        items: Each entry's item number.
        values: Each entry's rating, amount or event weight.
        times: Each entry's time, or None where the data has none.
        n_items: The size of the catalog.
        scale: What the values mean.
    """

    indptr: Indices
    items: Indices
    values: Floats
    times: Times | None
    n_items: int
    scale: Scale

    PER_ENTRY: ClassVar[tuple[str, ...]] = ("items", "values", "times")

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @cached_property
    def lengths(self) -> Indices:
        """How many entries each row has."""
        return self.indptr[1:] - self.indptr[:-1]

    @cached_property
    def rows(self) -> Indices:
        """The row of each entry."""
        return np.arange(len(self), dtype=np.int32).repeat(self.lengths)

    @property
    def cells(self) -> Cells:
        """Each row's items."""
        return Cells(self.indptr, self.items)

    def per_row(self, weights: NDArray[Any]) -> Floats:
        """Sum one weight an entry over each row."""
        return row_sums(self.indptr, weights)

    def per_item(self, weights: NDArray[Any]) -> Floats:
        """Sum one weight an entry over each item."""
        return np.bincount(self.items, weights, self.n_items).astype(np.float64, copy=False)

    def matrix(self, weights: NDArray[Any], dtype: type = np.float32) -> csr_array:
        """Rows by items, with one weight an entry. It shares this object's indices: do not edit them."""
        data: NDArray[Any] = np.asarray(weights, dtype)
        return csr_array((data, self.items, self.indptr), shape=(len(self), self.n_items))

    def keep(self, marked: Mask) -> Self:
        """The same rows with only the marked entries."""
        if marked.all():
            return self
        (kept,) = marked.nonzero()
        return self._subset(kept, kept.searchsorted(self.indptr))

    def take(self, rows: NDArray[np.integer]) -> Self:
        """The given rows in the given order. Row -1 is empty."""
        indptr, places = gather(self.indptr, rows)
        return self._subset(places, indptr)

    def slice(self, start: int, stop: int) -> Self:
        """Consecutive rows, without copying their entries."""
        if start == 0 and stop >= len(self):
            return self
        indptr = self.indptr[start : stop + 1]
        return self._subset(np.s_[indptr[0] : indptr[-1]], indptr - indptr[0])

    def _subset(self, places: Any, indptr: NDArray[np.integer]) -> Self:
        columns = {name: getattr(self, name) for name in self.PER_ENTRY}
        kept = {name: column[places] for name, column in columns.items() if column is not None}
        return replace(self, indptr=indptr.astype(np.int32, copy=False), **kept)
