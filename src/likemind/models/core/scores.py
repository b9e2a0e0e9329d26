"""The forms that a model's scores can take. Each multiplies, masks and selects in one shared way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.data.histories import Histories
from likemind.kernels import products
from likemind.kernels.arrays import Array, Csr, TopLists, contiguous, sparse, unsigned
from likemind.kernels.lists import fill
from likemind.kernels.scratch import borrowed
from likemind.kernels.select import workspace

EVERY = np.empty(0, np.bool_)  # as `allowed`: every item is
TABLE_CELLS = 1 << 18  # scores worked out at a time: a megabyte, which stays in the cache
SMALLEST_TILE = 256  # items; with fewer, BLAS does not repay its packing
ROUNDING_MARGIN = 1.001  # keeps a bound on float32 dot products a bound


class Top(TopLists):
    """Each row's best item `numbers` and their `scores`, best first. A short row ends in the number -1."""

    __slots__ = ()

    @classmethod
    def blank(cls, n_rows: int, n: int) -> Top:
        """Empty lists with room for n."""
        return cls(np.full((n_rows, n), -1, np.int32), np.zeros((n_rows, n), np.float32))

    @property
    def sparse(self) -> Csr:
        """The scores as a matrix. Its rows keep the lists' order."""
        indptr, indices = Cells.from_table(self.numbers).pattern
        return Csr(indptr, indices, contiguous(self.scores[self.numbers >= 0]))

    def extended(self, other: Top, n: int) -> Top:
        """Each row, and after it those of the other's row that it lacks, up to n."""
        n_rows, width = self.numbers.shape
        longer = Top.blank(n_rows, n)
        longer.numbers[:, :width] = self.numbers
        longer.scores[:, :width] = self.scores
        unused_sources = np.empty((n_rows, n), np.int8)
        with borrowed(other.numbers.max(initial=0) + 1, np.bool_) as marks:
            fill(np.arange(n_rows), (*other,), 0, marks, (*longer, unused_sources))
        return longer


class Scores(Protocol):
    """The scores of a block of queries for every item, worked out only when asked for."""

    def top(self, n: int, seen: Cells, allowed: Array = EVERY) -> Top:
        """Select each row's best items. Ties go to the lower number.

        Args:
            n: The most items of a row.
            seen: The items that each row may not have.
            allowed: A mask of the items that any row may have, or `EVERY`.

        Returns:
            The items' `numbers` and `scores`, with one row a query, best first.
        """

    def at(self, wanted: Cells) -> Array:
        """Score chosen items, at the cost of those alone.

        Args:
            wanted: The items to score for each row.

        Returns:
            The score of each wanted cell, or -inf where the model has no opinion.
        """


@dataclass(frozen=True)
class Table:
    """Scores that a function works out in full, a few rows at a time.

    Attributes:
        shape: The numbers of queries and of items.
        write: `write(start, table)` fills a float32 table with the scores of the rows from `start` on.
        floor: Only scores above it are listed.
    """

    shape: tuple[int, int]
    write: Callable[[int, Array], object]
    floor: float = -np.inf

    def _pieces(self) -> Iterator[tuple[int, int, Array]]:
        """The start, stop and scores of one run of rows after another, in the same memory."""
        n_rows, n_items = self.shape
        step = max(1, TABLE_CELLS // max(n_items, 1))
        table = np.empty((min(step, n_rows), n_items), np.float32)
        for start in range(0, n_rows, step):
            piece = table[: n_rows - start]
            self.write(start, piece)
            yield start, start + len(piece), piece

    def top(self, n: int, seen: Cells, allowed: Array = EVERY) -> Top:
        """As `Scores.top`."""
        n_rows, n_items = self.shape
        top = Top.blank(n_rows, n)
        with workspace(n_items, n) as space:
            for start, stop, piece in self._pieces():
                rows = np.arange(start, stop)
                products.table_top(piece, rows, 0, seen.pattern, allowed, float(self.floor), space, top)
        return top

    def at(self, wanted: Cells) -> Array:
        """As `Scores.at`."""
        rows = wanted.rows
        scores = np.empty(len(wanted.columns), np.float32)
        for start, stop, piece in self._pieces():
            cells = slice(wanted.indptr[start], wanted.indptr[stop])
            scores[cells] = piece[rows[cells] - start, wanted.columns[cells]]
        return scores


@dataclass(frozen=True)
class DenseProduct:
    """Sparse `left` times a dense square `right`, which may cover only the first items. Above 0 is listed."""

    left: Csr
    right: Array

    def top(self, n: int, seen: Cells, allowed: Array = EVERY) -> Top:
        def write(start: int, table: Array) -> None:
            products.sparse_dense(self.left.row_range(start, start + len(table)), self.right, table)

        return Table((self.left.n_rows, len(self.right)), write, floor=0).top(n, seen, allowed)

    def at(self, wanted: Cells) -> Array:
        scores = np.zeros(len(wanted.columns), np.float32)
        products.sparse_dense_at(self.left, self.right, wanted.pattern, scores)
        return scores


@dataclass(frozen=True)
class Factors:
    """`users @ items.T`, both dense.

    Attributes:
        users: Queries by factors.
        items: Items by factors.
        floor: Only scores above it are listed.
    """

    users: Array
    items: Array
    floor: float = -np.inf

    def top(self, n: int, seen: Cells, allowed: Array = EVERY) -> Top:
        """As `Scores.top`.

        Items go by in tiles. A row skips each tile whose longest vector could not beat its list so far.
        That saves most of the work, as the later items are the less used, and have short vectors.
        """
        users = contiguous(self.users)
        items = contiguous(self.items)
        top = Top.blank(len(users), n)
        tile = max(SMALLEST_TILE, 8 * n, TABLE_CELLS // max(len(users), 1))
        tile_starts = np.arange(0, len(items), tile)
        if len(tile_starts) > 1:
            user_norms = _norms(users)
            longest_in_tile = ROUNDING_MARGIN * np.maximum.reduceat(_norms(items), tile_starts)
        rows = np.arange(len(users))
        with workspace(min(tile, len(items)), n) as space:
            for place, start in enumerate(tile_starts.tolist()):
                if start:
                    is_short = top.numbers[:, -1] < 0
                    rows = np.flatnonzero(
                        is_short | (user_norms * longest_in_tile[place] > top.scores[:, -1])
                    )
                table = users[rows] @ items[start : start + tile].T
                products.table_top(table, rows, start, seen.pattern, allowed, float(self.floor), space, top)
        return top

    def at(self, wanted: Cells) -> Array:
        """As `Scores.at`."""
        scores = np.empty(len(wanted.columns), np.float32)
        products.dots_at(contiguous(self.users), contiguous(self.items), wanted.pattern, scores)
        return scores


@dataclass(frozen=True)
class SparseProduct:
    """`left @ right`, both sparse. Above 0 is listed, and a row costs what it touches.

    Attributes:
        left: One row a query, such as `weighted` gives.
        right: A float32 matrix with one column an item.
    """

    left: Csr
    right: csr_array

    def top(self, n: int, seen: Cells, allowed: Array = EVERY, *, ordered: bool = True) -> Top:
        """As `Scores.top`. Unless `ordered`, it is quicker: only the numbers of nearly n, in any order."""
        width = self.right.shape[1]
        top = Top.blank(self.left.n_rows, n)
        with borrowed(width, np.float32) as row, workspace(width, n) as space:
            products.sparse_top(
                self.left, sparse(self.right), seen.pattern, allowed, ordered, row, space, top
            )
        return top

    def at(self, wanted: Cells) -> Array:
        """As `Scores.at`."""
        scores = np.empty(len(wanted.columns), np.float32)
        with borrowed(self.right.shape[1], np.float32, zeros=False) as row:
            products.sparse_at(self.left, sparse(self.right), wanted.pattern, row, scores)
        return scores


@dataclass(frozen=True)
class Shared:
    """The same scores for every row, with the items' `order` from best to worst."""

    scores: Array
    order: Array

    def top(self, n: int, seen: Cells, allowed: Array = EVERY) -> Top:
        numbers = Top.blank(len(seen.indptr) - 1, n).numbers
        with borrowed(len(self.scores), np.bool_) as marks:
            products.order_top(unsigned(self.order), seen.pattern, allowed, marks, numbers)
        return Top(numbers, self.scores[numbers])

    def at(self, wanted: Cells) -> Array:
        scores: Array = self.scores[wanted.columns]
        return scores


def weighted(histories: Histories, weights: Array, dtype: type = np.float32) -> Csr:
    """Histories as the left side of a product.

    Args:
        histories: The histories of some queries.
        weights: One for each entry, such as `Votes.votes` gives.
        dtype: The precision of the result.

    Returns:
        A sparse matrix of queries by items, as `SparseProduct` takes it.
    """
    return Csr(unsigned(histories.indptr), unsigned(histories.items), contiguous(weights, dtype))


def _norms(vectors: Array) -> Array:
    norms: Array = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return norms
