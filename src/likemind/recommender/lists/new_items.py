"""Which items are new, and which users each one suits better than it suits most people."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import DAY, SECOND, Indices, Mask
from likemind.data.histories import Histories
from likemind.data.queries import Queries
from likemind.data.titles import year
from likemind.kernels.arrays import Array, sparse
from likemind.kernels.similarity import add_product
from likemind.models.base import Evidence
from likemind.models.core.scores import EVERY, Table, Top, weighted
from likemind.models.core.weighting import item_evidence
from likemind.models.related.item_vectors import as_matrix, take_rows
from likemind.models.related.similarity import BOTH, NO_ITEMS, Similarity

NEW_FOR = 30 * DAY
NEW_SHARE_OF_LOG = 0.1  # and for no more than this, as in a young log every item was first seen lately
OLD_RELEASE_YEARS = 2  # a title dated this long before the log ends is an old item that somebody found
MAX_EXPLORED = 2000  # the latest new items; more could not each get enough places to matter
LINKS = 100  # from the used items most like a new one
SAMPLED_USERS = 500  # who stand for "most people"
LIFT = 1.5  # how many times the mean fit a user's must be, besides being above the median
# A log always has items that it first saw lately, most of them merely obscure, and among so many one would
# suit everybody. So together they reach only this share of the users: those whom they fit best.
SIGHTED_REACH = 0.2


class Sightings(NamedTuple):
    """The `item` and `time` of each item that the log first has lately, and when the log ends."""

    arrivals: pl.DataFrame
    end: int


def latest_new_items(data: Dataset, sightings: Sightings | None) -> Indices:
    """The items that were added through the service or first seen lately, the latest first."""
    if sightings is None and not data.catalog.has("added"):
        return NO_ITEMS
    arrivals = _added_lately(data, sightings.end if sightings else None)
    if sightings:
        arrivals = pl.concat([arrivals, _without_old_releases(data, sightings)])
    items = (
        arrivals.sort("time", "item", descending=[True, False])["item"].unique(maintain_order=True).to_numpy()
    )
    listed: Indices = items[~data.unlisted[items]].astype(np.int32)
    return listed


def first_sightings(data: Dataset) -> Sightings | None:
    """Find the items that were first seen lately, or give None where the data has no times."""
    logs = [
        (log.items, log.times)
        for log in (data.events, data.anonymous)
        if log is not None and log.times is not None and len(log.times)
    ]
    if not logs:
        return None
    start = min(int(times.min()) for _, times in logs)
    end = max(int(times.max()) for _, times in logs)
    since = end - min(NEW_FOR, int(NEW_SHARE_OF_LOG * (end - start)))
    seen_before = np.zeros(len(data.items), np.bool_)
    for items, times in logs:
        seen_before[items[times <= since]] = True
    events = []
    for items, times in logs:
        is_new = ~seen_before[items]
        events.append(pl.DataFrame({"item": items[is_new].astype(np.int64), "time": times[is_new]}))
    return Sightings(pl.concat(events).group_by("item").agg(pl.col("time").min()), end)


def _added_lately(data: Dataset, end: int | None) -> pl.DataFrame:
    """An added item stays new until the log or the catalog has moved on. The clock plays no part."""
    arrivals = data.catalog.table.select(item=pl.int_range(pl.len()), time="added").drop_nulls()
    time = pl.col("time")
    arrivals = arrivals.filter(time >= time.max() - NEW_FOR)
    if end is None or arrivals.is_empty():
        return arrivals
    unused = pl.Series(data.popularity[arrivals["item"].to_numpy()] == 0)
    return arrivals.filter((time >= end - NEW_FOR) | unused)


def _without_old_releases(data: Dataset, sightings: Sightings) -> pl.DataFrame:
    arrivals, end = sightings
    released = data.catalog.table[arrivals["item"]].select(year(pl.col("title")).cast(pl.Int32)).to_series()
    is_old = released <= datetime.fromtimestamp(end / SECOND, UTC).year - OLD_RELEASE_YEARS
    return arrivals.filter(~is_old.fill_null(False))


@dataclass(frozen=True, eq=False)
class NewItems:
    """Ranks new items for the places that `explore` opens.

    A user's fit with a new item is the mean, over their history, of each entry's likeness to it.

    Attributes:
        mask: Marks every new item.
        items: Those that are explored, ascending.
        links: Those by all items: the likeness of the most similar used items.
        links_by_item: Its transpose.
        bars: For each, the fit that a user must pass.
        sighted_bar: The least such bar for an item that was only first seen lately.
    """

    mask: Mask
    items: Indices
    links: csr_array
    links_by_item: csr_array
    bars: Array
    sighted_bar: float

    @classmethod
    def of(
        cls, similarity: Similarity, latest: Indices, earlier: NewItems | None, changed: Array
    ) -> Self | None:
        """Link the new items, or give None where there are none.

        Args:
            similarity: The indexes of the data.
            latest: As `latest_new_items` gives them.
            earlier: The result for the same events under an earlier catalog. Its links are reused.
            changed: The items whose text has changed since then.
        """
        data = similarity.data
        if not len(latest):
            return None
        mask = np.zeros(len(data.items), np.bool_)
        mask[latest] = True
        items = np.sort(latest[:MAX_EXPLORED])
        earlier_rows = np.full(len(items), -1)
        if earlier is not None:
            earlier_rows = earlier.places_of(items)
            earlier_rows[np.isin(items, changed)] = -1
        fresh = earlier_rows < 0
        fresh_links = _links(similarity, items[fresh])
        links = take_rows(fresh_links, np.where(fresh, np.cumsum(fresh) - 1, -1))
        bars = np.empty(len(items), np.float32)
        fits = _sampled_fits(data.histories, fresh_links)
        bars[fresh] = np.maximum(np.median(fits, axis=0), LIFT * np.maximum(fits, 0).mean(axis=0))
        only_sighted = data.catalog.table["added"][items].is_null().to_numpy()
        if earlier is None:
            best_fits = fits[:, only_sighted].max(axis=1, initial=0)
            sighted_bar = float(np.quantile(best_fits, 1 - SIGHTED_REACH))
        else:
            sighted_bar = earlier.sighted_bar
            links = links + take_rows(earlier.links, earlier_rows, len(data.items))
            bars[~fresh] = earlier.bars[earlier_rows[~fresh]]
        bars[only_sighted] = np.maximum(bars[only_sighted], sighted_bar)
        return cls(mask, items, links, links.T.tocsr(), bars, sighted_bar)

    def places_of(self, items: Array) -> Array:
        """Each item's place among the explored ones, or -1."""
        places = np.searchsorted(self.items, items)
        return np.where(self.items.take(places, mode="clip") == items, places, -1)

    def suit(self, histories: Histories) -> Mask:
        """Mark the histories that some new item suits."""
        suited: Mask = self._scores(histories).top(1, Cells.empty(len(histories))).numbers[:, 0] >= 0
        return suited

    def top(self, queries: Queries, n: int, seen: Cells, allowed: Mask | None = None) -> Top:
        """Each query's best n among the new items that suit it, as `FittedModel.top` gives them."""
        places = self.places_of(seen.columns)
        barred = Cells(seen.indptr, places).keep(places >= 0)
        top = self._scores(queries.histories).top(
            n, barred, EVERY if allowed is None else allowed[self.items]
        )
        return Top(np.where(top.numbers >= 0, self.items[top.numbers], np.int32(-1)), top.scores)

    def _scores(self, histories: Histories) -> Table:
        """Histories by explored items: the sum of the entries' likeness, or 0 where the fit is too low."""
        votes = weighted(histories, _votes(histories))
        links = sparse(self.links_by_item)
        lengths = histories.lengths.astype(np.float32)

        def write(start: int, table: Array) -> None:
            stop = start + len(table)
            table[:] = 0
            add_product(votes.row_range(start, stop), links, table)
            table *= table > lengths[start:stop, None] * self.bars

        return Table((len(histories), len(self.items)), write, floor=0)

    def explain(self, query: Queries, items: Array) -> list[Evidence]:
        """What each entry of the history adds to each item's score."""
        history = query.histories
        links = take_rows(self.links_by_item, history.items)[:, self.places_of(items)].toarray()
        return item_evidence(history, _votes(history)[:, None] * links)


def _votes(histories: Histories) -> Array:
    """A like speaks for an item's look-alikes, and a dislike against them."""
    return histories.liked.astype(np.float32) - histories.disliked


def _links(similarity: Similarity, items: Array) -> csr_array:
    data = similarity.data
    neighbors = similarity.neighbors(items, LINKS, BOTH, data.popularity > 0)
    return as_matrix(neighbors.numbers, neighbors.scores, len(data.items))


def _sampled_fits(histories: Histories, links: csr_array) -> Array:
    """A sample of the users by some new items. Without users, it is one row of zeros."""
    sample = histories.take(np.arange(0, len(histories), len(histories) // SAMPLED_USERS + 1))
    if not len(sample):
        return np.zeros((1, links.shape[0]))
    fits: Array = (sample.matrix(_votes(sample)) @ links.T).toarray() / np.maximum(sample.lengths, 1)[:, None]
    return fits
