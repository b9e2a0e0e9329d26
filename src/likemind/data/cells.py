"""A sparse pattern: some columns for each row, such as each user's seen items."""

from typing import NamedTuple

import numpy as np

from likemind.kernels.arrays import Array, Pattern, unsigned

COLUMN_BITS = 32  # a cell packs into one integer, with its row above its column


class Cells(NamedTuple):
    """Some columns for each row, in compressed sparse row form."""

    indptr: Array
    columns: Array

    @classmethod
    def empty(cls, n_rows: int) -> Cells:
        return cls(np.zeros(n_rows + 1, np.int32), np.empty(0, np.int32))

    @classmethod
    def repeated(cls, columns: Array, n_rows: int) -> Cells:
        """The same columns for every row."""
        return cls(np.arange(n_rows + 1) * len(columns), np.tile(columns, n_rows))

    @classmethod
    def from_table(cls, table: Array) -> Cells:
        """The cells of a table of column numbers, in which -1 is a gap."""
        present = table >= 0
        indptr = np.zeros(len(table) + 1, np.int32)
        indptr[1:] = present.sum(axis=1).cumsum()
        return cls(indptr, table[present])

    @classmethod
    def from_pairs(cls, rows: Array, columns: Array, n_rows: int) -> tuple[Cells, Array]:
        """Cells given in any order, and for each cell of the result its place in that order."""
        order = np.argsort(rows, kind="stable")
        indptr = np.searchsorted(rows[order], np.arange(n_rows + 1))
        return cls(indptr, columns[order]), order

    @property
    def pattern(self) -> Pattern:
        """As the kernels take it."""
        return Pattern(unsigned(self.indptr), unsigned(self.columns))

    @property
    def lengths(self) -> Array:
        lengths: Array = self.indptr[1:] - self.indptr[:-1]
        return lengths

    @property
    def rows(self) -> Array:
        """The row of each cell."""
        return np.arange(len(self.indptr) - 1).repeat(self.lengths)

    def keep(self, marked: Array) -> Cells:
        """The same rows with only the marked cells."""
        kept = np.flatnonzero(marked)
        return Cells(np.searchsorted(kept, self.indptr), self.columns[kept])

    def slice(self, start: int, stop: int) -> Cells:
        """Consecutive rows, without copying their cells."""
        indptr = self.indptr[start : stop + 1]
        return Cells(indptr - indptr[0], self.columns[indptr[0] : indptr[-1]])

    def take(self, rows: Array) -> Cells:
        """The given rows in the given order. Row -1 is empty."""
        indptr, places = gather(self.indptr, rows)
        return Cells(indptr, self.columns[places])

    def joined(self, other: Cells | None) -> Cells:
        """Each row's cells, followed by the other's. A cell that both have comes twice."""
        if other is None or not len(other.columns):
            return self
        rows = np.append(self.rows, other.rows)
        columns = np.append(self.columns, other.columns)
        return Cells.from_pairs(rows, columns, len(self.indptr) - 1)[0]

    def united(self, other: Cells) -> Cells:
        """The cells of either, without copying where they are the same."""
        return self if self.same_as(other) else self.joined(other)

    def same_as(self, other: Cells) -> bool:
        """Whether both have the same cells in the same order."""
        return np.array_equal(self.columns, other.columns) and np.array_equal(self.indptr, other.indptr)

    def find(self, rows: Array, columns: Array) -> Array:
        """The place of each (row, column) among these cells, or -1. The two arrays broadcast."""
        wanted = pair_keys(rows, columns)
        if not len(self.columns):
            return np.full(wanted.shape, -1)
        keys = pair_keys(self.rows, self.columns)
        order = np.argsort(keys, kind="stable")
        places = order.take(np.searchsorted(keys[order], wanted), mode="clip")
        return np.where((keys[places] == wanted) & (columns >= 0), places, -1)

    def ranks(self, *keys: Array) -> Array:
        """Each cell's place in its row, from 0, when sorted by each key in turn and last by column."""
        rows = self.rows
        order = np.lexsort((self.columns, *reversed(keys), rows))
        ranks = np.empty(len(order), np.intp)
        ranks[order] = np.arange(len(order)) - self.indptr[rows]
        return ranks

    def hits(self, table: Array) -> Array:
        """Which places of a table of column numbers are among these cells."""
        return self.find(np.arange(len(table))[:, None], table) >= 0


def gather(indptr: Array, rows: Array) -> tuple[Array, Array]:
    """The row starts and the entries' places once some sparse rows are taken. Row -1 is empty."""
    if len(rows) == 1 and rows[0] >= 0:  # every single list comes here, and this way is far quicker
        start, stop = indptr[rows[0]], indptr[rows[0] + 1]
        return np.array([0, stop - start]), np.arange(start, stop)
    lengths = np.where(rows >= 0, indptr[rows + 1] - indptr[rows], 0)
    starts = np.concatenate(([0], np.cumsum(lengths)))
    return starts, np.repeat(indptr[rows] - starts[:-1], lengths) + np.arange(starts[-1])


def row_sums(indptr: Array, values: Array) -> Array:
    """Sum one value an entry over each sparse row, in double precision."""
    filled = indptr[1:] > indptr[:-1]
    if filled.all():
        return np.add.reduceat(values, indptr[:-1], dtype=np.float64)
    sums = np.zeros(len(filled))
    sums[filled] = np.add.reduceat(values, indptr[:-1][filled], dtype=np.float64)
    return sums


def pair_keys(rows: Array, columns: Array) -> Array:
    """One integer for each (row, column), which sorts as the pair does."""
    packed: Array = rows.astype(np.int64) << COLUMN_BITS | columns.astype(np.uint32)
    return packed
