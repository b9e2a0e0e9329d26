"""A blend's scores: its candidates, their features, and the order that its network gives them."""

from dataclasses import dataclass

import numpy as np

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array
from likemind.lazy import cached_property
from likemind.models.base import Arrays, Model
from likemind.models.blend import mlp
from likemind.models.core.scores import EVERY, Scores, Top
from likemind.models.core.weighting import ItemWeights, product

CANDIDATES = 100
FROM_FIRST = 80
ECHOED = 50


def item_traits(data: Dataset) -> Array:
    """Each item's audience, mean rating, users' activity, idle owners, and share of the latest use."""
    histories, audience = data.histories, data.popularity
    used = histories.keep(histories.used)
    typical = used.positions.sum() / max(len(used.items), 1)
    late = used.used
    if used.times is not None and len(used.times):
        late = used.times > np.quantile(used.times, 0.9, method="lower")
    traits = [
        np.log1p(audience),
        (used.per_item(used.positions) + 5 * typical) / (audience + 5),
        (used.per_item(np.log1p(used.lengths)[used.rows]) + 1) / (audience + 1),
        np.log1p(histories.per_item(histories.only_owned)),
        np.log((used.per_item(late) + 1) / (audience + 10)),
    ]
    return np.column_stack(traits).astype(np.float32)


@dataclass(frozen=True)
class Reranked:
    """Candidates are drawn after the filters, but scores are set against the `usual`, unfiltered ones.
    So a filter never changes an item's score.
    """

    models: tuple[Model, ...]
    arrays: Arrays
    queries: Queries

    @property
    def histories(self) -> Histories:
        return self.queries.histories

    @cached_property
    def members(self) -> list[Scores]:
        fitted = self.arrays["members"]
        return [member.score(fitted[str(place)], self.queries) for place, member in enumerate(self.models)]

    def _draw(self, seen: Cells, allowed: Array) -> Top:
        first = self.members[0].top(FROM_FIRST, seen, allowed)
        return first.extended(self.members[:2][-1].top(CANDIDATES, seen, allowed), CANDIDATES)

    @cached_property
    def _echoes(self) -> list[Scores]:
        """What each kind of item weights makes of the best candidates themselves: do the others lead here?"""
        numbers, scores = self.usual.numbers[:, :ECHOED], np.maximum(self.usual.scores[:, :ECHOED], 0)
        best = Top(numbers, scores / np.maximum(scores.sum(axis=1, keepdims=True), 1e-20)).sparse
        places: dict[str, int] = {}
        for place, model in enumerate(self.models):
            if isinstance(model, ItemWeights):
                places.setdefault(model.name, place)
        return [product(best, self.arrays["members"][str(place)]["weights"]) for place in places.values()]

    @cached_property
    def _known(self) -> Array:
        known: Array = self.arrays["traits"][:, 0] > 0
        return EVERY if known.all() else known

    @cached_property
    def usual(self) -> Top:
        return self._draw(self.histories.cells, self._known)

    def _raw(self, numbers: Array) -> Array:
        """Rows by places by members, and then by echoes."""
        voices, wanted = [*self.members, *self._echoes], Cells.from_table(numbers)
        raw = np.zeros((len(voices), *numbers.shape), np.float32)
        raw[:, numbers >= 0] = [voice.at(wanted) for voice in voices]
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
        histories = self.histories.keep(self.histories.used)
        traits = self.arrays["traits"][histories.items]
        each_entry = [
            *traits.T[:3],
            traits[:, 0] ** 2,
            histories.positions,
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
        return mlp.chances(self.arrays["network"], self.features(numbers, raw))

    def top(self, n: int, seen: Cells, allowed: Array = EVERY) -> Top:
        unfiltered = all(map(np.array_equal, (*seen, allowed), (*self.histories.cells, self._known)))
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
        raw, (size, _, spread) = self._raw(items[None]), self._yardsticks
        count = raw.shape[2]
        by_feature = mlp.slopes(self.arrays["network"], self.features(items[None], raw)[0])
        slopes = (
            by_feature[:, :count] / np.hypot(size / 2, raw)[0] + by_feature[:, count : 2 * count] / spread[0]
        )
        return self._scores(items[None], raw)[0], slopes
