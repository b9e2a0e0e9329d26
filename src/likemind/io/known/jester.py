"""The Jester ratings of jokes: a wide table with no header, in which 99 is a gap."""

import polars as pl

from likemind.io.table import Table

GAP = 99
FEWEST_JOKES = 5  # more than a long table has columns
RIGHT_COUNTS = 0.9  # the share of rows whose count must be right, as the published files have slips


def adapt_log(table: Table) -> Table | None:
    """Its first column is no id: it counts the row's ratings. Users and jokes are numbered from 1."""
    count, *jokes = table.names
    if table.header or len(jokes) < FEWEST_JOKES or any(dtype.is_nested() for dtype in table.sample.dtypes):
        return None
    ratings = [
        pl.col(joke).cast(pl.String).str.replace(",", ".").cast(pl.Float64, strict=False) for joke in jokes
    ]
    n_rated = pl.sum_horizontal(rating != GAP for rating in ratings)
    is_count = pl.col(count).cast(pl.Float64, strict=False) == n_rated
    if table.sample.select(is_count.fill_null(False).mean()).item() < RIGHT_COUNTS:
        return None
    cells = table.cells.with_columns(
        pl.int_range(1, pl.len() + 1).cast(pl.String).alias(count),
        *(pl.when(rating != GAP).then(rating) for rating in ratings),
    )
    return table.with_cells(cells, ["user", *map(str, range(1, len(jokes) + 1))])
