"""Several models combined: the first two draw candidates, and a small network ranks them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import field_serializer, field_validator

from likemind.data.dataset import Dataset
from likemind.data.queries import Queries
from likemind.data.splits import Round, rounds
from likemind.kernels.arrays import Array
from likemind.kernels.pool import parallel_map, row_blocks
from likemind.models.base import Arrays, Evidence, Model, get_model, setting
from likemind.models.blend import mlp
from likemind.models.blend.features import Reranked, item_traits
from likemind.models.core.scores import Scores
from likemind.models.fitted import FittedModel
from likemind.models.user_knn import UserKNN

MISSES_KEPT = 0.25  # the share of candidates that were not taken up which the network learns from
LONG_HISTORY = 400  # past this no one item matters much, and the neighbors give the evidence


class Examples(NamedTuple):
    """For each held-out user: the candidates' features, which are real, which hit, and how many could."""

    features: Array
    real: Array
    hits: Array
    counts: Array
    users: Array

    def of_users(self, chosen: Array) -> "Examples":
        return Examples(*(part[chosen] for part in self))


class Blend(Model):
    """The network reads each member's score, set against the user's other candidates, and a few traits
    of the item and the history. It learns from items held back from the members which ones get taken up.
    """

    name = "blend"

    members: tuple[Model, ...] = setting(
        ("graph", "user-knn", "als"), "The models to combine, as a,b,c", min_length=1, validate_default=True
    )
    rounds: int = setting(3, "How many times to hold items back", ge=1)
    steps: int = setting(2000, "The most steps of learning", ge=1)
    seed: int = setting(0, "Seed of the held-out parts and of the network", ge=0)

    @field_validator("members", mode="before")
    @classmethod
    def _named(cls, members: Any) -> list[Model]:
        members = members.split(",") if isinstance(members, str) else members
        return [get_model(**one) if isinstance(one, dict) else get_model(one) for one in members]

    @field_serializer("members")
    def _specs(self, members: tuple[Model, ...]) -> list[dict[str, Any]]:
        return [member.spec() for member in members]

    def __str__(self) -> str:
        return f"blend({', '.join(member.name for member in self.members)})"

    def resolve_defaults(self, data: Dataset) -> Self:
        return self.with_params(members=[member.resolve_defaults(data) for member in self.members])

    def memory(self, data: Dataset) -> float:
        return sum(member.memory(data) for member in self.members)

    def missing_requirement(self, data: Dataset) -> str | None:
        return next(filter(None, (member.missing_requirement(data) for member in self.members)), None)

    def fit(self, data: Dataset) -> Arrays:
        by_time = data.histories.times is not None
        held = rounds(data, self.rounds, 10_000, self.seed, by_time=by_time)
        return self.finish(data, [self.examples(one) for one in held])

    def finish(self, data: Dataset, examples: Iterable[Examples]) -> Arrays:
        return self._fit_members(data) | {"network": self.learn(examples)}

    def _fit_members(self, data: Dataset) -> Arrays:
        members = {
            str(place): FittedModel.of(member, data).arrays for place, member in enumerate(self.members)
        }
        return {"members": members, "traits": item_traits(data)}

    def examples(self, held: Round) -> Examples:
        arrays, liked = self._fit_members(held.train), held.targets.keep(held.targets.liked)

        def block(start: int, stop: int) -> tuple[Array, Array]:
            queries = held.queries.slice(start, stop)
            scores = Reranked(
                self.members, arrays, queries.keep(held.train.popularity[queries.histories.items] > 0)
            )
            return scores.usual.numbers, scores.features(scores.usual.numbers, scores.usual_raw)

        numbers, features = map(
            np.concatenate,
            zip(*parallel_map(block, row_blocks(held.queries.events.indptr), "Scoring"), strict=True),
        )
        return Examples(features, numbers >= 0, liked.cells.hits(numbers), liked.lengths, held.queries.users)

    def learn(self, examples: Iterable[Examples]) -> Arrays:
        """A user with much to find weighs less for each find, as in nDCG. With no hit, nothing is learned."""
        random, parts = np.random.default_rng(self.seed), []
        for features, real, hits, counts, _ in examples:
            kept = real & (hits | (random.random(hits.shape) < MISSES_KEPT))
            ideal = np.cumsum(1 / np.log2(np.arange(2, 12)))[np.minimum(counts, 10) - 1]
            parts.append((features[kept], hits[kept], 1 / ideal[np.nonzero(kept)[0]]))
        if not any(hits.any() for _, hits, _ in parts):
            return {}
        features, hits, weights = map(np.concatenate, zip(*parts, strict=True))
        steps = min(self.steps, 50 + int(hits.sum()) // 3)
        return mlp.train(features, hits, weights, steps, self.seed)

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        if not arrays["network"]:
            return self.members[0].score(arrays["members"]["0"], queries)
        return Reranked(self.members, arrays, queries)

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        """The members' contributions, each times the network's slope for that member."""
        if not arrays["network"]:
            return self.members[0].explain(arrays["members"]["0"], query, items)
        scores, slopes = Reranked(self.members, arrays, query).slopes(items)
        explainers = [place for place, member in enumerate(self.members) if member.by_items]
        neighbors = [place for place, member in enumerate(self.members) if isinstance(member, UserKNN)]
        if neighbors and (len(query.histories.items) > LONG_HISTORY or not explainers):
            explainers = neighbors[:1]
        told = [
            self.members[place].explain(arrays["members"][str(place)], query, items) for place in explainers
        ]
        if not told:
            return super().explain(arrays, query, items)
        evidence = []
        for score, slope, parts in zip(scores, slopes[:, explainers], zip(*told, strict=True), strict=True):
            contributions = slope @ np.array([part.contributions for part in parts])
            evidence.append(replace(parts[0], contributions=contributions, base=score - contributions.sum()))
        return evidence
