"""Matrix factorization for implicit feedback."""

from typing import Any

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.events import Events
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array, Sparse, contiguous, row_range, sparse
from likemind.kernels.factors import descend
from likemind.kernels.pool import parallel_map, row_blocks, serial_blas
from likemind.models.base import NANOSECOND, Arrays, Evidence, Model, setting
from likemind.models.core.scores import Factors, Scores, weighted
from likemind.models.core.weighting import Votes, item_evidence
from likemind.progress import progress

TRAINING_STEPS = 1  # a pass; the preconditioner is good enough that more passes beat more steps
SCORING_STEPS = 64  # at most; it stops once converged


class ALS(Votes):
    """Minimizes sum((1 + confidence * vote) * (has - user . item)^2) + regularization * |factors|^2

    From Hu, Koren and Volinsky 2008. Only item factors are kept: a user's come from their history.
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

    def defaults(self, data: Dataset) -> dict[str, Any]:
        entries, items = max(int(data.popularity.sum()), 1), max(int(np.count_nonzero(data.popularity)), 1)
        confidence = 0.5 * (len(data.users) * items / entries) ** 0.5
        # The penalty acts as a threshold on singular values, and must stay under those of small data.
        penalty = min(20 * (1 + confidence) ** 0.5, 0.05 * (1 + confidence) * entries**0.5)
        factors = 128 if items > 10_000 else 64
        return super().defaults(data) | {
            "factors": factors,
            "confidence": round(confidence, 1),
            "regularization": round(penalty, 2),
        }

    def memory(self, data: Dataset) -> float:
        return 8.0 * (len(data.users) + len(data.items)) * (self.factors or 0)

    def cost(self, data: Dataset, n_queries: int) -> float:
        factors = self.factors or 0
        n_vectors = len(data.histories) + len(data.items)
        one_pass = factors * (0.55 * len(data.histories.items) + 0.03 * factors * n_vectors)
        scoring = 0.015 * n_queries * len(data.items) * factors
        return super().cost(data, n_queries) + NANOSECOND * (self.iterations * one_pass + scoring)

    def variants(self, data: Dataset) -> list[Model]:
        """Another rank, with more confidence in all that a user has."""
        factors = self.factors or 0
        other_rank = 64 if factors > 128 else min(2 * factors + 64, 256)
        return [self.with_params(factors=other_rank, emphasis=0.5, confidence=2 * (self.confidence or 0))]

    def _confidence(self, events: Events) -> Array:
        return self.votes(events) * np.float32(self.confidence or 0)

    def _turn(self, gram: Array) -> tuple[Array, Array]:
        """The rotation that makes some factors' Gram matrix diagonal, and that diagonal with the penalty."""
        spectrum, turn = np.linalg.eigh(gram)
        return contiguous(turn), contiguous(np.maximum(spectrum, 0) + self.regularization)

    def fit(self, data: Dataset) -> Arrays:
        by_user = data.histories.matrix(self._confidence(data.events))
        sides = sparse(by_user), sparse(by_user.T.tocsr())
        own = np.zeros((len(data.users), self.factors or 0), np.float32)
        others = np.random.default_rng(self.seed).standard_normal((len(data.items), own.shape[1]), np.float32)
        others *= 0.1
        with serial_blas(), progress("Factorizing", 2 * self.iterations) as advance:
            turn, diagonal = self._turn(others.T @ others)
            for step in range(2 * self.iterations):
                others = others @ turn
                gram = _improve(sides[step % 2], others, diagonal, turn, own)
                own, others = others, own
                turn, diagonal = self._turn(gram)
                advance(1)
        return {"items": others @ turn, "diagonal": diagonal}

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        histories = queries.histories
        items = contiguous(arrays["items"])
        users = np.zeros((len(histories), items.shape[1]), np.float32)
        descend(
            weighted(histories, self._confidence(queries.events)),
            items,
            contiguous(arrays["diagonal"]),
            SCORING_STEPS,
            users,
        )
        return Factors(users, items, floor=0)

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        history = query.histories
        had, confidence = arrays["items"][history.items], self._confidence(query.events)[:, None]
        system = np.diag(arrays["diagonal"]) + had.T @ (confidence * had)
        return item_evidence(
            history, (1 + confidence) * (had @ np.linalg.solve(system, arrays["items"][items].T))
        )


def _improve(confidence: Sparse, others: Array, diagonal: Array, turn: Array, factors: Array) -> Array:
    """Improve the factors in place, and return their Gram matrix."""

    def block(start: int, stop: int) -> Array:
        part = factors[start:stop] @ turn
        descend(row_range(confidence, start, stop), others, diagonal, TRAINING_STEPS, part)
        factors[start:stop] = part
        gram: Array = part.T @ part
        return gram

    total: Array = np.add.reduce(
        parallel_map(block, row_blocks(confidence[0], row_cost=8, size=80_000), "Factorizing")
    )
    return total
