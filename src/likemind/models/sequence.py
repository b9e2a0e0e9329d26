"""What comes next, from the order and recency of a history."""

import numpy as np
from scipy.sparse import csr_array

from likemind.data.dataset import Dataset
from likemind.data.events import Events
from likemind.data.histories import Histories
from likemind.kernels.arrays import Array, Csr, contiguous, unsigned
from likemind.kernels.sequence import Timeline, nearby
from likemind.models.base import NANOSECOND, Arrays, Model, setting
from likemind.models.core.linalg import inverse_power
from likemind.models.core.links import links_memory, strongest_links
from likemind.models.core.scores import SparseProduct
from likemind.models.core.weighting import ItemWeights

VARIANT_LINKS = 100
POPULARITY_DAMPING = 5.0  # users added to an item's, so that one user's path does not make a strong link


class Sequence(ItemWeights):
    """score(u, j) = sum over u's items i of vote(u, i) * (1 + steps since i) ** -recency * weight(i, j)

    weight(i, j) counts how often j came within `window` steps of i, nearer steps for more.
    Items with the same time share a step. A history with no times is one step.
    """

    name = "sequence"
    ordered = True

    window: int = setting(20, "Steps within which items are linked", ge=1, le=200, search=(2, 5, 10, 20, 40))
    recency: float = setting(1.5, "How fast older items fade", ge=0, le=8, search=(0.25, 0.5, 1, 1.5, 2, 3))
    backward: float = setting(
        0.25, "What a link to an earlier item counts for", ge=0, le=1, search=(0, 0.25, 0.5, 0.75, 1)
    )
    popularity_penalty: float = setting(
        0.15, "Holds back items that follow everything", ge=0, le=1, search=(0, 0.15, 0.3, 0.45, 0.6)
    )
    k: int = setting(300, "How many links each item keeps", ge=1)

    def votes(self, events: Events) -> Array:
        fading: Array = (1 + events.histories.ages) ** np.float32(-self.recency)
        return super().votes(events) * fading

    def fit(self, data: Dataset) -> Arrays:
        histories = data.histories
        order = _by_time(histories)
        items = histories.items[order]
        # A dislike takes a step, and links nothing.
        unfaded_votes = np.maximum(super().votes(data.events), 0)[order]
        n_visits, n_items = len(items), len(data.items)
        damped = data.popularity + POPULARITY_DAMPING
        as_source = inverse_power(damped, 1 - self.popularity_penalty).astype(np.float32)
        as_target = inverse_power(damped, self.popularity_penalty).astype(np.float32)
        leaving = unfaded_votes * as_source[items]
        ages = histories.ages[order]
        arriving = contiguous(unfaded_votes * as_target[items])
        timeline = Timeline(*self._windows(histories, ages), items, ages, arriving)
        one_a_row = np.arange(n_visits + 1, dtype=np.int32)
        item_visits = csr_array((leaving, items, one_a_row), shape=(n_visits, n_items)).T.tocsr()

        def all_links(start: int, stop: int) -> SparseProduct:
            """From some items to their visits, and from those to the items nearby."""
            indptr = item_visits.indptr[start : stop + 1]
            entries = slice(indptr[0], indptr[-1])
            visits = item_visits.indices[entries]
            to_visits = Csr(
                unsigned(indptr - indptr[0]), unsigned(np.arange(len(visits))), item_visits.data[entries]
            )
            return SparseProduct(to_visits, self._nearby(timeline, visits, n_items))

        return {"weights": strongest_links(all_links, item_visits.indptr, n_items, self.k)}

    def _windows(self, histories: Histories, ages: Array) -> tuple[Array, Array]:
        """For each visit, the first visit that it is linked to, and the one after the last."""
        visits = np.arange(len(ages), dtype=np.int32)
        if self.backward:
            earliest = histories.indptr[:-1].repeat(histories.lengths)
        else:  # only those of its own step
            begins_step = (np.diff(ages, prepend=-1) != 0) | (np.diff(histories.rows, prepend=-1) != 0)
            earliest = np.maximum.accumulate(visits * begins_step)
        firsts = np.maximum(visits - self.window, earliest)
        stops = np.minimum(visits + self.window + 1, histories.indptr[1:].repeat(histories.lengths))
        return contiguous(firsts, np.int32), contiguous(stops, np.int32)

    def _nearby(self, timeline: Timeline, visits: Array, n_items: int) -> csr_array:
        """Visits by items: the weight of each item that the same user has within the window."""
        indptr = np.zeros(len(visits) + 1, np.int32)
        np.cumsum(timeline.stops[visits] - timeline.firsts[visits], out=indptr[1:])
        links = Csr(indptr, np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32))
        nearby(timeline, unsigned(visits), float(self.backward), links)
        return csr_array((links.data, links.indices, indptr), shape=(len(visits), n_items))

    def missing_requirement(self, data: Dataset) -> str | None:
        return "a column of times" if data.histories.times is None else None

    def memory(self, data: Dataset) -> float:
        # The most used item's visits are worked on together, with an item and a weight for each link.
        windows = 8.0 * 2 * self.window * int(data.popularity.max(initial=0))
        return links_memory(data, self.k, 2 * self.window) + windows

    def cost(self, data: Dataset, n_queries: int) -> float:
        return super().cost(data, n_queries) + 8 * NANOSECOND * self.window * len(data.histories.items)

    def variants(self, data: Dataset) -> list[Model]:
        """The very next step, the near ones in both directions, and the long run. These need fewer links."""
        fewer_links = self.with_params(k=min(self.k, VARIANT_LINKS))
        return [
            fewer_links.with_params(window=3, recency=3, backward=0),
            fewer_links.with_params(window=5, recency=2, backward=1),
            fewer_links.with_params(window=40, recency=0.5, backward=1, popularity_penalty=0.4),
        ]


def _by_time(histories: Histories) -> Array:
    """The entries' places, user by user and then in the order of time."""
    # The jitter, of less than half a step, keeps item numbers from ordering the items of one moment.
    jitter = 0.25 * np.random.default_rng(0).random(len(histories.items))
    return np.argsort(histories.indptr[histories.rows + 1] - histories.ages + jitter - 0.5)
