"""A data set: an event log under the caller's ids, with a catalog."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.catalog import WITHDRAWN, Catalog
from likemind.data.entries import Indices, Mask
from likemind.data.events import Events, Kind
from likemind.data.histories import Histories
from likemind.data.ids import Ids
from likemind.data.scale import Scale
from likemind.data.series import Series
from likemind.data.sorting import Rows
from likemind.data.titles import Resolver
from likemind.forking import require_polars
from likemind.kernels.pool import chunks, parallel_map

COUNTED_ROWS = 1 << 18  # at a time, so that the work stays in the cache

Domain = Literal["games", "films", "products", "items"]


@dataclass(frozen=True)
class About:
    """What a data set is, for the wording of pages and reasons. It is kept in the model file."""

    name: str = "data"
    domain: Domain = "items"
    simulated: bool = False
    model_labelled: bool = False  # some genres come from the built-in catalog
    event_weights: dict[str, float] = field(default_factory=dict)
    users_elsewhere: int = 0  # in the partitions that a cluster fitted on
    charges: list[str] = field(default_factory=list)  # the ids of postage, fees and discounts


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Interactions, ready to fit on. `likemind.read` makes one.

    Users are numbered as they first appear, and items from the most used down and then by id. Ties
    everywhere go to the lower number. Items that only the catalog has come last.

    Attributes:
        users: The users' ids, in the order of their numbers.
        items: The items' ids, likewise.
        events: The log, with one row a user.
        catalog: The items' titles, genres and other properties.
        about: What the data is.
        anonymous: The events of no known user, with one row a basket, or None.
        counts: The items' popularity and like counts, where the users are kept elsewhere.
    """

    users: Ids
    items: Ids
    events: Events
    catalog: Catalog
    about: About = field(default_factory=About)
    anonymous: Events | None = None
    counts: Indices | None = None

    @classmethod
    def from_rows(
        cls,
        users: Ids,
        items: Ids,
        rows: Rows,
        scale: Scale,
        catalog: Catalog,
        about: About,
        anonymous: Rows | None = None,
    ) -> Dataset:
        """Sort numbered rows, and renumber the items by use. `likemind.read` takes files and tables.

        Args:
            users, items: The ids that the rows' numbers stand for.
            rows: The events, in any order.
            scale: What their values mean.
            catalog: One row for each of `items`.
            about: The data's name, and what else is known of it.
            anonymous: The events with no user. Their column of users numbers the baskets from 0.

        Returns:
            A data set whose items are numbered from the most used down.
        """
        by_id = items.text.arg_sort().to_numpy()
        shape = len(users), len(items)

        def arrange(popularity: NDArray[np.integer]) -> tuple[NDArray[np.integer], Indices]:
            """The items in their new order, and each one's new number."""
            order = by_id[np.argsort(-popularity[by_id], kind="stable")]
            return order, np.argsort(order).astype(np.int32)

        order, renumbered = arrange(_count_uses(rows, scale, len(items)))
        events = Events.from_rows(rows, shape, scale, renumbered)
        if events.kinds is not None:
            # Repeats were counted as users, so the order is known only now.
            popularity = _count_users(events)[renumbered]
            first_order = order
            order, renumbered = arrange(popularity)
            events = Events.from_rows(events.to_rows(), shape, scale, renumbered[first_order])
        baskets = None
        if anonymous is not None and len(anonymous.users):
            baskets = Events.from_rows(
                anonymous, (int(anonymous.users.max()) + 1, len(items)), scale, renumbered
            )
        return cls(users, items.take(order), events, catalog.take(order), about, baskets)

    def __repr__(self) -> str:
        return (
            f"<Dataset {self.about.name}: {len(self.users):,} users, {len(self.items):,} items, "
            f"{len(self.histories.items):,} {self.scale.feedback}>"
        )

    @property
    def histories(self) -> Histories:
        """The log with one entry a user and item."""
        return self.events.histories

    @property
    def scale(self) -> Scale:
        """What the values mean."""
        return self.events.scale

    @cached_property
    def popularity(self) -> Indices:
        """How many users have used each item."""
        if self.counts is not None:
            return np.asarray(self.counts[0])
        return self.histories.per_item(self.histories.used).astype(np.int32)

    @cached_property
    def like_counts(self) -> Indices:
        """How many users liked each item."""
        if self.counts is not None:
            return np.asarray(self.counts[1])
        if self.scale.feedback != "ratings":
            return self.popularity
        return self.histories.per_item(self.histories.liked).astype(np.int32)

    @property
    def mean_history_length(self) -> float:
        """How many items a user has used, on average."""
        users = len(self.users) if self.counts is None else self.about.users_elsewhere
        return float(self.popularity.sum() / max(users, 1))

    @cached_property
    def unlisted(self) -> Mask:
        """The items that default lists leave out: charges, and add-ons, which some own but nobody uses."""
        if self.counts is not None:
            unlisted: Mask = np.equal(self.popularity, 0)
        else:
            owners = np.bincount(self.histories.items[self.histories.only_owned], minlength=len(self.items))
            unlisted = (owners > 0) & (self.popularity == 0)
        charges = self.items.find(self.about.charges)
        unlisted[charges[charges >= 0]] = True
        return unlisted

    @cached_property
    def store_only(self) -> Mask:
        """The games that only the store's list has. They are listed only when asked for, as they are legion.

        They still resolve by title, and count in a history by their genres and tags.
        """
        if self.about.domain != "games":
            return np.zeros(len(self.items), np.bool_)
        store_only: Mask = (self.popularity == 0) & ~self.unlisted
        if self.catalog.has("added"):
            store_only &= self.catalog.table["added"].is_null().to_numpy()
        return store_only

    @cached_property
    def withdrawn(self) -> Mask:
        """The products that are not on sale. Default lists leave them out, but models learn from them."""
        table = self.catalog.table
        if WITHDRAWN not in table or table[WITHDRAWN].dtype != pl.Boolean:
            return np.zeros(len(self.items), np.bool_)
        return table[WITHDRAWN].fill_null(False).to_numpy()

    @cached_property
    def titles(self) -> Resolver:
        """Finds items by id, or by title as people type it."""
        return Resolver.of(self.items, self.catalog.table, int(np.count_nonzero(self.popularity)))

    @cached_property
    def titles_or_ids(self) -> pl.Series:
        """Each item's title, or its id where it has none."""
        return self.catalog.table["title"].fill_null(self.items.text)

    @cached_property
    def texts(self) -> Catalog:
        """The catalog, in which ids of several words stand in for missing titles."""
        ids = pl.lit(self.items.text)
        title = pl.col("title").fill_null(pl.when(ids.str.contains(" ", literal=True)).then(ids))
        return Catalog(self.catalog.table.with_columns(title))

    @cached_property
    def series(self) -> Series:
        """Which items are of one series, going by their titles."""
        require_polars()
        return Series.of(self.texts.table["title"])

    @property
    def without_unlisted(self) -> Dataset:
        """What models learn from. An add-on only gives its game away, and postage goes with everything."""
        if not self.unlisted.any():
            return self
        events = self.events.keep(~self.unlisted[self.events.items])
        anonymous = self.anonymous and self.anonymous.keep(~self.unlisted[self.anonymous.items])
        if events is self.events and anonymous is self.anonymous:
            return self
        return replace(self, events=events, anonymous=anonymous)

    @property
    def without_store_only(self) -> Dataset:
        """The used items alone, where a store's list would make every row of scores many times as wide."""
        if not self.store_only.any():
            return self
        used = np.arange(np.count_nonzero(self.popularity))

        def narrowed(events: Events) -> Events:
            return events.keep(events.items < len(used)).resized(len(used))

        return replace(
            self,
            items=self.items.take(used),
            catalog=self.catalog.take(used),
            events=narrowed(self.events),
            anonymous=self.anonymous and narrowed(self.anonymous),
        )

    def rescaled(self, scale: Scale) -> Dataset:
        """Put the data on another scale.

        Args:
            scale: A scale of the same kind of feedback.

        Returns:
            A data set with the same values.
        """
        anonymous = self.anonymous and self.anonymous.rescaled(scale)
        return replace(self, events=self.events.rescaled(scale), anonymous=anonymous)

    def with_items(self, items: Ids, catalog: Catalog, written: Indices | None = None) -> Dataset:
        """The same events under another catalog, which begins with the same items in the same order.

        Args:
            items: The ids.
            catalog: One row for each.
            written: The only items that are new or have other text. By default all are compared.

        Returns:
            A data set that reuses the indexes of this one, as far as they still hold.
        """
        n_added = len(items) - len(self.items)
        data = replace(self, items=items, catalog=catalog)
        if n_added:
            anonymous = self.anonymous and self.anonymous.resized(len(items))
            data = replace(data, events=self.events.resized(len(items)), anonymous=anonymous)
        # A write must cost what it changes, so whatever has been worked out is handed on.
        cached = vars(self)
        for name in cached.keys() & {"popularity", "like_counts", "unlisted", "store_only"}:
            vars(data)[name] = np.pad(cached[name], (0, n_added))
        if written is not None and not len(written):
            vars(data).update({name: cached[name] for name in cached.keys() & {"texts", "titles", "series"}})
            return data
        if "titles" in cached:
            vars(data)["titles"] = self.titles.revised(items, catalog.table, written)
        if "series" in cached:
            vars(data)["series"] = self.series.updated(data.texts.table["title"])
        return data

    def select(self, events: Mask, anonymous: Mask | None = None) -> Dataset:
        """Keep only some events.

        Args:
            events: The users' events to keep.
            anonymous: The anonymous events to keep. By default all stay.

        Returns:
            A data set that is numbered afresh. It keeps every item, but no emptied user.
        """
        kept = self.events.keep(events)
        present = np.flatnonzero(kept.lengths)
        baskets = self.anonymous
        if baskets is not None and anonymous is not None:
            baskets = baskets.keep(anonymous)
        rows = kept.take(present).to_rows()
        return Dataset.from_rows(
            self.users.take(present),
            self.items,
            rows,
            self.scale,
            self.catalog,
            self.about,
            None if baskets is None else baskets.to_rows(),
        )


def _count_users(events: Events) -> NDArray[np.intp]:
    """How many users have used each item. Where every event is a use, no pairs need merging for that."""
    if (events.all_kinds == Kind.USE.value).all() and events.scale.used(events.values).all():
        return np.bincount(events.items[events.begins_pair()], minlength=events.n_items)
    return events.histories.per_item(events.histories.used).astype(np.intp)


def _count_uses(rows: Rows, scale: Scale, n_items: int) -> NDArray[np.intp]:
    def count_chunk(start: int, stop: int) -> NDArray[np.intp]:
        used = scale.used(np.asarray(rows.values[start:stop]))
        return np.bincount(rows.items[start:stop][used], minlength=n_items)

    # A chunk's counts are as long as the catalog, so chunks grow with it.
    spans = chunks(len(rows.values), COUNTED_ROWS + 8 * n_items)
    counts: NDArray[np.intp] = np.sum(parallel_map(count_chunk, spans, "Counting", blas=False), axis=0)
    return counts
