"""Several models combined: the first two draw candidates, and a small network ranks them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import field_serializer, field_validator

from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.data.holdout import Round, rounds
from likemind.kernels.jit import Array
from likemind.kernels.pool import blocks, each
from likemind.models import network
from likemind.models.base import Arrays, Evidence, Model, named, setting
from likemind.models.fitted import Fitted
from likemind.models.scores import EVERY, Cells, Scores, Top
from likemind.models.votes import by_items

CANDIDATES = 100
FROM_FIRST = 80
MISSES_KEPT = 0.25  # the share of candidates that were not taken up which the network learns from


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
        return [named(**one) if isinstance(one, dict) else named(one) for one in members]

    @field_serializer("members")
    def _specs(self, members: tuple[Model, ...]) -> list[dict[str, Any]]:
        return [member.spec() for member in members]

    def __str__(self) -> str:
        return f"blend({', '.join(member.name for member in self.members)})"

    def sized(self, data: Dataset) -> Self:
        return self.but(members=[member.sized(data) for member in self.members])

    def memory(self, data: Dataset) -> float:
        return sum(member.memory(data) for member in self.members)

    def lacks(self, data: Dataset) -> str | None:
        return next(filter(None, (member.lacks(data) for member in self.members)), None)

    def fit(self, data: Dataset) -> Arrays:
        by_time = data.histories.times is not None
        held = rounds(data, self.rounds, 10_000, self.seed, by_time=by_time)
        return self.finish(data, [self.examples(one) for one in held])

    def finish(self, data: Dataset, examples: Iterable[Examples]) -> Arrays:
        return self._fit_members(data) | {"network": self.learn(examples)}

    def _fit_members(self, data: Dataset) -> Arrays:
        histories, audience = data.histories, data.audience
        used = histories.keep(histories.used)
        typical = used.positions.mean() if len(used.items) else 0
        traits = [
            np.log1p(audience),
            (used.per_item(used.positions) + 5 * typical) / (audience + 5),
            (used.per_item(np.log1p(used.lengths)[used.rows]) + 1) / (audience + 1),
            np.log1p(histories.per_item(~histories.used)),
            np.zeros(len(audience)) if used.times is None else _freshness(used),
        ]
        members = {str(place): Fitted.of(member, data).arrays for place, member in enumerate(self.members)}
        return {"members": members, "traits": np.column_stack(traits).astype(np.float32)}

    def examples(self, held: Round) -> Examples:
        arrays, liked = self._fit_members(held.train), held.answers.keep(held.answers.liked)

        def block(start: int, stop: int) -> tuple[Array, Array]:
            probes = held.probes.slice(start, stop)
            scores = Reranked(self, arrays, probes.keep(held.train.audience[probes.items] > 0))
            return scores.usual.numbers, scores.features(scores.usual.numbers, scores.usual_raw)

        numbers, features = map(
            np.concatenate, zip(*each(block, blocks(held.probes.indptr), "Scoring"), strict=True)
        )
        return Examples(features, numbers >= 0, Cells.had(liked).hits(numbers), liked.lengths, liked.owners)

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
        steps = min(self.steps, 50 + int(hits.sum()) // 8)
        return network.train(features, hits, weights, steps, self.seed)

    def score(self, arrays: Arrays, histories: Histories) -> Scores:
        if not arrays["network"]:
            return self.members[0].score(arrays["members"]["0"], histories)
        return Reranked(self, arrays, histories)

    def explain(self, arrays: Arrays, history: Histories, items: Array) -> list[Evidence]:
        """The members' contributions by history item, each times the network's slope for that member."""
        if not arrays["network"]:
            return self.members[0].explain(arrays["members"]["0"], history, items)
        scores, slopes = Reranked(self, arrays, history).slopes(items)
        parts = np.zeros((len(history.items), len(items)))
        for place, member in enumerate(self.members):
            if member.by_items:
                for column, evidence in enumerate(
                    member.explain(arrays["members"][str(place)], history, items)
                ):
                    parts[:, column] += slopes[column, place] * evidence.contributions
        return by_items(history, parts, scores - parts.sum(axis=0))


def _freshness(used: Histories) -> Array:
    """Each item's share of the latest tenth of all use, against its share of the rest."""
    late = (
        used.times > np.quantile(used.times, 0.9, method="lower")
        if used.times is not None and len(used.times)
        else used.used
    )
    freshness: Array = np.log((used.per_item(late) + 1) / (used.per_item(~late) + 9))
    return freshness


@dataclass(frozen=True)
class Reranked:
    """Candidates are drawn after the filters, but scores are set against the `usual`, unfiltered ones.
    So a filter never changes an item's score.
    """

    blend: Blend
    arrays: Arrays
    histories: Histories

    @cached_property
    def members(self) -> list[Scores]:
        fitted = self.arrays["members"]
        return [
            member.score(fitted[str(place)], self.histories)
            for place, member in enumerate(self.blend.members)
        ]

    def _draw(self, seen: Cells, allowed: Array) -> Top:
        first = self.members[0].top(FROM_FIRST, seen, allowed)
        return first.extended(self.members[:2][-1].top(CANDIDATES, seen, allowed), CANDIDATES)

    @cached_property
    def _known(self) -> Array:
        known: Array = self.arrays["traits"][:, 0] > 0
        return EVERY if known.all() else known

    @cached_property
    def usual(self) -> Top:
        return self._draw(Cells.had(self.histories), self._known)

    def _raw(self, numbers: Array) -> Array:
        """Rows by places by members."""
        raw, wanted = np.zeros((len(self.members), *numbers.shape), np.float32), Cells.of(numbers)
        raw[:, numbers >= 0] = [member.at(wanted) for member in self.members]
        raw[raw == -np.inf] = 0
        return raw.transpose(1, 2, 0)

    @cached_property
    def usual_raw(self) -> Array:
        return self._raw(self.usual.numbers)

    @cached_property
    def _yardsticks(self) -> tuple[Array, Array, Array]:
        """Each member's mean size, mean and spread over a row's usual candidates."""
        raw, real = self.usual_raw, (self.usual.numbers >= 0)[:, None]
        shares = (real / np.maximum(real.sum(axis=2, keepdims=True), 1)).astype(np.float32)
        size, mean = shares @ np.abs(raw) + 1e-6, shares @ raw
        return size, mean, np.sqrt(shares @ np.square(raw - mean)) + 0.01 * size

    @cached_property
    def _history_traits(self) -> Array:
        histories = self.histories
        traits = self.arrays["traits"][histories.items]
        each_entry = [
            *traits.T[:3],
            traits[:, 0] ** 2,
            histories.positions,
            histories.used,
            histories.ages < 1,
        ]
        means = (
            np.column_stack([histories.per_row(trait) for trait in each_entry])
            / np.maximum(histories.lengths, 1)[:, None]
        )
        means[:, 3] = np.sqrt(np.maximum(means[:, 3] - means[:, 0] ** 2, 0) + 0.01)
        return np.column_stack(
            [means, np.log1p(histories.lengths), np.log(self._yardsticks[0][:, 0])]
        ).astype(np.float32)

    def features(self, numbers: Array, raw: Array) -> Array:
        size, mean, spread = self._yardsticks
        of_history = np.repeat(self._history_traits[:, None], numbers.shape[1], axis=1)
        return np.concatenate(
            [np.arcsinh(2 * raw / size), (raw - mean) / spread, self.arrays["traits"][numbers], of_history],
            axis=2,
        )

    def _scores(self, numbers: Array, raw: Array) -> Array:
        features = self.features(numbers, raw)
        return network.chances(self.arrays["network"], features.reshape(-1, features.shape[2])).reshape(
            numbers.shape
        )

    def top(self, n: int, seen: Cells, allowed: Array = EVERY) -> Top:
        unfiltered = all(map(np.array_equal, (*seen, allowed), (*Cells.had(self.histories), self._known)))
        numbers = self.usual.numbers if unfiltered else self._draw(seen, allowed).numbers
        raw = self.usual_raw if unfiltered else self._raw(numbers)
        scores = np.where(numbers >= 0, self._scores(numbers, raw), 0)
        order = np.lexsort((numbers.view(np.uint32), -scores))[:, :n]
        top = Top(np.take_along_axis(numbers, order, 1), np.take_along_axis(scores, order, 1))
        if n <= FROM_FIRST:
            return top
        for member in self.members[:2]:
            rest = member.top(n, seen, allowed)
            top = top.extended(Top(rest.numbers, 0 * rest.scores), n)
        return top

    def at(self, wanted: Cells) -> Array:
        lengths = np.diff(wanted.indptr)
        present = np.arange(lengths.max(initial=0)) < lengths[:, None]
        numbers = np.full(present.shape, -1, np.int32)
        numbers[present] = wanted.columns
        scores: Array = self._scores(numbers, self._raw(numbers))[present]
        return scores

    def slopes(self, items: Array) -> tuple[Array, Array]:
        """One history's scores for some items, and their derivatives by each member's score."""
        raw, count, (size, _, spread) = self._raw(items[None]), len(self.members), self._yardsticks
        by_feature = network.slopes(self.arrays["network"], self.features(items[None], raw)[0])
        slopes = (
            by_feature[:, :count] / np.hypot(size / 2, raw)[0] + by_feature[:, count : 2 * count] / spread[0]
        )
        return self._scores(items[None], raw)[0], slopes
