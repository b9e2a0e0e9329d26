"""One side of a Gibbs sampler for matrix factorization with side features (Simm 2017)."""

import numpy as np

from likemind.kernels.arrays import Array, Csr, contiguous
from likemind.kernels.regression import Prior
from likemind.models.core.linalg import regress

INITIAL_SCALE = 0.1  # of the random vectors to start from, for ratings of unit variance
SMALLEST_RIDGE = 1e-3  # keeps the side features' Gram matrix invertible


class Side:
    """The users' or the items' vectors, under the prior N(side_features @ coefficients, precision^-1).

    Attributes:
        side_features: What is known of each user or item beforehand, and then a 1 for the intercept.
        vectors: Each one's factors, and then its bias.
        coefficients: From side features to the mean of the prior.
        precision: Of the prior.
        ridge: The penalty on the coefficients.
    """

    def __init__(self, side_features: Array, size: int, random: np.random.Generator) -> None:
        self.random = random
        self.side_features = with_ones(side_features)
        self.gram = self.side_features.T.astype(np.float64) @ self.side_features
        self.vectors = INITIAL_SCALE * random.standard_normal((len(side_features), size), np.float32)
        self.ridge = 1.0

    @property
    def regressors(self) -> Array:
        """What the other side regresses on: the factors, a 1 for its own bias, and this bias as an offset."""
        return np.insert(self.vectors, -1, 1, axis=1)

    def sample(self, ratings: Csr, regressors: Array, noise_variance: float) -> None:
        """Draw the prior and then the vectors, given this side's ratings and the other's regressors."""
        self._sample_prior()
        weighted_means = self.side_features @ contiguous(noise_variance * self.coefficients @ self.precision)
        prior = Prior(noise_variance * self.precision[None], weighted_means[:, None])
        noise = self.random.standard_normal(self.vectors.shape, np.float32) * np.float32(noise_variance**0.5)
        self.vectors = regress(ratings, regressors[:, None], prior, noise)[:, 0]

    def _sample_prior(self) -> None:
        """From the normal-Wishart posterior, and then the ridge from its gamma."""
        n_rows, size = self.vectors.shape
        covariance = np.linalg.inv(self.gram + self.ridge * np.eye(len(self.gram)))
        best_fit = covariance @ (self.side_features.T @ self.vectors)
        residuals = (self.vectors - self.side_features @ contiguous(best_fit)).astype(np.float64)
        scatter = np.eye(size) + residuals.T @ residuals + self.ridge * best_fit.T @ best_fit

        # Bartlett's decomposition gives a square root of a Wishart draw.
        bartlett = np.tril(self.random.standard_normal((size, size)), -1)
        bartlett += np.diag(np.sqrt(self.random.chisquare(n_rows + size - np.arange(size))))
        root = np.linalg.cholesky(np.linalg.inv(scatter)) @ bartlett
        self.precision = root @ root.T

        noise = np.linalg.cholesky(covariance) @ self.random.standard_normal(best_fit.shape)
        self.coefficients = best_fit + noise @ np.linalg.inv(root)
        ridge = self.random.chisquare(1 + best_fit.size) / (1 + np.square(self.coefficients @ root).sum())
        self.ridge = max(ridge, SMALLEST_RIDGE)


def with_ones(table: Array) -> Array:
    """The table with a last column of ones."""
    wider = np.ones((len(table), table.shape[1] + 1), np.float32)
    wider[:, :-1] = table
    return wider
