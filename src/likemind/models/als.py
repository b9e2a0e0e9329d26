"""Matrix factorization for implicit feedback, by alternating least squares."""

from typing import Any

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.entries import Indices
from likemind.data.queries import Queries
from likemind.kernels.als import improve_factors
from likemind.kernels.arrays import Array, contiguous
from likemind.kernels.pool import serial_blas
from likemind.models.base import NANOSECOND, Arrays, Evidence, Model, setting
from likemind.models.core.alternating import Side
from likemind.models.core.long_histories import usual_size
from likemind.models.core.scores import Factors, Scores, weighted
from likemind.models.core.weighting import Votes, item_evidence
from likemind.progress import progress

INITIAL_SCALE = 0.1  # of the random item factors to start from
TRAINING_STEPS = 1  # of conjugate gradients in a pass; with this preconditioner, more passes beat more steps
SCORING_STEPS = 64  # at most; it stops once converged
WARM_STEPS = 4  # for the users' factors to catch up with the item factors of an earlier fit
WARM_SHARE = 1 / 3  # of the passes are enough after that
SEARCH_PASSES = 5  # are enough to tell good settings from bad
LARGE_CATALOG = 10_000  # items, past which twice the factors pay


class ALS(Votes):
    """Minimizes sum((1 + confidence * vote) * (has - user . item)^2) + regularization * |factors|^2

    From Hu, Koren and Volinsky 2008. Only item factors are kept: a user's are solved from their history,
    in which a dislike aims at -1 with the weight confidence * |vote|.

    The item factors are rotated so that their Gram matrix is diagonal, which makes that solving cheap.
    """

    name = "als"

    factors: int | None = setting(None, "Length of each vector", ge=1, le=4096, search=(16, 32, 64, 128, 256))
    iterations: int = setting(12, "Passes over the data", ge=1)
    regularization: float | None = setting(
        None, "Penalty on the factors", ge=1e-4, search=(2, 5, 10, 20, 35, 60, 100, 160, 250)
    )
    confidence: float | None = setting(
        None, "Extra weight of what a user has", ge=0, search=(0.5, 1, 2, 4, 8, 16, 32, 64, 128)
    )
    seed: int = setting(0, "Seed of the starting factors", ge=0)

    def fit(self, data: Dataset) -> Arrays:
        shape = len(data.items), self.factors or 0
        item_factors = INITIAL_SCALE * np.random.default_rng(self.seed).standard_normal(shape, np.float32)
        return self._alternate(data, item_factors, self.iterations, first_steps=TRAINING_STEPS)

    def refit(self, arrays: Arrays, data: Dataset, earlier_items: Indices) -> Arrays:
        """Start from the earlier item factors, unless most of the use is of items that had none."""
        is_new = earlier_items < 0
        if data.popularity[is_new].sum() >= data.popularity[~is_new].sum():
            return self.fit(data)
        item_factors = arrays["item_factors"][earlier_items]
        item_factors[is_new] = 0
        passes = max(1, round(WARM_SHARE * self.iterations))
        return self._alternate(data, item_factors, passes, first_steps=WARM_STEPS)

    def _alternate(self, data: Dataset, initial_items: Array, passes: int, first_steps: int) -> Arrays:
        """Improve the users' factors for fixed items, and then the items' for fixed users, in each pass."""
        confidences = self.vote_matrix(data.events) * np.float32(self.confidence or 0)
        regularization = self.regularization or 0
        with serial_blas(), progress("Factorizing", passes) as advance:
            users = Side(confidences, initial_items.shape[1])
            items = Side(confidences.T.tocsr(), initial_items.shape[1], initial_items)
            for done in range(passes):
                users.improve(items, regularization, TRAINING_STEPS if done else first_steps)
                items.improve(users, regularization, TRAINING_STEPS)
                advance(1)
            item_factors, eigenvalues = items.diagonalized()
        return {"item_factors": item_factors, "gram_diagonal": contiguous(eigenvalues + regularization)}

    def _confidences(self, queries: Queries) -> Array:
        """Each entry's extra weight. It is never quite 0, so that a dislike keeps its sign."""
        return self.votes(queries.events) * np.float32(self.confidence or 1e-9)

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        item_factors = contiguous(arrays["item_factors"])
        gram_diagonal = contiguous(arrays["gram_diagonal"])
        confidences = weighted(queries.histories, self._confidences(queries))
        user_factors = np.zeros((len(queries), item_factors.shape[1]), np.float32)
        improve_factors(confidences, item_factors, gram_diagonal, SCORING_STEPS, user_factors)
        return Factors(user_factors, item_factors, floor=0)

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        """The user's factors are linear in the entries' targets, so each entry has an exact share."""
        history_factors = arrays["item_factors"][query.histories.items]
        confidences = self._confidences(query)[:, None]
        system = np.diag(arrays["gram_diagonal"]) + history_factors.T @ (
            np.abs(confidences) * history_factors
        )
        similarities = history_factors @ np.linalg.solve(system, arrays["item_factors"][items].T)
        # 1 + confidence for a like. A dislike aims at -1, and its negative confidence is just that product.
        weighted_targets = confidences + (confidences >= 0)
        return item_evidence(query.histories, weighted_targets * similarities)

    def defaults(self, data: Dataset) -> dict[str, Any]:
        n_entries, n_items = usual_size(data)
        # The sparser the data, the more each entry must weigh against all the empty cells.
        confidence = 0.5 * (len(data.users) * n_items / n_entries) ** 0.5
        # The penalty acts as a threshold on singular values, and must stay under those of small data.
        regularization = min(20 * (1 + confidence) ** 0.5, 0.05 * (1 + confidence) * n_entries**0.5)
        return super().defaults(data) | {
            "factors": 128 if n_items > LARGE_CATALOG else 64,
            "confidence": round(confidence, 1),
            "regularization": round(regularization, 2),
        }

    def memory(self, data: Dataset) -> float:
        # Each factor is a float32, and is held at most twice.
        return 8.0 * (len(data.users) + len(data.items)) * (self.factors or 0)

    def cost(self, data: Dataset, n_queries: int) -> float:
        factors = self.factors or 0
        n_vectors = len(data.histories) + len(data.items)
        # Nanoseconds a factor: for each entry, for rotating each vector, and for each cell that is scored.
        one_pass = factors * (0.55 * len(data.histories.items) + 0.03 * factors * n_vectors)
        scoring = 0.015 * n_queries * len(data.items) * factors
        return super().cost(data, n_queries) + NANOSECOND * (self.iterations * one_pass + scoring)

    def variants(self, data: Dataset) -> list[Model]:
        """For ratings, a smaller one that goes more by what a user rated than by how highly."""
        if data.scale.feedback != "ratings":
            return []
        factors = max(1, (self.factors or 0) // 2)
        return [self.with_params(factors=factors, emphasis=0.5, confidence=2 * (self.confidence or 0))]

    def search_shortcuts(self) -> dict[str, Any]:
        return {"iterations": min(self.iterations, SEARCH_PASSES)}
