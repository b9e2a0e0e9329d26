"""Users' histories as arrays: what models learn from and what they are asked about."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from likemind.data.scale import Floats, Scale

Indices = NDArray[np.int32]
Mask = NDArray[np.bool_]
Times = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Histories:
    """One row a user, in compressed sparse row form. A row's items ascend and do not repeat."""

    indptr: Indices
    items: Indices
    values: Floats
    times: Times | None  # nanoseconds since 1970
    n_items: int
    scale: Scale
    owners: Indices  # each row's number in the training data, or -1: nobody is their own neighbor
    erased: Indices = field(default_factory=lambda: np.empty(0, np.int32))  # may be nobody's neighbor

    @classmethod
    def from_pairs(
        cls,
        rows: NDArray[np.integer],
        items: NDArray[np.integer],
        values: Floats,
        times: Times | None,
        shape: tuple[int, int],
        scale: Scale,
    ) -> "Histories":
        """Arrange distinct pairs, given in any order, as the histories of strangers."""
        places = np.arange(len(rows), dtype=np.int32)
        table = csr_array((places, (rows.astype(np.int32), items.astype(np.int32))), shape=shape)
        return cls(
            table.indptr.astype(np.int32, copy=False),
            table.indices.astype(np.int32, copy=False),
            np.asarray(values, np.float64)[table.data],
            None if times is None else times[table.data],
            shape[1],
            scale,
            np.full(shape[0], -1, np.int32),
        )

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @cached_property
    def lengths(self) -> Indices:
        return self.indptr[1:] - self.indptr[:-1]

    @cached_property
    def rows(self) -> Indices:
        """The row of each entry."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    @cached_property
    def used(self) -> Mask:
        return self.scale.used(self.values)

    @cached_property
    def liked(self) -> Mask:
        return self.scale.liked(self.values)

    @cached_property
    def ratings(self) -> Floats:
        return self.scale.to_rating(self.values)

    def per_row(self, weights: NDArray[Any]) -> Floats:
        """Sum one weight an entry over each row."""
        return np.bincount(self.rows, weights, len(self)).astype(np.float64, copy=False)

    def per_item(self, weights: NDArray[Any]) -> Floats:
        """Sum one weight an entry over each item."""
        return np.bincount(self.items, weights, self.n_items).astype(np.float64, copy=False)

    def matrix(self, weights: NDArray[Any], dtype: type = np.float32) -> csr_array:
        """Rows by items, with one weight an entry. It shares this object's indices: do not edit them."""
        data = np.asarray(weights, dtype)
        return csr_array((data, self.items, self.indptr), shape=(len(self), self.n_items))

    def keep(self, entries: Mask) -> "Histories":
        """The same rows with only the marked entries."""
        if entries.all():
            return self
        kept = np.flatnonzero(entries)
        return self._at(kept, np.searchsorted(kept, self.indptr), self.owners)

    def take(self, rows: NDArray[np.integer]) -> "Histories":
        """The given rows in the given order. Row -1 is a stranger with no history."""
        known = rows >= 0
        lengths = np.where(known, self.indptr[rows + 1] - self.indptr[rows], 0)
        indptr = np.concatenate(([0], np.cumsum(lengths)))
        entries = np.repeat(self.indptr[rows] - indptr[:-1], lengths) + np.arange(indptr[-1])
        return self._at(entries, indptr, np.where(known, self.owners[rows], np.int32(-1)))

    def slice(self, start: int, stop: int) -> "Histories":
        """Consecutive rows, without copying their entries."""
        if start == 0 and stop >= len(self):
            return self
        indptr = self.indptr[start : stop + 1]
        return self._at(np.s_[indptr[0] : indptr[-1]], indptr - indptr[0], self.owners[start:stop])

    def _at(self, entries: Any, indptr: NDArray[np.integer], owners: Indices) -> "Histories":
        return replace(
            self,
            indptr=indptr.astype(np.int32, copy=False),
            items=self.items[entries],
            values=self.values[entries],
            times=None if self.times is None else self.times[entries],
            owners=owners,
        )
