"""The least-squares step of ALS, by preconditioned conjugate gradients.

One side's factors are fixed, in a basis in which their Gram matrix plus the regularization is diagonal.
That diagonal is the preconditioner, and no step multiplies by a dense matrix.

A row's entries are its confidences c, each with a fixed vector y. The row's own factors x solve

    (diag(gram_diagonal) + sum of |c| y y') x = sum of target(c) y
"""

import numpy as np

from likemind.kernels.arrays import Array, Csr
from likemind.kernels.jit import arithmetic, inlined, int64

TOLERANCE = np.float32(1e-9)  # of the first squared gradient, which is about as far as float32 can go
TINY = np.float32(1e-30)  # stops a row whose gradient is 0 from the start


@inlined
def _coefficient(confidence: np.float32, dot: np.float32, with_target: bool) -> np.float32:
    """An entry aims at 1 with weight 1 + c. A dislike, whose c is negative, aims at -1 with weight |c|."""
    target = confidence + np.float32(confidence >= 0)
    return abs(confidence) * dot - (target if with_target else np.float32(0))


@inlined
def _dot(fixed: Array, row: int, vector: Array) -> np.float32:
    dot = np.float32(0)
    for f in range(len(vector)):
        dot += fixed[row, f] * vector[f]
    return dot


@inlined
def _four_dots(fixed: Array, rows: Array, at: int, vector: Array) -> tuple[np.float32, ...]:
    """For `rows[at:at + 4]`. One pass saves loads of the vector, and keeps four sums in flight."""
    i0, i1, i2, i3 = rows[at], rows[at + 1], rows[at + 2], rows[at + 3]
    dot0 = dot1 = dot2 = dot3 = np.float32(0)
    for f in range(len(vector)):
        dot0 += fixed[i0, f] * vector[f]
        dot1 += fixed[i1, f] * vector[f]
        dot2 += fixed[i2, f] * vector[f]
        dot3 += fixed[i3, f] * vector[f]
    return dot0, dot1, dot2, dot3


@inlined
def _add_entries(
    confidences: Csr, r: int, fixed: Array, vector: Array, with_target: bool, out: Array
) -> None:
    """out += the sum over row r's entries of (|c| * y . vector - target(c)) * y"""
    indptr, indices, data = confidences
    entry, stop = int64(indptr[r]), int64(indptr[r + 1])
    while entry + 4 <= stop:
        i0, i1, i2, i3 = indices[entry], indices[entry + 1], indices[entry + 2], indices[entry + 3]
        dot0, dot1, dot2, dot3 = _four_dots(fixed, indices, entry, vector)
        w0 = _coefficient(data[entry], dot0, with_target)
        w1 = _coefficient(data[entry + 1], dot1, with_target)
        w2 = _coefficient(data[entry + 2], dot2, with_target)
        w3 = _coefficient(data[entry + 3], dot3, with_target)
        for f in range(len(out)):
            out[f] += w0 * fixed[i0, f] + w1 * fixed[i1, f] + w2 * fixed[i2, f] + w3 * fixed[i3, f]
        entry += 4
    for rest in range(entry, stop):
        column = indices[rest]
        weight = _coefficient(data[rest], _dot(fixed, column, vector), with_target)
        for f in range(len(out)):
            out[f] += weight * fixed[column, f]


@inlined
def _entries_curvature(confidences: Csr, r: int, fixed: Array, direction: Array) -> np.float32:
    """The sum over row r's entries of |c| * (y . direction)^2."""
    indptr, indices, data = confidences
    entry, stop = int64(indptr[r]), int64(indptr[r + 1])
    total = np.float32(0)
    while entry + 4 <= stop:
        dot0, dot1, dot2, dot3 = _four_dots(fixed, indices, entry, direction)
        total += abs(data[entry]) * dot0 * dot0 + abs(data[entry + 1]) * dot1 * dot1
        total += abs(data[entry + 2]) * dot2 * dot2 + abs(data[entry + 3]) * dot3 * dot3
        entry += 4
    for rest in range(entry, stop):
        dot = _dot(fixed, indices[rest], direction)
        total += abs(data[rest]) * dot * dot
    return total


@arithmetic
def improve_factors(confidences: Csr, fixed: Array, gram_diagonal: Array, steps: int, factors: Array) -> None:
    """Take up to `steps` steps toward each row's solution, from and into `factors`."""
    rank = factors.shape[1]
    gradient = np.empty(rank, np.float32)
    direction = np.empty(rank, np.float32)
    gradient_change = np.empty(rank, np.float32)  # for a unit step in the direction
    preconditioner = np.empty(rank, np.float32)
    for f in range(rank):
        preconditioner[f] = 1 / gram_diagonal[f]
    for r in range(len(factors)):
        vector = factors[r]
        for f in range(rank):
            gradient[f] = gram_diagonal[f] * vector[f]
            direction[f] = 0
        _add_entries(confidences, r, fixed, vector, True, gradient)
        previous_error = converged_at = np.float32(1)
        for step in range(steps):
            error = np.float32(0)
            for f in range(rank):
                error += gradient[f] * gradient[f] * preconditioner[f]
            if step == 0:
                converged_at = TOLERANCE * error + TINY
            if error <= converged_at:
                break
            for f in range(rank):
                direction[f] = error / previous_error * direction[f] - gradient[f] * preconditioner[f]
                gradient_change[f] = gram_diagonal[f] * direction[f]
            curvature = np.float32(0)
            if step < steps - 1:
                _add_entries(confidences, r, fixed, direction, False, gradient_change)
            else:  # the last step needs no next gradient
                curvature = _entries_curvature(confidences, r, fixed, direction)
            for f in range(rank):
                curvature += direction[f] * gradient_change[f]
            step_size = error / curvature
            previous_error = error
            for f in range(rank):
                vector[f] += step_size * direction[f]
                gradient[f] += step_size * gradient_change[f]
