"""Tables in memory, and Parquet files, become Tables that keep their columns' types."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import issparse

from likemind.errors import InputError
from likemind.io.table import Table, column_of

NAME = "the table"


def from_memory(source: Any) -> Table:
    """A pandas, Polars or Arrow table, a SciPy sparse matrix, or rows or columns in Python's own types."""
    if issparse(source):
        matrix = source.tocsr().tocoo()
        source = pl.DataFrame({"user": matrix.row, "item": matrix.col, "value": matrix.data})
    elif hasattr(source, "reset_index"):
        return _from_pandas(source)
    elif not isinstance(source, pl.DataFrame | pl.LazyFrame):
        is_rows = isinstance(source, list | tuple | np.ndarray)
        try:
            source = pl.DataFrame(
                source, orient="row" if is_rows else None, strict=False, infer_schema_length=None
            )
        except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
            raise InputError(
                f"Cannot read a {type(source).__name__} as a table: give a path or a table."
            ) from error
    return from_polars(NAME, source.lazy())


def from_polars(name: str, frame: pl.LazyFrame) -> Table:
    """A Polars table. The names that Polars makes up for columns are no header."""
    header = frame.collect_schema().names()
    columns = [column_of(cells.to_list()) if cells.dtype == pl.Object else cells for cells in frame.collect()]
    table = Table.of(name, columns, header)
    return replace(table, header=None) if all(re.fullmatch(r"column_\d+", one) for one in header) else table


def _from_pandas(source: Any) -> Table:
    index_holds_data = source.ndim == 1 or source.index.dtype.kind not in "iu" or any(source.index.names)
    if index_holds_data:
        is_also_columns = all(name in getattr(source, "columns", ()) for name in source.index.names)
        source = source.reset_index(drop=is_also_columns)
    labels = [label[-1] or label[0] if isinstance(label, tuple) else label for label in source.columns]
    header = None if labels == list(range(len(labels))) else list(map(str, labels))
    return Table.of(NAME, [_pandas_column(column) for _, column in source.items()], header)


def _pandas_column(column: Any) -> pl.Series:
    """Unlike Polars' own conversion, this needs no pyarrow and takes a column that mixes 7 and "a7"."""
    if column.dtype.kind == "M":
        return pl.Series(column.to_numpy("datetime64[ns]"))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufb":
        return pl.Series(column.to_numpy(), nan_to_null=True)
    return column_of(column.astype(object).where(column.notna(), None).tolist())
