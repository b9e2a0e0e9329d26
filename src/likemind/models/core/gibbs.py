"""One side of a Gibbs sampler for matrix factorization."""

import numpy as np

from likemind.kernels.arrays import Array, Sparse, contiguous
from likemind.models.core.linalg import regress


class Side:
    """The users' or the items' factors and bias, under the prior N(hints @ slopes, precision^-1)."""

    def __init__(self, hints: Array, size: int, random: np.random.Generator) -> None:
        self.hints, self.random = with_one(hints), random
        self.gram = self.hints.T.astype(np.float64) @ self.hints
        self.vectors = 0.1 * random.standard_normal((len(hints), size), np.float32)
        self.ridge = 1.0

    def draw(self, ratings: Sparse, others: Array, noise: float) -> None:
        self._draw_prior()
        pulls = self.hints @ contiguous(noise * self.slopes @ self.precision)
        shocks = self.random.standard_normal(self.vectors.shape, np.float32) * np.float32(noise**0.5)
        self.vectors = regress(
            ratings, others[:, None], noise * self.precision[None], pulls[:, None], shocks
        )[:, 0]

    def _draw_prior(self) -> None:
        """From the normal-Wishart posterior, and then the ridge on the slopes from its gamma."""
        rows, size = self.vectors.shape
        covariance = np.linalg.inv(self.gram + self.ridge * np.eye(len(self.gram)))
        slopes = covariance @ (self.hints.T @ self.vectors)
        residuals = (self.vectors - self.hints @ contiguous(slopes)).astype(np.float64)
        scatter = np.eye(size) + residuals.T @ residuals + self.ridge * slopes.T @ slopes
        bartlett = np.tril(self.random.standard_normal((size, size)), -1)
        bartlett += np.diag(np.sqrt(self.random.chisquare(rows + size - np.arange(size))))
        root = np.linalg.cholesky(np.linalg.inv(scatter)) @ bartlett
        self.precision = root @ root.T
        shocks = np.linalg.cholesky(covariance) @ self.random.standard_normal(slopes.shape)
        self.slopes = slopes + shocks @ np.linalg.inv(root)
        ridge = self.random.chisquare(1 + slopes.size) / (1 + np.square(self.slopes @ root).sum())
        self.ridge = max(ridge, 1e-3)

    @property
    def features(self) -> Array:
        """What the other side regresses on: the factors, a 1 for its own bias, and this bias as an offset."""
        return np.insert(self.vectors, -1, 1, axis=1)


def with_one(table: Array) -> Array:
    wider = np.ones((len(table), table.shape[1] + 1), np.float32)
    wider[:, :-1] = table
    return wider
