"""A table from any source, and where its header is."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from likemind.errors import InputError
from likemind.io.formats.formula_guard import unguard
from likemind.io.infer.names import ROLES, candidates, fits, key
from likemind.io.options import ReadOptions

MAX_COLUMNS = 50_000
HEAD_ROWS = 50
Head = Sequence[Sequence[str]]
Types = Mapping[str, pl.DataType]


@dataclass(frozen=True, eq=False)
class Table:
    """The columns of `cells` are c0, c1 and so on, then each row's file, line and whether it is broken."""

    name: str
    cells: pl.LazyFrame
    header: Sequence[str] | None
    separator: str = ""  # of delimited text
    # Parses numbers, faster than a cast does; and ids too, if it can be sure to keep them as written.
    rescan: Callable[[Types, Types], pl.LazyFrame] | None = None

    @classmethod
    def of(cls, name: str, columns: Sequence[pl.Series], header: Sequence[str] | None) -> "Table":
        """A table whose rows count from 1."""
        check_width(name, len(columns))
        if not columns:
            raise InputError(f"{name} has no rows.")
        cells = pl.DataFrame({f"c{at}": column for at, column in enumerate(columns)}).lazy()
        cells = cells.with_columns(
            pl.selectors.duration().dt.total_hours(fractional=True), pl.selectors.binary().bin.encode("hex")
        )
        return cls(
            name, cells.with_row_index("line", 1).with_columns(file=pl.lit(name), broken=False), header
        )

    @cached_property
    def names(self) -> dict[str, str]:
        """Each column's name, or its number from 1 where there is no header."""
        width = len(self.cells.collect_schema()) - 3
        return {f"c{at}": self.header[at].strip() if self.header else str(at + 1) for at in range(width)}

    @cached_property
    def sample(self) -> pl.DataFrame:
        return self.cells.head(1000).select(*self.names).collect()

    @property
    def filled(self) -> pl.Expr:
        """False in an empty row."""
        cells = [
            pl.col(c.name).str.strip_chars() != "" if c.dtype == pl.String else pl.col(c.name).is_not_null()
            for c in self.sample
        ]
        return pl.any_horizontal(*cells, "broken").fill_null(False)

    def text(self, cells: pl.Series) -> pl.Series:
        """Cells as trimmed text, null where empty or marked so by a database's dump."""
        text = pl.lit(cells).cast(pl.String).str.strip_chars()
        text = unguard(text.replace(["", "\\N"], None)) if self.separator else text.replace("", None)
        return pl.select(text).to_series()

    def examples(self, column: str) -> list[str]:
        """The first cells of a column that are not empty, as text."""
        cells = self.sample[column]
        return [] if cells.dtype.is_nested() else self.text(cells).drop_nulls().to_list()

    def column(self, column: str) -> pl.Series:
        return self.cells.select(column).collect().to_series()

    def place(self, row: int) -> str:
        file, line = self.cells.select("file", "line").slice(row, 1).collect().row(0)
        return f"{file}, line {line}"

    def with_constants(self, added: Mapping[str, str | None]) -> "Table":
        """With further columns, each of one value, if it has a header."""
        if not (self.header and added):
            return self
        columns = {f"c{at}": pl.lit(v, pl.String) for at, v in enumerate(added.values(), len(self.names))}
        return replace(
            self, cells=self.cells.with_columns(**columns), header=[*self.header, *added], rescan=None
        )

    def listed(self, columns: Sequence[str] = ()) -> str:
        names = [repr(self.names[column][:40]) for column in columns or self.names]
        return ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")


def column_of(values: list[Any]) -> pl.Series:
    """Python values as a column. Those that Polars has no type for, such as UUIDs, become text."""
    column = pl.Series(values, strict=False)
    return pl.Series([v if v is None else str(v) for v in values]) if column.dtype == pl.Object else column


def check_width(name: str, width: int, cells: int = 0, size: int = 0) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")
    if cells > 20_000_000 + 2 * size:
        raise InputError(f"{name} has {width:,} columns that most of its rows lack. Is it a table?")


def stack(tables: Sequence[Table]) -> Table:
    """Tables with the same columns, in any order, as one."""
    first, *others = tables
    parts = [first.cells]
    for table in others:
        ours, theirs = (sorted((key(name), c) for c, name in t.names.items()) for t in (first, table))
        if [name for name, _ in ours] != [name for name, _ in theirs]:
            raise InputError(
                f"{first.name} has the columns {first.listed()}, but {table.name} has {table.listed()}. "
                "Name only files that belong together."
            )
        parts.append(table.cells.rename({old: new for (_, old), (_, new) in zip(theirs, ours, strict=True)}))
    return replace(first, cells=pl.concat(parts, how="diagonal_relaxed"), rescan=None) if others else first


def is_number(text: str) -> bool:
    return re.fullmatch(r"\s*[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?\s*", text, re.IGNORECASE) is not None


def numbered(names: Sequence[str]) -> bool:
    """Whether these count from 0, as pandas labels rows and columns that have no names."""
    return list(names) == list(map(str, range(len(names))))


def usual_width(head: Head) -> int:
    return Counter([len(row) for row in head if len(row) > 1] or [1]).most_common(1)[0][0]


def find_header(head: Head, options: ReadOptions) -> int | None:
    """Which of the first rows names the columns. The rows above it are titles."""
    if options.header == "no":
        return None
    given = {key(name) for name in options.columns.values() if not name.isdigit()}
    filled = [[cell for cell in row if cell.strip()] for row in head]
    words = [not any(map(is_number, row)) for row in filled]
    known = [
        len({key(c) for c in row[:100] if key(c) in given or (not is_number(c) and fits(c))})
        for row in filled
    ]
    usual = min(usual_width(filled), 2 + usual_width(filled) // 2)
    full = [at for at, row in enumerate(filled) if len(row) >= usual or (len(row) > 1 and not head[at][0])]
    first = min(full, default=0)
    named = [at for at in range(len(head)) if known[at] > 1 and (words[at] or at == first)]
    if named:
        return max(named, key=known.__getitem__)
    if not full:
        return next((at for at, count in enumerate(known) if count), None)
    row, below = head[first], [row for row in head[first + 1 :] if len(row) == len(head[first])]
    corner = candidates({"": row[0]}, ROLES["user"] + ROLES["item"]) or (
        not row[0].strip()
        and len(set(row)) == len(row) > 2
        and (numbered(row[1:]) or any("" in other[1:] for other in below))
    )
    above_numbers = any(
        cells[0].strip() and len(cells) > 1 and all(map(is_number, cells[1:]))
        for cells in zip(row, *(row for row in below if any(row)), strict=True)
    )
    return first if options.header or corner or (words[first] and (known[first] or above_numbers)) else None
