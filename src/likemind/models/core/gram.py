"""X'X of a sparse users-by-items X, and its inverse. Both are lower triangles, worked on in place."""

from functools import partial

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array, vstack

from likemind.kernels import blas, products, symmetric
from likemind.kernels.arrays import Array, contiguous, sparse
from likemind.kernels.pool import chunks, parallel_map, row_blocks, serial_blas
from likemind.models.core.linalg import inverse_power, scaled
from likemind.progress import progress

TILE = 384  # rows in one piece of work: enough for BLAS to run at full speed


def add_products(gram: Array, left: csr_array, right: csr_array) -> None:
    """Add left' @ right, which is symmetric."""
    left_columns = sparse(left.T.tocsr())
    right_rows = sparse(right)

    def add_block(start: int, stop: int) -> None:
        symmetric.add_lower_product(left_columns.row_range(start, stop), right_rows, start, gram[start:stop])

    parallel_map(add_block, row_blocks(left_columns.indptr), "Counting")


def mirror(matrix: Array, scales: Array) -> None:
    """Complete a symmetric matrix, for as many rows as there are scales, and scale it off the diagonal."""
    parallel_map(partial(symmetric.mirror, matrix, scales), chunks(len(scales), TILE), "Scaling weights")


def invert(gram: Array, penalties: Array, n_users: Array) -> None:
    """Make `gram` the inverse of gram + diag(penalties).

    The long tail of items with one user each is solved in closed form: to the other items it only makes
    that user weigh less (a Schur complement). So the cubic cost is in the shared items alone.

    Args:
        gram: X'X.
        penalties: What to add to its diagonal.
        n_users: How many users each item has in X.

    Raises:
        numpy.linalg.LinAlgError: If the sum is not positive definite in single precision.
    """
    n_shared = int(np.flatnonzero(n_users > 1).max(initial=0)) + 1
    tail = _Tail(gram, penalties, n_shared)
    add_products(gram, scaled(tail.histories, rows=tail.user_weights - 1), tail.histories)
    shared = gram[:n_shared, :n_shared]
    shared[np.diag_indices(n_shared)] += penalties[:n_shared]
    _invert_in_tiles(shared)
    if n_shared < len(gram):
        tail.solve(gram)


def _invert_in_tiles(matrix: Array) -> None:
    """Invert a positive definite matrix by sweeping one tile of pivots at a time (block Gauss-Jordan).

    That is as much work as a Cholesky factorization and its inverse. But LAPACK does those in two calls that
    cannot be interrupted, and OpenBLAS's own threads crash in them from about 28,000 rows.
    """
    tiles = chunks(len(matrix), TILE)
    with serial_blas(), progress("Inverting", len(tiles)) as advance:
        for start, stop in tiles:
            _sweep(matrix, slice(start, stop), tiles)
            advance(1)
    for start, stop in tiles:  # the sweeps leave the inverse negated
        matrix[start:stop, :stop] *= -1


def _sweep(matrix: Array, pivot: slice, tiles: list[tuple[int, int]]) -> None:
    """Turn the pivot tile P into -P^-1 and its columns C into C P^-1, and take C P^-1 C' from the rest.

    With P = L L', that is done through Z = C L'^-1. Multiplying by P^-1 itself would lose far more digits.
    """
    inverse_factor = _inverse_cholesky_factor(matrix[pivot, pivot])
    whitened = np.empty((len(matrix), len(inverse_factor)), np.float32)

    def solve_rows(start: int, stop: int) -> None:
        columns = matrix[pivot, start:stop].T if start < pivot.start else matrix[start:stop, pivot]
        solved = columns.copy()
        blas.multiply_by_triangle(solved, inverse_factor, transposed=True)
        whitened[start:stop] = solved
        blas.multiply_by_triangle(solved, inverse_factor, transposed=False)
        columns[:] = solved

    def update_rows(start: int, stop: int) -> None:
        rows = slice(start, stop)
        for columns in (slice(0, min(pivot.start, start)), slice(pivot.stop, start)):  # beside the pivot
            blas.subtract_product(matrix[rows, columns], whitened[rows], whitened[columns])
        blas.subtract_square(matrix[rows, rows], whitened[rows])

    longest_first = [tile for tile in reversed(tiles) if tile[0] != pivot.start]
    parallel_map(solve_rows, longest_first, "Inverting")
    parallel_map(update_rows, longest_first, "Inverting")
    matrix[pivot, pivot] = -inverse_factor.T @ inverse_factor


def _inverse_cholesky_factor(lower: Array) -> Array:
    factor, failed = lapack.spotrf(lower, lower=True)
    if failed:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    return contiguous(lapack.strtri(factor, lower=True, overwrite_c=True)[0])


class _Tail:
    """The items from `n_shared` on. Each one's row of X'X is a multiple of its only user's row of X.

    Attributes:
        owners: Each tail item's user, numbered among the users who have tail items.
        histories: Those users' rows of X, for the shared items.
        user_weights: What each of them weighs once the tail is eliminated.
        item_loadings: How each tail item's row of the inverse follows from its user's.
    """

    def __init__(self, gram: Array, penalties: Array, n_shared: int) -> None:
        rows = gram[n_shared:]
        self.n_shared = n_shared
        self.penalties = penalties[n_shared:]
        # A tail item goes only with its user's other items, so the first tail item in its row names the user.
        first_partners = np.array([row[n_shared:].astype(bool).argmax() for row in rows], int)
        first_items, self.owners = np.unique(first_partners, return_inverse=True)
        inverse_first_votes = inverse_power(rows[first_items, n_shared + first_items], 0.5)
        votes = rows[np.arange(len(rows)), n_shared + first_partners] * inverse_first_votes[self.owners]
        pieces = np.array_split(first_items, len(first_items) // TILE + 1)
        first_rows = vstack([csr_array(rows[piece, :n_shared]) for piece in pieces])
        self.histories = scaled(first_rows, rows=inverse_first_votes)
        self.user_weights = 1 / (1 + np.bincount(self.owners, votes**2 / self.penalties))
        self.item_loadings = (self.user_weights[self.owners] * votes / self.penalties).astype(np.float32)

    def solve(self, inverse: Array) -> None:
        """Fill in the tail's rows of the inverse, from the shared items' part of it."""
        n_shared = self.n_shared
        mirror(inverse, np.ones(n_shared, np.float32))
        rows = inverse[n_shared:]
        by_owner = np.argsort(self.owners)

        def solve_block(start: int, stop: int) -> None:
            items = by_owner[start:stop]
            users, user_of_item = np.unique(self.owners[items], return_inverse=True)
            to_shared = np.empty((len(users), n_shared), np.float32)
            products.sparse_dense(sparse(self.histories[users]), inverse, to_shared)
            to_users = (self.histories @ to_shared.T).T
            to_users[np.arange(len(users)), users] -= 1 / self.user_weights[users]
            to_items = np.hstack([-to_shared, to_users[:, self.owners] * self.item_loadings])
            rows[items] = to_items[user_of_item] * self.item_loadings[items, None]
            rows[items, n_shared + items] += 1 / self.penalties[items]

        parallel_map(solve_block, chunks(len(rows), TILE), "Solving")
