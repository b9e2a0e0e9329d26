"""Matrix factorization by Gibbs sampling, for rating prediction."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array, contiguous, sparse
from likemind.kernels.pool import serial_blas
from likemind.kernels.regression import Prior
from likemind.models.base import NANOSECOND, Arrays, Evidence, Model, setting
from likemind.models.core.gibbs import Side, with_ones
from likemind.models.core.linalg import inverse_power, randomized_svd, regress, times_dense
from likemind.models.core.scores import Factors, Scores, weighted
from likemind.models.core.weighting import item_evidence
from likemind.progress import progress

SEARCH_SWEEPS = 30  # give an error within about 1% of a long run's
BURN_IN = 5  # the first of so many parts of the sweeps is discarded
INITIAL_NOISE = 0.5  # a guess at the share of the ratings' variance that no factor explains
NOISE_RATINGS = 200_000  # enough to measure the noise on
MOST_GENRES = 100  # as side features
RARITY_DAMPING = 20.0  # users added to an item's, so that the rarest items do not make the directions
# One ridge penalizes all side features, so these weights set how far each kind is trusted.
DIRECTION_WEIGHT = 3
GENRE_WEIGHT = 1 / 4
LOG_COUNT_WEIGHT = 1 / 8


class BayesMF(Model):
    """rating(u, i) = mean + bias(u) + bias(i) + factors(u) . factors(i), averaged over the posterior

    From Salakhutdinov and Mnih 2008. The priors learn their own width, so there is no penalty to tune.
    Their means follow side features: who rated what, and an item's genres (Simm 2017). A few draws of the
    item side are kept, and a user's factors are solved from their history under each.
    """

    name = "bayes-mf"
    predicts = True

    factors: int | None = setting(None, "Length of each vector", ge=1, le=256, search=(8, 16, 24, 32))
    sweeps: int = setting(100, "Passes of the sampler", ge=2)
    draws: int = setting(10, "Draws kept, each the average of a run of sweeps", ge=1, le=1000)
    hints: int = setting(64, "Directions of who-rated-what that inform the priors", ge=0, le=1024)
    seed: int = setting(0, "Seed of the sampler", ge=0)

    def fit(self, data: Dataset) -> Arrays:
        rated = data.histories.keep(data.histories.used)
        ratings = rated.ratings if len(rated.items) else np.zeros(1)
        mean = ratings.mean()
        deviation = ratings.std() or 1.0
        directions, item_features = self._side_features(data, rated)
        random = np.random.default_rng(self.seed)
        size = (self.factors or 0) + 1  # with the bias
        users = Side(_user_features(rated, directions), size, random)
        items = Side(item_features, size, random)
        standardized = rated.matrix((rated.ratings - mean) / deviation)
        draws = self._sample(standardized, users, items, random)
        return draws | {"directions": directions, "mean_and_deviation": np.array([mean, deviation])}

    def _side_features(self, data: Dataset, rated: Histories) -> tuple[Array, Array]:
        """The directions along which to read a history, and the items' own side features."""
        rarity = inverse_power(data.popularity + RARITY_DAMPING, 0.25)[:, None]
        pattern = rated.matrix(inverse_power(rated.lengths, 0.5)[rated.rows] * rarity[rated.items, 0])
        directions, singular_values = randomized_svd(pattern, self.hints)
        raters = directions * singular_values * inverse_power(data.popularity + 1.0, 0.5)[:, None] / rarity
        genres = data.catalog.genres.matrix[:, :MOST_GENRES].toarray()
        item_features = [raters, LOG_COUNT_WEIGHT * np.log1p(data.popularity), GENRE_WEIGHT * genres]
        return contiguous(DIRECTION_WEIGHT * directions * rarity), np.column_stack(item_features)

    def _sample(self, ratings: csr_array, users: Side, items: Side, random: np.random.Generator) -> Arrays:
        """Run the sampler, and average the item side and the users' prior over each draw's run of sweeps."""
        by_user = sparse(ratings)
        by_item = sparse(ratings.T.tocsr())
        measured = ratings[: int(np.searchsorted(ratings.indptr, NOISE_RATINGS))]
        burn_in = self.sweeps // BURN_IN
        n_kept = self.sweeps - burn_in
        n_draws = min(self.draws, n_kept)
        draw_of_sweep = np.arange(n_kept) * n_draws // n_kept
        n_items, size = items.vectors.shape
        item_regressors = np.zeros((n_items, n_draws, size + 1), np.float32)
        precisions = np.zeros((n_draws, size, size))
        coefficients = np.zeros((users.side_features.shape[1], n_draws, size), np.float32)
        noise_variance = INITIAL_NOISE
        with serial_blas(), progress("Sampling", self.sweeps) as advance:
            for sweep in range(self.sweeps):
                users.sample(by_user, items.regressors, noise_variance)
                items.sample(by_item, users.regressors, noise_variance)
                noise_variance = _sample_noise_variance(measured, users, items, random)
                if sweep >= burn_in:
                    draw = draw_of_sweep[sweep - burn_in]
                    share = 1 / int((draw_of_sweep == draw).sum())
                    item_regressors[:, draw] += share * items.regressors
                    precisions[draw] += share * noise_variance * users.precision
                    coefficients[:, draw] += share * noise_variance * users.coefficients @ users.precision
                advance(1)
        return {
            "item_regressors": item_regressors,
            "prior_precisions": precisions,
            "prior_coefficients": coefficients,
        }

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        """The mean over the draws is one dot product, of all draws' vectors laid end to end."""
        rated = queries.histories.keep(queries.histories.used)
        mean, deviation = arrays["mean_and_deviation"]
        item_regressors = arrays["item_regressors"]
        n_items, n_draws, width = item_regressors.shape
        targets = weighted(rated, (rated.ratings - mean) / deviation)
        # A user's factors, their bias, and a 1 for the item's bias, all back in the ratings' own unit.
        user_vectors = np.full((len(rated), n_draws, width), deviation, np.float32)
        user_vectors[:, :, :-1] *= regress(targets, item_regressors, _user_prior(arrays, rated))
        user_vectors[:, :, -2] += mean
        return Factors(user_vectors.reshape(len(rated), -1) / n_draws, item_regressors.reshape(n_items, -1))

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        """Each rating contributes by how far it lies from what the prior expected of it."""
        rated = query.histories.keep(query.histories.used)
        mean, deviation = arrays["mean_and_deviation"]
        precisions, weighted_means = _user_prior(arrays, rated)
        contributions = np.zeros((len(rated.items), len(items)))
        bases = np.zeros(len(items))
        for draw, precision in enumerate(precisions):
            of_rated = arrays["item_regressors"][rated.items, draw]
            of_asked = arrays["item_regressors"][items, draw]
            prior_vector = np.append(np.linalg.solve(precision, weighted_means[0, draw]), 1)
            residuals = rated.ratings - mean - deviation * (of_rated @ prior_vector)
            design = of_rated[:, :-1]
            influence = design @ np.linalg.solve(precision + design.T @ design, of_asked[:, :-1].T)
            contributions += residuals[:, None] * influence / len(precisions)
            bases += (mean + deviation * (of_asked @ prior_vector)) / len(precisions)
        return item_evidence(rated, contributions, bases)

    def defaults(self, data: Dataset) -> dict[str, Any]:
        """More ratings support more factors."""
        return super().defaults(data) | {"factors": 24 if data.popularity.sum() > 300_000 else 12}

    def search_shortcuts(self) -> dict[str, Any]:
        return {"sweeps": min(self.sweeps, SEARCH_SWEEPS)}

    def memory(self, data: Dataset) -> float:
        width = (self.factors or 0) + 2
        return 8.0 * (len(data.users) * (3 * width + self.hints) + len(data.items) * width * self.draws)

    def cost(self, data: Dataset, n_queries: int) -> float:
        n_vectors = len(data.histories) + len(data.items)
        one_sweep = ((self.factors or 0) + 8) ** 2 * (0.06 * len(data.histories.items) + 4 * n_vectors)
        return super().cost(data, n_queries) + NANOSECOND * self.sweeps * one_sweep


def _user_features(rated: Histories, directions: Array) -> Array:
    """Where each history lies along the directions, and how long it is."""
    along = times_dense(weighted(rated, np.ones(len(rated.items), np.float32)), directions)
    along = along / np.sqrt(np.maximum(rated.lengths, 1))[:, None]
    return np.column_stack([along, LOG_COUNT_WEIGHT * np.log1p(rated.lengths)])


def _user_prior(arrays: Arrays, rated: Histories) -> Prior:
    n_features, n_draws, size = arrays["prior_coefficients"].shape
    features = with_ones(_user_features(rated, arrays["directions"]))
    weighted_means = features @ arrays["prior_coefficients"].reshape(n_features, -1)
    return Prior(arrays["prior_precisions"], weighted_means.reshape(len(rated), n_draws, size))


def _sample_noise_variance(
    ratings: csr_array, users: Side, items: Side, random: np.random.Generator
) -> float:
    """Draw it from its inverse-gamma posterior, given the ratings of the first users."""
    user_vectors = with_ones(users.vectors[: ratings.shape[0]])
    errors = ratings.data - Factors(user_vectors, items.regressors).at(Cells(ratings.indptr, ratings.indices))
    return float(1 + errors @ errors) / random.chisquare(2 + len(errors))
