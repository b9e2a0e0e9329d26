"""The forms that a model's scores can take. Each multiplies, masks and selects in one shared way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.data.histories import Histories
from likemind.kernels import products
from likemind.kernels.arrays import Array, Sparse, contiguous, row_range, sparse, unsigned
from likemind.kernels.lists import fill
from likemind.kernels.scratch import borrowed
from likemind.kernels.select import workspace

EVERY = np.empty(0, np.bool_)
TABLE_CELLS = 1 << 18  # a megabyte, which stays in the cache
TILE = 256  # items; with fewer, BLAS does not repay its packing


class Top(NamedTuple):
    """Each row's best columns and their scores, best first. A short row ends in -1."""

    numbers: Array
    scores: Array

    @classmethod
    def blank(cls, rows: int, n: int) -> "Top":
        return cls(np.full((rows, n), -1, np.int32), np.zeros((rows, n), np.float32))

    @property
    def sparse(self) -> Sparse:
        return *Cells.from_table(self.numbers).pattern, contiguous(self.scores[self.numbers >= 0])

    def extended(self, other: "Top", n: int) -> "Top":
        """Each row, and after it those of the other's row that it lacks, up to n."""
        rows, width = self.numbers.shape
        longer, sources = Top.blank(rows, n), np.empty((rows, n), np.int8)
        longer.numbers[:, :width], longer.scores[:, :width] = self
        with borrowed(other.numbers.max(initial=0) + 1, np.bool_) as marks:
            fill(np.arange(rows), (*other,), 0, marks, (*longer, sources))
        return longer


class Scores(Protocol):
    """The scores of a block of histories for every item, worked out only when asked for."""

    def top(self, n: int, seen: Cells, allowed: Array = EVERY) -> Top:
        """The best n of each row, leaving out its `seen` and whatever is not `allowed`."""

    def at(self, wanted: Cells) -> Array:
        """The score of each cell, or -inf where the model has no opinion."""


@dataclass(frozen=True)
class Table:
    """Scores that `write(start, table)` works out, a few rows at a time. Those above `floor` are listed."""

    shape: tuple[int, int]
    write: Callable[[int, Array], object]
    floor: float = -np.inf

    def _pieces(self) -> Iterator[tuple[int, int, Array]]:
        rows, width = self.shape
        step = max(1, TABLE_CELLS // max(width, 1))
        table = np.empty((min(step, rows), width), np.float32)
        for start in range(0, rows, step):
            piece = table[: rows - start]
            self.write(start, piece)
            yield start, start + len(piece), piece

    def top(self, n: int, seen: Cells, allowed: Array = EVERY) -> Top:
        top, floor = Top.blank(self.shape[0], n), float(self.floor)
        with workspace(self.shape[1], n) as space:
            for start, stop, piece in self._pieces():
                products.table_top(
                    piece, np.arange(start, stop), 0, seen.pattern, allowed, floor, space, (*top,)
                )
        return top

    def at(self, wanted: Cells) -> Array:
        rows, out = wanted.rows, np.empty(len(wanted.columns), np.float32)
        for start, stop, piece in self._pieces():
            cells = slice(wanted.indptr[start], wanted.indptr[stop])
            out[cells] = piece[rows[cells] - start, wanted.columns[cells]]
        return out


@dataclass(frozen=True)
class DenseProduct:
    """Sparse `left` times a dense square `right`, which may cover only the first items. Above 0 is listed."""

    left: Sparse
    right: Array

    def top(self, n: int, seen: Cells, allowed: Array = EVERY) -> Top:
        def write(start: int, table: Array) -> None:
            products.sparse_dense(row_range(self.left, start, start + len(table)), self.right, table)

        return Table((len(self.left[0]) - 1, len(self.right)), write, floor=0).top(n, seen, allowed)

    def at(self, wanted: Cells) -> Array:
        out = np.zeros(len(wanted.columns), np.float32)
        products.sparse_dense_at(self.left, self.right, wanted.pattern, out)
        return out


@dataclass(frozen=True)
class Factors:
    """`users @ items.T`, both dense."""

    users: Array
    items: Array
    floor: float = -np.inf

    def top(self, n: int, seen: Cells, allowed: Array = EVERY) -> Top:
        """Items go by in tiles. The later, less used ones have short vectors, and a row skips each tile
        whose longest vector could not beat its list so far.
        """
        users, rows, floor = contiguous(self.users), np.arange(len(self.users)), float(self.floor)
        step = max(TILE, 8 * n, TABLE_CELLS // len(users))
        top, starts = Top.blank(len(users), n), np.arange(0, len(self.items), step)
        if len(starts) > 1:
            lengths, reach = (np.sqrt(np.einsum("ij,ij->i", side, side)) for side in (users, self.items))
            reach = 1.001 * np.maximum.reduceat(reach, starts)
        for tile, first in enumerate(starts.tolist()):
            if first:
                rows = np.flatnonzero((top.numbers[:, -1] < 0) | (lengths * reach[tile] > top.scores[:, -1]))
            table = users[rows] @ self.items[first : first + step].T
            with workspace(step, n) as space:
                products.table_top(table, rows, first, seen.pattern, allowed, floor, space, (*top,))
        return top

    def at(self, wanted: Cells) -> Array:
        out = np.empty(len(wanted.columns), np.float32)
        products.dots_at(contiguous(self.users), contiguous(self.items), wanted.pattern, out)
        return out


@dataclass(frozen=True)
class SparseProduct:
    """`left @ right`, both sparse. Above 0 is listed, and a row costs what it touches."""

    left: Sparse
    right: csr_array

    def top(self, n: int, seen: Cells, allowed: Array = EVERY, *, ordered: bool = True) -> Top:
        """Unless `ordered`, it gives only the numbers of nearly n, in any order, which is quicker."""
        rows, width = len(self.left[0]) - 1, self.right.shape[1]
        top = Top.blank(rows, n)
        with borrowed(width, np.float32) as row, workspace(width, n) as space:
            products.sparse_top(
                self.left, sparse(self.right), seen.pattern, allowed, row, space, ordered, *top
            )
        return top

    def at(self, wanted: Cells) -> Array:
        out = np.empty(len(wanted.columns), np.float32)
        with borrowed(self.right.shape[1], np.float32, zeros=False) as row:
            products.sparse_at(self.left, sparse(self.right), wanted.pattern, row, out)
        return out


@dataclass(frozen=True)
class Shared:
    """The same scores for every row, with their `order` from best to worst."""

    scores: Array
    order: Array

    def top(self, n: int, seen: Cells, allowed: Array = EVERY) -> Top:
        rows = len(seen.indptr) - 1
        numbers = Top.blank(rows, n).numbers
        with borrowed(len(self.scores), np.bool_) as marks:
            products.order_top(unsigned(self.order), seen.pattern, allowed, marks, numbers)
        return Top(numbers, self.scores[numbers])

    def at(self, wanted: Cells) -> Array:
        scores: Array = self.scores[wanted.columns]
        return scores


def weighted(histories: Histories, weights: Array, dtype: type = np.float32) -> Sparse:
    """Histories as the left side of a product, with one weight an entry."""
    return unsigned(histories.indptr), unsigned(histories.items), contiguous(weights, dtype)
