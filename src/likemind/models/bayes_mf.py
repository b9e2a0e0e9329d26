"""Matrix factorization by Gibbs sampling, for rating prediction."""

from typing import Any

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array, contiguous, sparse
from likemind.kernels.pool import serial_blas
from likemind.models.base import NANOSECOND, Arrays, Evidence, Model, setting
from likemind.models.core.gibbs import Side, with_one
from likemind.models.core.linalg import inverse_power, randomized_svd, regress, times_dense
from likemind.models.core.scores import Factors, Scores, weighted
from likemind.models.core.weighting import item_evidence
from likemind.progress import progress

NOISE_ROWS = 200_000  # ratings on which the noise is measured
MOST_GENRES = 100


class BayesMF(Model):
    """rating(u, i) = mean + bias(u) + bias(i) + factors(u) . factors(i), averaged over the posterior

    From Salakhutdinov and Mnih 2008. The priors learn their own width, so there is no penalty to tune.
    Their means follow who rated what, and an item's genres (Simm 2017). A few draws of the item side are
    kept, and a user's factors are solved from their history under each.
    """

    name = "bayes-mf"
    predicts = True

    factors: int | None = setting(None, "Length of each vector", ge=1, le=256, search=(8, 16, 24, 32))
    sweeps: int = setting(100, "Passes of the sampler", ge=2)
    draws: int = setting(10, "Draws kept, each the average of a run of sweeps", ge=1, le=1000)
    hints: int = setting(64, "Directions of who-rated-what that inform the priors", ge=0, le=1024)
    seed: int = setting(0, "Seed of the sampler", ge=0)

    def defaults(self, data: Dataset) -> dict[str, Any]:
        return super().defaults(data) | {"factors": 24 if data.popularity.sum() > 300_000 else 12}

    def memory(self, data: Dataset) -> float:
        width = (self.factors or 0) + 2
        return 8.0 * (len(data.users) * (3 * width + self.hints) + len(data.items) * width * self.draws)

    def cost(self, data: Dataset, n_queries: int) -> float:
        n_vectors = len(data.histories) + len(data.items)
        one_sweep = ((self.factors or 0) + 8) ** 2 * (0.06 * len(data.histories.items) + 4 * n_vectors)
        return super().cost(data, n_queries) + NANOSECOND * self.sweeps * one_sweep

    def fit(self, data: Dataset) -> Arrays:
        rated = data.histories.keep(data.histories.used)
        ratings = rated.ratings if len(rated.items) else np.zeros(1)
        mean, spread = ratings.mean(), ratings.std() or 1.0
        table = rated.matrix((rated.ratings - mean) / spread)
        by_user, by_item = sparse(table), sparse(table.T.tocsr())
        directions, item_hints = self._who_rated_what(data, rated)
        random, size = np.random.default_rng(self.seed), (self.factors or 0) + 1
        users, items = Side(_hints(rated, directions), size, random), Side(item_hints, size, random)
        checked = rated.cells.slice(0, int(np.searchsorted(rated.indptr, NOISE_ROWS)))
        first = self.sweeps // 5
        draws = min(self.draws, self.sweeps - first)
        run_of = np.arange(self.sweeps - first) * draws // (self.sweeps - first)
        features = np.zeros((len(data.items), draws, size + 1), np.float32)
        penalties, pulls = (
            np.zeros((draws, size, size)),
            np.zeros((users.hints.shape[1], draws, size), np.float32),
        )
        noise = 0.5
        with serial_blas(), progress("Sampling", self.sweeps) as advance:
            for sweep in range(self.sweeps):
                users.draw(by_user, items.features, noise)
                items.draw(by_item, users.features, noise)
                guesses = Factors(with_one(users.vectors[: len(checked.indptr) - 1]), items.features).at(
                    checked
                )
                errors = table.data[: len(guesses)] - guesses
                noise = float(1 + errors @ errors) / random.chisquare(2 + len(errors))
                if sweep >= first:
                    run = run_of[sweep - first]
                    share = 1 / int((run_of == run).sum())
                    features[:, run] += share * items.features
                    penalties[run] += share * noise * users.precision
                    pulls[:, run] += share * noise * users.slopes @ users.precision
                advance(1)
        scale = np.array([mean, spread])
        return {
            "features": features,
            "penalties": penalties,
            "pulls": pulls,
            "directions": directions,
            "scale": scale,
        }

    def _who_rated_what(self, data: Dataset, rated: Histories) -> tuple[Array, Array]:
        """The directions along which to read a history, and the items' own hints."""
        rarity = inverse_power(data.popularity + 20.0, 0.25)[:, None]
        pattern = rated.matrix(inverse_power(rated.lengths, 0.5)[rated.rows] * rarity[rated.items, 0])
        directions, strengths = randomized_svd(pattern, self.hints)
        audiences = directions * strengths * inverse_power(data.popularity + 1.0, 0.5)[:, None] / rarity
        genres = data.catalog.genres.matrix[:, :MOST_GENRES].toarray()
        return contiguous(3 * directions * rarity), np.column_stack(
            [audiences, np.log1p(data.popularity) / 8, genres / 4]
        )

    def _pulls(self, arrays: Arrays, rated: Histories) -> Array:
        width, *shape = arrays["pulls"].shape
        pulls: Array = with_one(_hints(rated, arrays["directions"])) @ arrays["pulls"].reshape(width, -1)
        return pulls.reshape(len(rated), *shape)

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        histories = queries.histories
        rated, (mean, spread), features = histories.keep(histories.used), arrays["scale"], arrays["features"]
        targets = weighted(rated, (rated.ratings - mean) / spread)
        users = np.full((len(rated), *features.shape[1:]), spread, np.float32)
        users[:, :, :-1] *= regress(targets, features, arrays["penalties"], self._pulls(arrays, rated))
        users[:, :, -2] += mean
        return Factors(users.reshape(len(rated), -1) / users.shape[1], features.reshape(len(features), -1))

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        """Each rating contributes by how far it lies from what was expected of it beforehand."""
        history = query.histories
        rated, (mean, spread), draws = history.keep(history.used), arrays["scale"], len(arrays["penalties"])
        parts, bases = np.zeros((len(rated.items), len(items))), np.zeros(len(items))
        for draw, (penalty, pull) in enumerate(
            zip(arrays["penalties"], self._pulls(arrays, rated)[0], strict=True)
        ):
            had, asked = arrays["features"][rated.items, draw], arrays["features"][items, draw]
            prior = np.append(np.linalg.solve(penalty, pull), 1)
            surprise = rated.ratings - mean - spread * (had @ prior)
            links = had[:, :-1] @ np.linalg.solve(penalty + had[:, :-1].T @ had[:, :-1], asked[:, :-1].T)
            parts += surprise[:, None] * links / draws
            bases += (mean + spread * (asked @ prior)) / draws
        return item_evidence(rated, parts, bases)


def _hints(rated: Histories, directions: Array) -> Array:
    along = times_dense(weighted(rated, np.ones(len(rated.items), np.float32)), directions)
    return np.column_stack(
        [along / np.sqrt(np.maximum(rated.lengths, 1))[:, None], np.log1p(rated.lengths) / 8]
    )
