"""A data set: who used what, under the caller's ids, with a catalog."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.catalog import Catalog
from likemind.data.histories import Histories, Indices, Mask
from likemind.data.ids import Ids
from likemind.data.scale import Scale
from likemind.data.sorting import Column
from likemind.kernels.pool import chunks, parallel_map


@dataclass(frozen=True)
class About:
    """What a data set is, for the wording of pages and reasons. It is kept in the model file."""

    name: str = "data"
    domain: Literal["games", "films", "items"] = "items"
    simulated: bool = False
    model_labelled: bool = False  # some genres come from the built-in catalog
    event_weights: dict[str, float] = field(default_factory=dict)
    users_elsewhere: int = 0  # in the partitions that a cluster fitted on


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Users are numbered as they first appear, items from the most used down and then by id.

    Ties everywhere go to the lower number. Items that only the catalog has come last, with no entries.
    """

    users: Ids
    items: Ids
    histories: Histories
    catalog: Catalog
    about: About = field(default_factory=About)
    counts: Indices | None = None  # the items' audience and fans, where the users are kept elsewhere

    @classmethod
    def from_pairs(
        cls,
        users: Ids,
        items: Ids,
        user_numbers: NDArray[np.integer],
        item_numbers: NDArray[np.integer],
        values: Column,
        times: Column | None,
        scale: Scale,
        catalog: Catalog,
        about: About,
    ) -> "Dataset":
        """Arrange pairs, given in any order, merge their repeats, and renumber the items by use."""

        def count(start: int, stop: int) -> NDArray[np.intp]:
            some = item_numbers[start:stop]
            return np.bincount(some[scale.used(np.asarray(values[start:stop]))], minlength=len(items))

        audience = np.sum(
            parallel_map(count, chunks(len(values), (1 << 18) + 8 * len(items)), "Counting", blas=False),
            axis=0,
        )
        by_id = items.text.arg_sort().to_numpy()
        order = by_id[np.argsort(-audience[by_id], kind="stable")]
        renumbered = np.argsort(order).astype(np.int32)
        items, catalog, shape = items.take(order), catalog.take(order), (len(users), len(items))
        kept = Histories.from_pairs(user_numbers, item_numbers, values, times, shape, scale, renumbered)
        if len(kept.items) < len(values):  # the repeats were counted as users
            return cls.from_pairs(
                users, items, kept.rows, kept.items, kept.values, kept.times, scale, catalog, about
            )
        return cls(users, items, replace(kept, owners=np.arange(len(users), dtype=np.int32)), catalog, about)

    def __repr__(self) -> str:
        return (
            f"<Dataset {self.about.name}: {len(self.users):,} users, {len(self.items):,} items, "
            f"{len(self.histories.items):,} {self.scale.feedback}>"
        )

    @property
    def scale(self) -> Scale:
        return self.histories.scale

    def on(self, scale: Scale) -> "Dataset":
        """The same values on another scale of their kind."""
        return replace(self, histories=replace(self.histories, scale=scale))

    @cached_property
    def popularity(self) -> Indices:
        """How many users have used each item."""
        if self.counts is not None:
            return np.asarray(self.counts[0])
        return self.histories.per_item(self.histories.used).astype(np.int32)

    @property
    def mean_history_length(self) -> float:
        """Of a history, on average."""
        users = len(self.users) if self.counts is None else self.about.users_elsewhere
        return float(self.popularity.sum() / max(users, 1))

    @cached_property
    def like_counts(self) -> Indices:
        """How many users liked each item."""
        if self.counts is not None:
            return np.asarray(self.counts[1])
        if self.scale.feedback != "ratings":
            return self.popularity
        return self.histories.per_item(self.histories.liked).astype(np.int32)

    @cached_property
    def add_ons(self) -> Mask:
        """Items that some own but nobody has used. They stay out of default lists."""
        if self.counts is not None:
            return np.equal(self.popularity, 0)
        owned_only = self.histories.items[~self.histories.used]
        add_ons: Mask = (np.bincount(owned_only, minlength=len(self.items)) > 0) & (self.popularity == 0)
        return add_ons

    @cached_property
    def texts(self) -> Catalog:
        """The catalog, in which ids of several words stand in for missing titles."""
        ids = pl.lit(self.items.text)
        title = pl.col("title").fill_null(pl.when(ids.str.contains(" ", literal=True)).then(ids))
        return Catalog(self.catalog.table.with_columns(title))

    @property
    def without_add_ons(self) -> "Dataset":
        """What models learn from: an add-on gives away the game that it belongs to, and says nothing more."""
        if not self.add_ons.any():
            return self
        return replace(self, histories=self.histories.keep(~self.add_ons[self.histories.items]))

    def select(self, entries: Mask) -> "Dataset":
        """A data set of the marked entries, numbered afresh. It keeps every item, but no emptied user."""
        kept = self.histories.keep(entries)
        present = kept.lengths > 0
        return Dataset.from_pairs(
            self.users.take(np.flatnonzero(present)),
            self.items,
            (np.cumsum(present) - 1)[kept.rows],
            kept.items,
            kept.values,
            kept.times,
            self.scale,
            self.catalog,
            self.about,
        )
