"""Goodreads' export of a person's library."""

from collections.abc import Sequence

import polars as pl

from likemind.data.dataset import Dataset
from likemind.data.events import Kind
from likemind.io.known.library_layout import LibraryLayout
from likemind.io.table import Table, stack


def layout(tables: Sequence[Table], data: Dataset) -> LibraryLayout | None:
    columns = tables[0].columns_by_key
    if not {"title", "myrating", "exclusiveshelf"} <= columns.keys():
        return None
    table = stack(tables)
    isbns = tuple(columns[name] for name in ("isbn13", "isbn") if name in columns)
    # They are written as ="0439023483", so that a spreadsheet keeps the leading zero.
    bare = [pl.col(column).cast(pl.String).str.strip_chars('="') for column in isbns]
    return LibraryLayout(
        table.with_cells(table.cells.with_columns(bare)),
        name=columns["title"],
        id=columns.get("bookid"),
        identifiers=isbns,
        value=columns["myrating"],
        unit="rating",
        top_rating=5,
        zero_is_blank=True,
        blank=Kind.OWN,
        shelf=columns["exclusiveshelf"],
        time=columns.get("dateread"),
    )
