"""What is known about each item apart from who used it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

SCHEMA = pl.Schema(
    {
        "title": pl.String(),
        "genres": pl.List(pl.String),
        "tags": pl.List(pl.String),
        "description": pl.String(),
        "link": pl.String(),
        "image": pl.String(),
        "appid": pl.String(),
        "added": pl.Int64(),  # when the service added the item, in nanoseconds since 1970
    }
)
PRICE = "price"  # the property that a shop's log gives each item
WITHDRAWN = "withdrawn"  # the property that is true of a product that is not on sale
RESERVED_NAMES = frozenset({*SCHEMA, "id"})  # a model file keeps the ids as a column of the table


class Labels(NamedTuple):
    """A 0/1 matrix of items by labels, and the labels' names in alphabetical order."""

    matrix: csr_array
    names: list[str]


@dataclass(frozen=True, eq=False)
class Catalog:
    """What is known about the items.

    Attributes:
        table: One row an item, in the order of the item numbers. What is unknown is null. The columns are
            those of `SCHEMA`, and then the `properties`.
    """

    table: pl.DataFrame

    @classmethod
    def blank(cls, n_items: int) -> Catalog:
        """A catalog that knows nothing of its items."""
        return cls(pl.DataFrame(schema=SCHEMA).clear(n_items))

    @classmethod
    def of(cls, columns: pl.DataFrame) -> Catalog:
        """A catalog from some of the columns of `SCHEMA` and any properties, in any order."""
        return cls(cls.blank(columns.height).table.with_columns(columns))

    @property
    def properties(self) -> list[str]:
        """The names of the further columns, such as price and stock, as the item table wrote them.

        Their types are Int64, Float64, Boolean, Date, Datetime (microseconds, UTC), String or List(String).
        No two names differ only in case, and none is among `RESERVED_NAMES`.
        """
        return [name for name in self.table.columns if name not in SCHEMA]

    def take(self, items: NDArray[np.integer]) -> Catalog:
        """The rows of these items, in their order."""
        return Catalog(self.table[items])

    def padded(self, n_items: int) -> pl.DataFrame:
        """The table, with blank rows for further items."""
        return pl.concat([self.table, self.table.clear(n_items - self.table.height)])

    def has(self, column: str) -> bool:
        """Whether this column is known for any item."""
        return self.table[column].null_count() < self.table.height

    @property
    def described(self) -> bool:
        """Whether there are any words to tell items apart by."""
        return any(map(self.has, ("title", "genres", "tags", "description")))

    @cached_property
    def genres(self) -> Labels:
        """Which item has which genre."""
        pairs = self.table.select("genres").with_row_index("item").explode("genres").drop_nulls().unique()
        names = pairs["genres"].unique().sort()
        items = pairs["item"].cast(pl.Int32).to_numpy()
        genres = (pairs["genres"].rank("dense") - 1).cast(pl.Int32).to_numpy()
        ones = np.ones(pairs.height, np.float32)
        matrix = csr_array((ones, (items, genres)), shape=(self.table.height, len(names)))
        return Labels(matrix, names.to_list())

    @cached_property
    def genre_shares(self) -> csr_array:
        """Each item split equally among its genres. A last column takes the items that have none."""
        matrix = self.genres.matrix
        counts = np.diff(matrix.indptr)
        shares = hstack([matrix, csr_array((counts == 0)[:, None])], format="csr", dtype=np.float64)
        shares.data /= np.repeat(np.maximum(counts, 1), np.maximum(counts, 1))
        return shares
