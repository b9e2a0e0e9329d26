"""Matrix factorization by Gibbs sampling, for rating prediction."""

from typing import Self

import numpy as np
from scipy.sparse import csr_array

from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.kernels.jit import Array
from likemind.kernels.pool import serial_blas
from likemind.models.algebra import inverse, leading_directions, regress, rows_of, scaled, times_dense
from likemind.models.base import Arrays, Evidence, Model, setting
from likemind.models.scores import Cells, Factors, Scores
from likemind.progress import progress

NOISE_ROWS = 200_000  # ratings on which the noise is measured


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

    def sized(self, data: Dataset) -> Self:
        return self._filled(factors=24 if data.audience.sum() > 300_000 else 12)

    def memory(self, data: Dataset) -> float:
        width = (self.factors or 0) + 2
        return 8.0 * (len(data.users) * (3 * width + self.hints) + len(data.items) * width * self.draws)

    def fit(self, data: Dataset) -> Arrays:
        rated = data.histories.keep(data.histories.used)
        ratings = rated.ratings if len(rated.items) else np.zeros(1)
        mean, spread = ratings.mean(), ratings.std() or 1.0
        by_user = rated.matrix((rated.ratings - mean) / spread)
        by_item = by_user.T.tocsr()
        rarity = inverse(data.audience + 20.0, 0.25)
        pattern = scaled(_pattern(rated), columns=rarity)
        directions, strengths = leading_directions(pattern, self.hints)
        item_hints = directions * strengths * inverse(data.audience + 1.0, 0.5)[:, None] / rarity[:, None]
        directions = directions * rarity[:, None].astype(np.float32)
        genres = data.catalog.genres.matrix[:, :100].toarray()
        item_hints = np.column_stack([item_hints, np.log1p(data.audience) / 8, genres / 4])

        random, size = np.random.default_rng(self.seed), (self.factors or 0) + 1
        users, items = _Side(_hints(rated, directions), size, random), _Side(item_hints, size, random)
        checked = rows_of(by_user, 0, min(len(rated), int(np.searchsorted(rated.indptr, NOISE_ROWS))))
        first = self.sweeps // 5
        runs = np.array_split(np.arange(first, self.sweeps), min(self.draws, self.sweeps - first))
        run_of = {int(sweep): number for number, run in enumerate(runs) for sweep in run}
        kept = {
            "items": np.zeros((len(runs), len(data.items), size + 1), np.float32),
            "penalty": np.zeros((len(runs), size, size)),
            "pull": np.zeros((len(runs), users.hints.shape[1], size), np.float32),
        }
        noise = 0.5
        with serial_blas(), progress("Sampling", self.sweeps) as advance:
            for sweep in range(self.sweeps):
                users.draw(by_user, items.features, noise)
                items.draw(by_item, users.features, noise)
                guesses = Factors(_with_one(users.vectors[: checked.shape[0]]), items.features)
                errors = checked.data - guesses.at(Cells(checked.indptr, checked.indices))
                noise = (1 + errors @ errors) / random.chisquare(2 + len(errors))
                if sweep in run_of:
                    run, share = run_of[sweep], 1 / len(runs[run_of[sweep]])
                    kept["items"][run] += share * items.features
                    kept["penalty"][run] += share * noise * users.precision
                    kept["pull"][run] += share * noise * users.slopes @ users.precision
                advance(1)
        stacked = np.ascontiguousarray(kept["items"].transpose(1, 0, 2)).reshape(len(data.items), -1)
        return kept | {"stacked": stacked, "directions": directions, "scale": np.array([mean, spread])}

    def _users(self, arrays: Arrays, rated: Histories, targets: csr_array) -> Array:
        hints = _with_one(_hints(rated, arrays["directions"]))
        draws = zip(arrays["items"], arrays["penalty"], arrays["pull"], strict=True)
        return np.stack(
            [_with_one(regress(targets, items, penalty, hints @ pull)) for items, penalty, pull in draws], 1
        )

    def score(self, arrays: Arrays, histories: Histories) -> Scores:
        rated, (mean, spread) = histories.keep(histories.used), arrays["scale"]
        users = self._users(arrays, rated, rated.matrix((rated.ratings - mean) / spread)) * spread
        users[:, :, -2] += mean
        return Factors(users.reshape(len(rated), -1) / users.shape[1], arrays["stacked"])

    def explain(self, arrays: Arrays, history: Histories, items: Array) -> list[Evidence]:
        """Each rating contributes by how far it lies from what was expected of it beforehand."""
        rated, (mean, spread) = history.keep(history.used), arrays["scale"]
        hints = _with_one(_hints(rated, arrays["directions"]))[0]
        parts, bases = np.zeros((len(rated.items), len(items))), np.zeros(len(items))
        for features, penalty, pull in zip(arrays["items"], arrays["penalty"], arrays["pull"], strict=True):
            had, asked = features[rated.items], features[items]
            prior = np.append(np.linalg.solve(penalty, hints @ pull), 1)
            surprise = rated.ratings - mean - spread * (had @ prior)
            links = had[:, :-1] @ np.linalg.solve(penalty + had[:, :-1].T @ had[:, :-1], asked[:, :-1].T)
            parts += surprise[:, None] * links / len(arrays["items"])
            bases += (mean + spread * (asked @ prior)) / len(arrays["items"])
        return [Evidence("items", rated.items, part, base) for part, base in zip(parts.T, bases, strict=True)]


class _Side:
    """The users' or the items' factors and bias, under the prior N(hints @ slopes, precision^-1)."""

    def __init__(self, hints: Array, size: int, random: np.random.Generator) -> None:
        self.hints, self.random = _with_one(hints), random
        self.gram = (self.hints.T @ self.hints).astype(np.float64)
        self.vectors = 0.1 * random.standard_normal((len(hints), size), np.float32)
        self.ridge = 1.0

    def draw(self, ratings: csr_array, others: Array, noise: float) -> None:
        self._draw_prior()
        pull = self.hints @ (noise * self.slopes @ self.precision).astype(np.float32)
        shocks = self.random.standard_normal(self.vectors.shape, np.float32) * np.float32(noise**0.5)
        self.vectors = regress(ratings, others, noise * self.precision, pull, shocks)

    def _draw_prior(self) -> None:
        """From the normal-Wishart posterior, and then the ridge on the slopes from its gamma."""
        rows, size = self.vectors.shape
        covariance = np.linalg.inv(self.gram + self.ridge * np.eye(len(self.gram)))
        cross = (self.hints.T @ self.vectors).astype(np.float64)
        slopes = covariance @ cross
        scatter = np.eye(size) + self.vectors.T @ self.vectors - cross.T @ slopes
        bartlett = np.tril(self.random.standard_normal((size, size)), -1)
        bartlett += np.diag(np.sqrt(self.random.chisquare(rows + size - np.arange(size))))
        root = np.linalg.cholesky(np.linalg.inv(scatter)) @ bartlett
        self.precision = root @ root.T
        shocks = np.linalg.cholesky(covariance) @ self.random.standard_normal(slopes.shape)
        self.slopes = slopes + shocks @ np.linalg.inv(root)
        self.ridge = self.random.chisquare(1 + slopes.size) / (1 + np.square(self.slopes @ root).sum())

    @property
    def features(self) -> Array:
        """What the other side regresses on: the factors, a 1 for its own bias, and this bias as an offset."""
        return np.insert(self.vectors, -1, 1, axis=1)


def _pattern(rated: Histories) -> csr_array:
    return rated.matrix(inverse(rated.lengths, 0.5)[rated.rows])


def _hints(rated: Histories, directions: Array) -> Array:
    return np.column_stack([times_dense(_pattern(rated), directions) * 3, np.log1p(rated.lengths) / 8])


def _with_one(table: Array) -> Array:
    return np.column_stack([table, np.ones(len(table))]).astype(np.float32)
