"""Sparse matrix operations that several models need, on all cores."""

import numpy as np
from scipy.sparse import csr_array

from likemind.data.cells import row_sums
from likemind.kernels import products, regression
from likemind.kernels.arrays import Array, Csr, contiguous, sparse
from likemind.kernels.pool import parallel_map, row_blocks, serial_blas
from likemind.kernels.regression import Prior

NEGLIGIBLE = 1e-6  # of the largest eigenvalue: in float32, a direction below that is rounding
REGRESSION_ROW_COST = 50  # solving one small system takes about as long as adding so many entries to it


def scaled(matrix: csr_array, rows: Array | None = None, columns: Array | None = None) -> csr_array:
    """Multiply each row and each column of a sparse matrix by a factor.

    Args:
        matrix: It is not changed.
        rows: A factor for each row. By default, 1.
        columns: A factor for each column. By default, 1.

    Returns:
        The scaled matrix. It shares the given one's indices.
    """
    data = matrix.data
    if rows is not None:
        data = data * np.repeat(rows.astype(data.dtype), np.diff(matrix.indptr))
    if columns is not None:
        data = data * columns.astype(data.dtype).take(matrix.indices)
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def inverse_power(sizes: Array, power: float = 1) -> Array:
    """Factors that damp large rows or columns, for `scaled`.

    Args:
        sizes: Counts or norms, of which some may be 0.
        power: 1 divides by a size, and 0.5 by its root.

    Returns:
        `sizes ** -power`, and 0 for what is empty.
    """
    result: Array = np.where(sizes > 0, sizes, 1.0) ** -power * (sizes > 0)
    return result


def squared_norms(matrix: csr_array) -> Array:
    """Each row's sum of squares."""
    return row_sums(matrix.indptr, np.square(matrix.data))


def unit_rows(matrix: csr_array) -> csr_array:
    """The matrix with each row scaled to unit length. An empty row stays empty."""
    return scaled(matrix, rows=inverse_power(squared_norms(matrix), 0.5))


def degrees(matrix: csr_array) -> tuple[Array, Array]:
    """The sum of each row, and of each column."""
    return row_sums(matrix.indptr, matrix.data), np.bincount(matrix.indices, matrix.data, matrix.shape[1])


def tfidf(labels: csr_array) -> csr_array:
    """Items by labels under a smoothed idf, each row of unit length, as scikit-learn's TfidfTransformer."""
    n_items, n_labels = labels.shape
    idf = np.log((1 + n_items) / (1 + np.bincount(labels.indices, minlength=n_labels))) + 1
    return unit_rows(scaled(labels.astype(np.float64), columns=idf))


def times_dense(left: Csr, right: Array) -> Array:
    """left @ right, in single precision."""
    right = contiguous(right)
    table = np.empty((left.n_rows, right.shape[1]), np.float32)

    def multiply_block(start: int, stop: int) -> None:
        products.sparse_dense(left.row_range(start, stop), right, table[start:stop])

    parallel_map(multiply_block, row_blocks(left.indptr), "Multiplying")
    return table


def randomized_svd(matrix: csr_array, rank: int, passes: int = 4) -> tuple[Array, Array]:
    """The top right singular vectors (columns by rank) and values, by subspace iteration (Halko 2011)."""
    rows = sparse(matrix)
    columns = sparse(matrix.T.tocsr())
    oversampled = min(rank + rank // 4 + 8, *matrix.shape)
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], oversampled), np.float32)
    for _ in range(passes):
        basis = times_dense(columns, times_dense(rows, basis))
        # The basis is made orthonormal through its small Gram matrix, which is far cheaper than a tall QR.
        with serial_blas():
            eigenvalues, eigenvectors = np.linalg.eigh((basis.T @ basis).astype(np.float64))
        kept = np.flatnonzero(eigenvalues > NEGLIGIBLE * eigenvalues[-1])[::-1]
        basis = basis @ (eigenvectors[:, kept] / np.sqrt(eigenvalues[kept])).astype(np.float32)
        if not len(kept):
            break
    singular_values = eigenvalues[kept][:rank] ** 0.25  # the pass squared them, and so did the Gram matrix
    return contiguous(basis[:, :rank]), singular_values.astype(np.float32)


def regress(targets: Csr, features: Array, prior: Prior, noise: Array | None = None) -> Array:
    """Solve one penalized regression for each row and each draw.

    Args:
        targets: Each row's observed values, by column.
        features: Columns by draws by features. The last feature is an offset, and has no coefficient.
        prior: The penalty on the coefficients, and where it pulls them.
        noise: Standard normals, rows by coefficients, to draw from each posterior instead of taking its mean.

    Returns:
        Rows by draws by coefficients.
    """
    coefficients = np.empty_like(prior.weighted_means)
    normals = np.empty((len(coefficients), 0), coefficients.dtype) if noise is None else noise

    def solve_block(start: int, stop: int) -> None:
        rows = slice(start, stop)
        own_prior = Prior(prior.precisions, prior.weighted_means[rows])
        regression.regress(
            targets.row_range(start, stop), features, own_prior, normals[rows], coefficients[rows]
        )

    parallel_map(solve_block, row_blocks(targets.indptr, row_cost=REGRESSION_ROW_COST), "Solving")
    return coefficients
