"""One small regression for each sparse row: the inner step of ridge, ALS and Gibbs sampling."""

import numpy as np

from likemind.kernels.arrays import Array, Sparse
from likemind.kernels.jit import arithmetic, int64

CHUNK = 256


@arithmetic
def _cholesky_solve(system: Array, right: Array, noise: Array, out: Array) -> None:
    """out = system^-1 right, plus standard `noise` shaped to the covariance system^-1."""
    size = len(out)
    for i in range(size):
        for j in range(i + 1):
            total = system[i, j]
            for f in range(j):
                total -= system[i, f] * system[j, f]
            # The diagonal holds reciprocals.
            system[i, j] = total * system[j, j] if j < i else 1 / np.sqrt(max(total, 1e-12))
        total = right[i]
        for f in range(i):
            total -= system[i, f] * right[f]
        right[i] = total * system[i, i]
    for i in range(len(noise)):
        right[i] += noise[i]
    for step in range(size):
        i = size - 1 - step
        solved = right[i] * system[i, i]
        out[i] = solved
        for f in range(i):
            right[f] -= solved * system[i, f]


@arithmetic
def regress(
    targets: Sparse, features: Array, penalties: Array, pulls: Array, noise: Array, out: Array
) -> None:
    """For each row r and draw d, solve (X'X + penalties[d]) out[r, d] = X'y + pulls[r, d].

    X holds features[column, d] for the row's columns, but for the last feature: an offset, taken from y.
    With `noise` (standard normals for each row; else no columns), the solution is drawn from its posterior.
    """
    starts, columns, values = targets
    size = out.shape[2]
    gathered = np.empty((CHUNK, size + 1), features.dtype)
    product = np.empty((size + 1, size + 1), features.dtype)
    system, right = np.empty((size, size)), np.empty(size)
    for r in range(len(out)):
        for d in range(len(penalties)):
            for i in range(size):
                right[i] = pulls[r, d, i]
                for j in range(i + 1):
                    system[i, j] = penalties[d, i, j]
            for first in range(int64(starts[r]), int64(starts[r + 1]), CHUNK):
                count = min(CHUNK, int64(starts[r + 1]) - first)
                for j in range(count):
                    column = columns[first + j]
                    for f in range(size):
                        gathered[j, f] = features[column, d, f]
                    gathered[j, size] = values[first + j] - features[column, d, size]
                np.dot(gathered[:count].T, gathered[:count], product)
                for i in range(size):
                    right[i] += product[size, i]
                    for j in range(i + 1):
                        system[i, j] += product[i, j]
            _cholesky_solve(system, right, noise[r], out[r, d])


@arithmetic
def _apply(confidence: Sparse, r: int, others: Array, vector: Array, aim: np.float32, out: Array) -> None:
    """out += sum over the row's entries of (c * (y . vector) - aim * (1 + c)) * y, four entries a pass."""
    starts, columns, values = confidence
    size = len(vector)
    entry, stop = int64(starts[r]), int64(starts[r + 1])
    while entry + 4 <= stop:
        a, b, c, d = columns[entry], columns[entry + 1], columns[entry + 2], columns[entry + 3]
        p = q = s = t = -aim
        for f in range(size):
            p += others[a, f] * vector[f]
            q += others[b, f] * vector[f]
            s += others[c, f] * vector[f]
            t += others[d, f] * vector[f]
        p, q = p * values[entry] - aim, q * values[entry + 1] - aim
        s, t = s * values[entry + 2] - aim, t * values[entry + 3] - aim
        for f in range(size):
            out[f] += p * others[a, f] + q * others[b, f] + s * others[c, f] + t * others[d, f]
        entry += 4
    while entry < stop:
        a, p = columns[entry], -aim
        for f in range(size):
            p += others[a, f] * vector[f]
        p = p * values[entry] - aim
        for f in range(size):
            out[f] += p * others[a, f]
        entry += 1


@arithmetic
def _bend(confidence: Sparse, r: int, others: Array, vector: Array) -> np.float32:
    """The sum over the row's entries of c * (y . vector)^2."""
    starts, columns, values = confidence
    total = np.float32(0)
    for entry in range(starts[r], starts[r + 1]):
        a, p = columns[entry], np.float32(0)
        for f in range(len(vector)):
            p += others[a, f] * vector[f]
        total += values[entry] * p * p
    return total


@arithmetic
def descend(confidence: Sparse, others: Array, diagonal: Array, steps: int, factors: Array) -> None:
    """Improve each row's ALS factors by preconditioned conjugate gradients.

    `others` is rotated so that its Gram matrix plus the penalty is `diagonal`. That is then the
    preconditioner, and no step multiplies by a dense matrix.
    """
    size = factors.shape[1]
    work = np.empty((3, size), np.float32)
    gradient, direction, change = work[0], work[1], work[2]
    for r in range(len(factors)):
        x = factors[r]
        for f in range(size):
            gradient[f] = diagonal[f] * x[f]
            direction[f] = 0
        _apply(confidence, r, others, x, np.float32(1), gradient)
        last = enough = np.float32(1)
        for step in range(steps):
            error = np.float32(0)
            for f in range(size):
                error += gradient[f] * gradient[f] / diagonal[f]
            enough = np.float32(1e-9) * error + np.float32(1e-30) if step == 0 else enough
            if error <= enough:
                break
            for f in range(size):
                direction[f] = error / last * direction[f] - gradient[f] / diagonal[f]
                change[f] = diagonal[f] * direction[f]
            curvature = np.float32(0)
            if step < steps - 1:
                _apply(confidence, r, others, direction, np.float32(0), change)
            else:  # the last step needs no next gradient
                curvature = _bend(confidence, r, others, direction)
            for f in range(size):
                curvature += direction[f] * change[f]
            length, last = error / curvature, error
            for f in range(size):
                x[f] += length * direction[f]
                gradient[f] += length * change[f]
