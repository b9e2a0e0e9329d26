"""One side of alternating least squares, kept in a basis in which a step is cheap.

Multiplying one side's factors by a matrix, and the other's by its inverse transposed, changes no score.
Before each step, that turns the fixed side's penalized Gram matrix into the identity, so that no row's
solution multiplies by a dense matrix. The matrix is a Cholesky factor, at half the cost of a rotation.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from likemind.kernels.als import improve_factors
from likemind.kernels.arrays import Array, contiguous, sparse
from likemind.kernels.blas import multiply_by_triangle
from likemind.kernels.pool import chunks, parallel_map, row_blocks
from likemind.kernels.scratch import aligned_zeros

CACHED_ROWS = 2048  # multiplied at a time, so that they stay in the cache
ROW_COST = 8  # solving for a row costs about as much as so many of its entries
BLOCK_COST = 50_000  # entries that a thread takes at a time
# Of a Gram matrix's diagonal, times the root of its size. That covers its rounding in single precision, and
# keeps it positive definite where there are more factors than users and next to no penalty.
ROUNDING_MARGIN = 2e-6


class Side:
    """The users' or the items' factors.

    Attributes:
        confidences: This side by the other.
        factors: One row a user or item, in the present basis.
        basis: `factors @ basis` are the factors that the penalty applies to.
        gram: `factors.T @ factors`, as of this side's last improvement.
    """

    def __init__(self, confidences: csr_array, rank: int, initial: Array | None = None) -> None:
        self.confidences = sparse(confidences)
        self.blocks = row_blocks(confidences.indptr, row_cost=ROW_COST, size=BLOCK_COST)
        self.factors = aligned_zeros((confidences.shape[0], rank))
        self.basis = np.eye(rank)
        self.gram = np.zeros((rank, rank), np.float32)
        if initial is not None:
            self.factors[:] = initial
            self.gram = self.factors.T @ self.factors

    def improve(self, fixed: Side, regularization: float, steps: int) -> None:
        """Take some steps of conjugate gradients toward the best factors for those of the `fixed` side."""
        root, inverse_root = _cholesky(fixed.gram + regularization * (self.basis @ self.basis.T))
        fixed.whiten(root, inverse_root)
        self.basis = inverse_root @ self.basis
        triangle = contiguous(root)
        identity = np.ones(len(root), np.float32)

        def improve_block(start: int, stop: int) -> Array:
            block = self.factors[start:stop]
            multiply_by_triangle(block, triangle, transposed=False)
            improve_factors(self.confidences.row_range(start, stop), fixed.factors, identity, steps, block)
            gram: Array = block.T @ block
            return gram

        self.gram = np.add.reduce(parallel_map(improve_block, self.blocks, "Factorizing"))

    def diagonalized(self) -> tuple[Array, Array]:
        """End the fit: give the true factors, rotated to a diagonal Gram matrix, and that diagonal."""
        eigenvalues, eigenvectors = np.linalg.eigh(self.basis.T @ self.gram @ self.basis)
        change = contiguous(self.basis @ eigenvectors)

        def change_rows(start: int, stop: int) -> None:
            self.factors[start:stop] = self.factors[start:stop] @ change

        parallel_map(change_rows, chunks(len(self.factors), CACHED_ROWS), "Factorizing")
        return self.factors, np.maximum(eigenvalues, 0)

    def whiten(self, root: Array, inverse_root: Array) -> None:
        """Change to the basis in which `root @ root.T` becomes the identity."""
        self.basis = root.T @ self.basis
        triangle = contiguous(inverse_root)

        def multiply_rows(start: int, stop: int) -> None:
            multiply_by_triangle(self.factors[start:stop], triangle, transposed=True)

        parallel_map(multiply_rows, chunks(len(self.factors), CACHED_ROWS), "Factorizing")


def _cholesky(gram: Array) -> tuple[Array, Array]:
    """The lower triangular L for which L L' is the matrix, and its inverse."""
    margins = ROUNDING_MARGIN * len(gram) ** 0.5 * gram.diagonal()
    root = np.linalg.cholesky(gram + np.diag(margins))
    return root, lapack.dtrtri(root, lower=True)[0]
