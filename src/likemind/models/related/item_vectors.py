"""Sparse vectors of items, of which a few can be replaced at the cost of those few."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from likemind.data.cells import Cells, gather
from likemind.kernels.arrays import Array, Csr, contiguous, sparse, unsigned
from likemind.kernels.similarity import add_product


class Patch(NamedTuple):
    """The vectors that changed since the bulk was built. It may reach further items and further features.

    Attributes:
        items: The changed items, ascending.
        rows: Their vectors, in that order.
        holders: Features by all items, with the entries of the changed items alone.
    """

    items: Array
    rows: csr_array
    holders: csr_array


@dataclass(frozen=True, eq=False)
class ItemVectors:
    """One vector an item, kept both by item and by feature.

    Attributes:
        rows: Items by features.
        holders: Its transpose.
        patch: What overrules the two, if anything has changed.
    """

    rows: csr_array
    holders: csr_array
    patch: Patch | None = None

    @classmethod
    def of(cls, rows: csr_array) -> Self:
        return cls(rows, rows.T.tocsr())

    @property
    def n_items(self) -> int:
        return int((self.patch or self).holders.shape[1])

    @property
    def n_features(self) -> int:
        return int((self.patch or self).holders.shape[0])

    def take(self, items: Array) -> csr_array:
        """The vectors of some items. Item -1, or one that was never given a vector, has an empty one."""
        if self.patch is None:
            return take_rows(self.rows, items, self.n_features)
        places = np.searchsorted(self.patch.items, items)
        changed = self.patch.items.take(places, mode="clip") == items
        unchanged = take_rows(self.rows, np.where(changed, -1, items), self.n_features)
        return unchanged + take_rows(self.patch.rows, np.where(changed, places, -1), self.n_features)

    def take_for_kernel(self, items: Array) -> Csr:
        """The same as `take`, as the kernels take it."""
        return kernel_rows(self.rows, items) if self.patch is None else sparse(self.take(items))

    def add_products(self, profiles: Csr, table: Array) -> None:
        """Add to a table of profiles by items the dot product of each profile with each item's vector."""
        if self.patch is None:
            add_product(profiles, sparse(self.holders), table)
            return
        before = table[:, self.patch.items]
        add_product(profiles, sparse(self.holders), table)
        table[:, self.patch.items] = before
        add_product(profiles, sparse(self.patch.holders), table)

    def replaced(self, items: Array, rows: csr_array) -> ItemVectors:
        """These vectors with new ones for some distinct items. The bulk is shared, not copied."""
        if self.patch is not None:
            earlier = np.flatnonzero(~np.isin(self.patch.items, items))
            items = np.append(self.patch.items[earlier], items)
            rows = vstack([take_rows(self.patch.rows, earlier, rows.shape[1]), rows], format="csr")
        order = np.argsort(items)
        items = items[order].astype(np.int32)
        rows = rows[order]
        by_feature = rows.T.tocsr()
        shape = rows.shape[1], max(self.n_items, int(items[-1]) + 1)
        holders = csr_array((by_feature.data, items[by_feature.indices], by_feature.indptr), shape=shape)
        return ItemVectors(self.rows, self.holders, Patch(items, rows, holders))


def take_rows(matrix: csr_array, rows: Array, width: int = 0) -> csr_array:
    """Some rows of a matrix, at least `width` wide. Row -1 is empty, and so is any row past the end."""
    return csr_array(_entries_of(matrix, rows), shape=(len(rows), max(width, matrix.shape[1])))


def kernel_rows(matrix: csr_array, rows: Array) -> Csr:
    """The same rows as the kernels take them. For a few, a SciPy matrix costs more than its entries."""
    data, indices, indptr = _entries_of(matrix, rows)
    return Csr(unsigned(indptr), unsigned(indices), contiguous(data))


def _entries_of(matrix: csr_array, rows: Array) -> tuple[Array, Array, Array]:
    indptr, places = gather(matrix.indptr, np.where(rows < matrix.shape[0], rows, -1))
    return matrix.data[places], matrix.indices[places], indptr.astype(matrix.indices.dtype)


def as_matrix(numbers: Array, scores: Array, n_items: int) -> csr_array:
    """Lists as a matrix of rows by items. The number -1 is a gap."""
    indptr, columns = Cells.from_table(numbers)
    return csr_array((scores[numbers >= 0], columns, indptr), shape=(len(numbers), n_items))
