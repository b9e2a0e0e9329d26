"""X'X of a sparse users-by-items X, and its inverse. Both are lower triangles, worked on in place."""

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array, vstack

from likemind.kernels import products
from likemind.kernels.arrays import Array, row_range, sparse
from likemind.kernels.pool import chunks, parallel_map, row_blocks
from likemind.models.core.linalg import inverse_power, scaled

ROWS = 256  # of the matrix, in one piece of work


def add_products(gram: Array, left: csr_array, right: csr_array) -> None:
    """Add left' @ right, which is symmetric."""
    columns, rows = sparse(left.T.tocsr()), sparse(right)
    parallel_map(
        lambda a, b: products.lower_gram(row_range(columns, a, b), rows, a, gram[a:b]),
        row_blocks(columns[0]),
        "Counting",
    )


def mirror(matrix: Array, scales: Array) -> None:
    """Complete a symmetric matrix, scale its columns and clear its diagonal."""
    parallel_map(
        lambda a, b: products.mirror(matrix, scales, a, b), chunks(len(matrix), ROWS), "Scaling weights"
    )


def invert(gram: Array, penalties: Array, audience: Array) -> None:
    """Make `gram` the inverse of gram + diag(penalties).

    The long tail of items with one user each is solved in closed form: to the other items it only makes
    that user weigh less (a Schur complement). So the cubic cost is in the shared items alone.
    """
    shared = int(np.flatnonzero(audience > 1).max(initial=0)) + 1
    tail = _Tail(gram, penalties, shared)
    # LAPACK works in place only on a matrix without gaps, so the shared rows move together and back.
    head = gram.reshape(-1)[: shared**2].reshape(shared, shared)
    for row in range(shared):
        head[row, : row + 1] = gram[row, : row + 1]
    add_products(head, scaled(tail.histories, rows=tail.weights - 1), tail.histories)
    head.flat[:: shared + 1] += penalties[:shared]
    if lapack.spotrf(head.T, overwrite_a=True, clean=False)[1]:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    lapack.spotri(head.T, overwrite_c=True)
    if shared < len(gram):
        tail.solve(head, gram[shared:])
    for row in reversed(range(shared)):
        gram[row, : row + 1] = head[row, : row + 1]


class _Tail:
    """The items from `shared` on. Each one's row of X'X is a multiple of its only user's row of X."""

    def __init__(self, gram: Array, penalties: Array, shared: int) -> None:
        rows, self.penalties = gram[shared:], penalties[shared:]
        firsts, self.owners = np.unique(
            np.array([row[shared:].astype(bool).argmax() for row in rows], int), return_inverse=True
        )
        units = inverse_power(rows[firsts, shared + firsts], 0.5)
        votes = rows[np.arange(len(rows)), shared + firsts[self.owners]] * units[self.owners]
        parts = np.array_split(firsts, len(firsts) // ROWS + 1)
        self.histories = scaled(vstack([csr_array(rows[part, :shared]) for part in parts]), rows=units)
        self.weights = 1 / (1 + np.bincount(self.owners, votes**2 / self.penalties))
        self.pulls = (self.weights[self.owners] * votes / self.penalties).astype(np.float32)

    def solve(self, head: Array, rows: Array) -> None:
        """Fill in the tail's rows of the inverse, from the shared items' part of it."""
        shared, diagonal, order = len(head), head.diagonal().copy(), np.argsort(self.owners)
        mirror(head, np.ones(shared, np.float32))
        np.fill_diagonal(head, diagonal)

        def block(start: int, stop: int) -> None:
            items = order[start:stop]
            users, places = np.unique(self.owners[items], return_inverse=True)
            to_shared = np.empty((len(users), shared), np.float32)
            products.sparse_dense(sparse(self.histories[users]), head, to_shared)
            to_users = (self.histories @ to_shared.T).T
            to_users[np.arange(len(users)), users] -= 1 / self.weights[users]
            across = np.hstack([-to_shared, to_users[:, self.owners] * self.pulls])
            rows[items] = across[places] * self.pulls[items, None]
            rows[items, shared + items] += 1 / self.penalties[items]

        parallel_map(block, chunks(len(rows), ROWS), "Solving")
