"""One small penalized regression for each sparse row: the inner step of ridge and of Gibbs sampling."""

from typing import NamedTuple

import numpy as np

from likemind.kernels.arrays import Array, Csr
from likemind.kernels.jit import arithmetic, int64

GATHERED = 256  # entries whose features are copied together, for one call of BLAS
SMALLEST_PIVOT = 1e-12  # keeps a singular system finite


class Prior(NamedTuple):
    """Gaussian priors on the coefficients, in units of the noise. A ridge penalty is one with mean 0.

    Attributes:
        precisions: Draws by coefficients by coefficients.
        weighted_means: Rows by draws by coefficients: each precision times the row's prior mean.
    """

    precisions: Array
    weighted_means: Array


@arithmetic
def _cholesky_solve(system: Array, right: Array, noise: Array, out: Array) -> None:
    """out = system^-1 right, plus standard `noise` (if any) shaped to the covariance system^-1.

    The lower triangle of `system` becomes its Cholesky factor, with reciprocals on the diagonal.
    """
    size = len(out)
    for i in range(size):
        for j in range(i + 1):
            total = system[i, j]
            for f in range(j):
                total -= system[i, f] * system[j, f]
            system[i, j] = total * system[j, j] if j < i else 1 / np.sqrt(max(total, SMALLEST_PIVOT))
        total = right[i]
        for f in range(i):
            total -= system[i, f] * right[f]
        right[i] = total * system[i, i]
    for i in range(len(noise)):
        right[i] += noise[i]
    for from_end in range(size):
        i = size - 1 - from_end
        solved = right[i] * system[i, i]
        out[i] = solved
        for f in range(i):
            right[f] -= solved * system[i, f]


@arithmetic
def regress(targets: Csr, features: Array, prior: Prior, noise: Array, out: Array) -> None:
    """For each row r and draw d, solve (X'X + precisions[d]) out[r, d] = X'y + weighted_means[r, d].

    X has a row `features[column, d, :-1]` for each of the row's columns. The last feature is an offset: y is
    the row's values less their offsets. With `noise`, which has standard normals for each row or else no
    columns, the solution is drawn from its posterior.
    """
    indptr, indices, data = targets
    precisions, weighted_means = prior
    size = out.shape[2]
    design = np.empty((GATHERED, size + 1), features.dtype)  # X, with y as its last column
    gram = np.empty((size + 1, size + 1), features.dtype)
    system = np.empty((size, size))
    right = np.empty(size)
    for r in range(len(out)):
        for draw in range(len(precisions)):
            for i in range(size):
                right[i] = weighted_means[r, draw, i]
                for j in range(i + 1):
                    system[i, j] = precisions[draw, i, j]
            for first in range(int64(indptr[r]), int64(indptr[r + 1]), GATHERED):
                count = min(GATHERED, int64(indptr[r + 1]) - first)
                for j in range(count):
                    column = indices[first + j]
                    for f in range(size):
                        design[j, f] = features[column, draw, f]
                    design[j, size] = data[first + j] - features[column, draw, size]
                np.dot(design[:count].T, design[:count], gram)
                for i in range(size):
                    right[i] += gram[size, i]
                    for j in range(i + 1):
                        system[i, j] += gram[i, j]
            _cholesky_solve(system, right, noise[r], out[r, draw])
