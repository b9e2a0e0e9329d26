"""Users' histories as arrays: what models learn from and what they are asked about."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from likemind.data.scale import Floats, Scale
from likemind.data.sorting import Column, Rows, arrange
from likemind.lazy import cached_property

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
        values: Column,
        times: Column | None,
        shape: tuple[int, int],
        scale: Scale,
        renumbered: Indices | None = None,
    ) -> "Histories":
        """Arrange pairs, given in any order, as the histories of strangers. Repeats are merged.

        `renumbered` gives each item another number.
        """
        indptr, ordered, merged, latest, counting = arrange(
            Rows(rows, items, values, times), shape, scale.feedback, renumbered
        )
        nobody = np.full(shape[0], -1, np.int32)
        return cls(indptr, ordered, merged, latest, shape[1], scale, nobody).keep(counting)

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

    @cached_property
    def positions(self) -> NDArray[np.float32]:
        return self.scale.position(self.values).astype(np.float32)

    @cached_property
    def ages(self) -> NDArray[np.float32]:
        """How many of its row's entries came after each entry, counting those of the same time as halves."""
        if self.times is None:
            return np.zeros(len(self.items), np.float32)
        line = np.lexsort((self.times, self.rows))
        moved = np.ones(len(line), np.bool_)
        moved[1:] = (np.diff(self.times[line]) != 0) | (np.diff(self.rows) != 0)
        edges = np.append(np.flatnonzero(moved), len(line))
        middles = np.repeat((edges[:-1] + edges[1:] + 1) / 2, np.diff(edges))
        ages = np.empty(len(line), np.float32)
        ages[line] = self.indptr[self.rows + 1] - middles
        return ages

    def per_row(self, weights: NDArray[Any]) -> Floats:
        """Sum one weight an entry over each row."""
        filled, sums = self.lengths > 0, np.zeros(len(self))
        sums[filled] = np.add.reduceat(weights, self.indptr[:-1][filled], dtype=np.float64)
        return sums

    def per_item(self, weights: NDArray[Any]) -> Floats:
        """Sum one weight an entry over each item."""
        return np.bincount(self.items, weights, self.n_items).astype(np.float64, copy=False)

    def matrix(self, weights: NDArray[Any], dtype: type = np.float32) -> csr_array:
        """Rows by items, with one weight an entry. It shares this object's indices: do not edit them."""
        data: NDArray[Any] = np.asarray(weights, dtype)
        return csr_array((data, self.items, self.indptr), shape=(len(self), self.n_items))

    def keep(self, entries: Mask) -> "Histories":
        """The same rows with only the marked entries."""
        if entries.all():
            return self
        kept = np.flatnonzero(entries)
        return self._at(kept, np.searchsorted(kept, self.indptr), self.owners)

    def take(self, rows: NDArray[np.integer]) -> "Histories":
        """The given rows in the given order. Row -1 is a stranger with no history."""
        indptr, entries = gather(self.indptr, rows)
        return self._at(
            entries, indptr, np.where(rows >= 0, self.owners[rows] if len(self) else 0, -1).astype(np.int32)
        )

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


def gather(indptr: NDArray[Any], rows: NDArray[np.integer]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The row starts and the entries' places once some sparse rows are taken. Row -1 is empty."""
    lengths = np.where(rows >= 0, indptr[rows + 1] - indptr[rows], 0)
    starts = np.concatenate(([0], np.cumsum(lengths)))
    return starts, np.repeat(indptr[rows] - starts[:-1], lengths) + np.arange(starts[-1])
