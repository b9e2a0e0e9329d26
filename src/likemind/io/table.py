"""A table from any source, before anything is known of what its columns hold."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import polars as pl

from likemind.data.dataset import Domain
from likemind.errors import InputError
from likemind.io.formats.formula_guard import unguard
from likemind.io.infer.names import key

MAX_COLUMNS = 50_000
FREE_CELLS = 20_000_000  # a table may have this many, however few bytes hold them
SAMPLE_ROWS = 1000  # from which the columns' roles are told
NAMES_SHOWN = 20
COLUMNS_CHECKED = 100  # for a decimal comma, as a wide table may have thousands
_DECIMAL_COMMA = r"^\s*-?[\d.]+,\d\d?\s*$"
_NUMBER = re.compile(r"\s*[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*")
_ROW_COLUMNS = ("file", "line", "broken")

File = Any  # a pathlib.Path or a zipfile.Path, which work alike but share no type
Types = Mapping[str, pl.DataType]
Line = tuple[int, list[str]]  # its number, and its cells


class EmptyError(InputError):
    """A file or a query with no rows."""


@dataclass(frozen=True)
class Conventions:
    """What a known source's table means, where its names and cells do not tell. An adapter states it."""

    columns: Mapping[str, str] = field(default_factory=dict)  # by role
    placeholders: Mapping[str, Sequence[str]] = field(default_factory=dict)  # ids, by role
    domain: Domain | None = None
    unit: str = ""  # of values whose column does not name one


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of cells.

    Attributes:
        name: What messages call it.
        cells: The columns c0, c1 and so on, then each row's `file`, `line` and whether it is `broken`.
        header: The columns' names, or None.
        separator: That of delimited text, and otherwise empty.
        rescan: Reads delimited text again, parsing the first columns given as numbers, which is faster than
            a cast. It parses the second, which are ids, only if it can be sure to keep them as written.
        read_lines: Reads delimited text again, header included, with as many cells as each line has.
        conventions: What is known of its source.
    """

    name: str
    cells: pl.LazyFrame
    header: Sequence[str] | None
    separator: str = ""
    rescan: Callable[[Types, Types], pl.LazyFrame] | None = None
    read_lines: Callable[[], Iterator[Line]] | None = None
    conventions: Conventions = field(default_factory=Conventions)

    @classmethod
    def of(cls, name: str, columns: Sequence[pl.Series], header: Sequence[str] | None) -> Table:
        """A table whose rows count from 1."""
        check_width(name, len(columns))
        if not columns:
            raise EmptyError(f"{name} has no rows.")
        cells = pl.DataFrame({f"c{at}": column for at, column in enumerate(columns)}).lazy()
        cells = cells.with_columns(
            pl.selectors.duration().dt.total_hours(fractional=True), pl.selectors.binary().bin.encode("hex")
        )
        cells = cells.with_row_index("line", 1).with_columns(file=pl.lit(name), broken=False)
        return cls(name, cells, header)

    @cached_property
    def names(self) -> dict[str, str]:
        """Each column's name, or its number from 1 where there is no header."""
        width = len(self.cells.collect_schema()) - len(_ROW_COLUMNS)
        return {f"c{at}": self.header[at].strip() if self.header else str(at + 1) for at in range(width)}

    @cached_property
    def columns_by_key(self) -> dict[str, str]:
        """The columns under their names' keys, for an adapter to recognize its source by."""
        return {key(name): column for column, name in self.names.items()} if self.header else {}

    @cached_property
    def sample(self) -> pl.DataFrame:
        """The first rows."""
        return self.cells.head(SAMPLE_ROWS).select(*self.names).collect()

    @cached_property
    def leans_to_decimal_comma(self) -> bool:
        """Whether its writer may mean a thousand by 1.000: it has semicolons, or a cell such as 4,50."""
        text = pl.selectors.string()
        marked = self.sample[:, :COLUMNS_CHECKED].select(text.str.contains(_DECIMAL_COMMA).any())
        return self.separator == ";" or any(column.item() for column in marked)

    @property
    def filled(self) -> pl.Expr:
        """False in an empty row."""
        cells = [
            pl.col(name).str.strip_chars() != "" if dtype == pl.String else pl.col(name).is_not_null()
            for name, dtype in self.sample.schema.items()
        ]
        return pl.any_horizontal(*cells, "broken").fill_null(False)

    def text(self, cells: pl.Series) -> pl.Series:
        """Cells as trimmed text, null where empty or marked so by a database's dump."""
        text = cells.cast(pl.String).str.strip_chars().replace(["", "\\N"] if self.separator else [""], None)
        is_guarded = self.separator and text.str.starts_with("'").any()
        return pl.select(unguard(pl.lit(text))).to_series() if is_guarded else text

    def examples(self, column: str) -> list[str]:
        """The first cells of a column that are not empty, as text."""
        if column not in self._examples:
            cells = self.sample[column]
            self._examples[column] = (
                [] if cells.dtype.is_nested() else self.text(cells).drop_nulls().to_list()
            )
        return self._examples[column]

    @cached_property
    def _examples(self) -> dict[str, list[str]]:
        return {}

    def column(self, column: str) -> pl.Series:
        """All cells of a column."""
        return self.cells.select(column).collect().to_series()

    def place(self, row: int) -> str:
        """A row's file and line, for a message."""
        file, line = self.cells.select("file", "line").slice(row, 1).collect().row(0)
        return f"{file}, line {line}"

    def label(self, column: str) -> str:
        """A column's name, for a report."""
        return self.names[column] if self.header else f"column {self.names[column]}"

    def listed(self, columns: Sequence[str] = ()) -> str:
        """The names of these columns or of all, for a message."""
        names = [repr(self.names[column][:40]) for column in columns or self.names]
        return ", ".join(names[:NAMES_SHOWN]) + (", ..." if len(names) > NAMES_SHOWN else "")

    def with_cells(self, cells: pl.LazyFrame, header: Sequence[str] | None = None) -> Table:
        """The same source with other rows or columns. Unless it is given, the header stays."""
        return replace(self, cells=cells, header=header or self.header, rescan=None, read_lines=None)

    def without_empty_rows(self, limit: int | None = None) -> Table:
        """The rows that hold anything, up to a limit, loaded into memory."""
        return self.with_cells(self.cells.filter(self.filled).slice(0, limit).collect().lazy())

    def with_columns(self, added: Mapping[str, pl.Expr]) -> Table:
        """With further columns under these names, if it has a header."""
        if not (self.header and added):
            return self
        columns = {f"c{at}": cells for at, cells in enumerate(added.values(), len(self.names))}
        return self.with_cells(self.cells.with_columns(**columns), [*self.header, *added])

    def with_conventions(self, **conventions: Any) -> Table:
        """With what an adapter knows of its source. See `Conventions` for the arguments."""
        return replace(self, conventions=replace(self.conventions, **conventions))


def column_of(values: list[Any]) -> pl.Series:
    """Python values as a column. Those that Polars has no type for, such as UUIDs, become text."""
    column = pl.Series(values, strict=False)
    if column.dtype != pl.Object:
        return column
    return pl.Series([value if value is None else str(value) for value in values])


def check_width(name: str, width: int, n_cells: int = 0, n_bytes: int = 0) -> None:
    """Refuse too many columns, and a few bytes that would unfold into a vast table of empty cells."""
    if width > MAX_COLUMNS:
        raise InputError(f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")
    if n_cells > FREE_CELLS + 2 * n_bytes:
        raise InputError(f"{name} has {width:,} columns that most of its rows lack. Is it a table?")


def stack(tables: Sequence[Table]) -> Table:
    """Tables with the same columns, in any order, as one."""
    first, *others = tables
    if not others:
        return first
    keys, columns = _sorted_by_key(first)
    parts = [first.cells]
    for table in others:
        its_keys, its_columns = _sorted_by_key(table)
        if its_keys != keys:
            raise InputError(
                f"{first.name} has the columns {first.listed()}, but {table.name} has {table.listed()}. "
                "Name only files that belong together."
            )
        parts.append(table.cells.rename(dict(zip(its_columns, columns, strict=True))))
    return first.with_cells(pl.concat(parts, how="diagonal_relaxed"))


def stack_headed(tables: Sequence[Table]) -> Table:
    """Likewise, but a table without a header is only a note beside those that have one."""
    return stack([table for table in tables if table.header] or tables)


def _sorted_by_key(table: Table) -> tuple[list[str], list[str]]:
    columns = sorted(table.names, key=lambda column: key(table.names[column]))
    return [key(table.names[column]) for column in columns], columns


def mostly(marks: Iterable[object]) -> bool:
    """Whether more than half are true."""
    truths = list(map(bool, marks))
    return 2 * sum(truths) > len(truths)


def is_number(text: str) -> bool:
    """Whether a cell is a number, with either decimal mark."""
    return _NUMBER.fullmatch(text) is not None


def numbered(names: Sequence[str]) -> bool:
    """Whether these count from 0, as pandas labels rows and columns that have no names."""
    return list(names) == list(map(str, range(len(names))))
