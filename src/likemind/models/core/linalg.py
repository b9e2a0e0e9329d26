"""Sparse matrix operations that several models need, on all cores."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.kernels import factors, products
from likemind.kernels.arrays import Array, Sparse, contiguous, row_range, sparse
from likemind.kernels.pool import parallel_map, row_blocks, serial_blas
from likemind.models.core.scores import SparseProduct


def scaled(matrix: csr_array, rows: Array | None = None, columns: Array | None = None) -> csr_array:
    """The matrix with each row and each column multiplied by a factor."""
    data = matrix.data
    if rows is not None:
        data = data * np.repeat(rows.astype(data.dtype), np.diff(matrix.indptr))
    if columns is not None:
        data = data * columns.astype(data.dtype).take(matrix.indices)
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def inverse_power(sizes: Array, power: float = 1) -> Array:
    """sizes ** -power, and 0 for what is empty."""
    result: Array = np.where(sizes > 0, sizes, 1.0) ** -power * (sizes > 0)
    return result


def squared_norms(matrix: csr_array) -> Array:
    """Each row's sum of squares."""
    filled, sums = np.flatnonzero(np.diff(matrix.indptr)), np.zeros(matrix.shape[0])
    sums[filled] = np.add.reduceat(np.square(matrix.data), matrix.indptr[filled])
    return sums


def tfidf(labels: csr_array) -> csr_array:
    """Items by labels under a smoothed idf, each row of unit length, as scikit-learn's TfidfTransformer."""
    items, width = labels.shape
    idf = np.log((1 + items) / (1 + np.bincount(labels.indices, minlength=width))) + 1
    weighted = scaled(labels.astype(np.float64), columns=idf)
    return scaled(weighted, rows=inverse_power(squared_norms(weighted), 0.5))


def strongest_links(
    links: Callable[[int, int], SparseProduct], indptr: Array, width: int, k: int, first: int = 0
) -> csr_array:
    """The k strongest links to other items of each item from `first` on. `links(a, b)` gives all of some."""

    def block(start: int, stop: int) -> Sparse:
        itself = Cells(np.arange(stop - start + 1), first + np.arange(start, stop))
        return links(start, stop).top(min(k, width), itself).sparse

    parts = parallel_map(block, row_blocks(indptr, row_cost=8, size=20_000), "Linking items")
    starts, columns, values = zip(*parts, strict=True)
    merged = np.cumsum(np.concatenate([[0], *map(np.diff, starts)]), dtype=np.int32)
    links_of = np.concatenate(values), np.concatenate(columns).view(np.int32), merged
    return csr_array(links_of, shape=(len(indptr) - 1, width))


def strongest_products(left: csr_array, right: csr_array, k: int, first: int = 0) -> csr_array:
    rows, width = sparse(left), right.shape[1]
    return strongest_links(
        lambda a, b: SparseProduct(row_range(rows, a, b), right), left.indptr, width, k, first
    )


def times_dense(left: Sparse, right: Array) -> Array:
    right = contiguous(right)
    table = np.empty((len(left[0]) - 1, right.shape[1]), np.float32)
    parallel_map(
        lambda a, b: products.sparse_dense(row_range(left, a, b), right, table[a:b]),
        row_blocks(left[0]),
        "Multiplying",
    )
    return table


def randomized_svd(matrix: csr_array, rank: int, passes: int = 4) -> tuple[Array, Array]:
    """The top right singular vectors (columns by rank) and values, by subspace iteration (Halko 2011)."""
    rows, columns = sparse(matrix), sparse(matrix.T.tocsr())
    width = min(rank + rank // 4 + 8, *matrix.shape)
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], width), np.float32)
    # Each pass is made orthonormal through its small Gram matrix, which is far cheaper than a tall QR.
    for _ in range(passes):
        basis = times_dense(columns, times_dense(rows, basis))
        with serial_blas():
            energies, turn = np.linalg.eigh((basis.T @ basis).astype(np.float64))
        kept = np.flatnonzero(energies > 1e-6 * energies[-1])[::-1]
        basis = basis @ (turn[:, kept] / np.sqrt(energies[kept])).astype(np.float32)
        if not len(kept):
            break
    return contiguous(basis[:, :rank]), (energies[kept][:rank] ** 0.25).astype(np.float32)


def regress(
    targets: Sparse, features: Array, penalties: Array, pulls: Array, noise: Array | None = None
) -> Array:
    """One penalized regression for each row and each draw: see `kernels.factors.regress`."""
    out = np.empty_like(pulls)
    shocks = np.empty((len(out), 0), out.dtype) if noise is None else noise

    def block(a: int, b: int) -> None:
        factors.regress(row_range(targets, a, b), features, penalties, pulls[a:b], shocks[a:b], out[a:b])

    parallel_map(block, row_blocks(targets[0], row_cost=50), "Solving")
    return out
