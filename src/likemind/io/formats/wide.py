"""A wide table, with a row a user and a column an item or the other way round, becomes a long one."""

import re

import polars as pl

from likemind.errors import InputError, option
from likemind.io.formats.header import NAMES_CHECKED
from likemind.io.infer.cells import TOTAL, stated
from likemind.io.infer.names import ROLES, ROW_INDEX, fits, fits_role, key
from likemind.io.options import ReadOptions
from likemind.io.table import Table, is_number, mostly, numbered
from likemind.progress import log

DISTINCT_SHARE = 0.9  # of the rows' labels, since two people may have one name
NAMED_SHARE = 0.25  # of the items may happen to be called like a column: "Country", "Time"
CELLS_CHECKED = 50  # of each column

_LABELS = ROLES["user"] + ROLES["item"]
_ABOUT_A_ROW = ("", "age", "gender", "zip", "zipcode", "year", "date", "timestamp")
_ZEROS = r"(?i)^(?:-?0(?:[.,]0*)?|false|no)$"
_LONG_TABLE_NAME = r"_(?i:id)$|[a-z]I[dD]$|^(?i:rating|sku)$"


def is_wide(table: Table, options: ReadOptions) -> bool:
    """Whether the table is plainly wide: each row has a label, and numbers under names that tell no role."""
    if not table.header or len(table.names) < 3 or options.value_col:
        return False
    label, columns = _split_columns(table)
    corner = table.names[label]
    given = _given_roles(options)
    if any(key(name) != key(corner) and name != str(int(label[1:]) + 1) for name in given.values()):
        return False
    labels_rows = not given and (fits(corner, ROW_INDEX) or fits_role(corner, _LABELS))
    if not (labels_rows or "user" in given or fits(corner, "name")):
        return False
    fewest_columns = 2 if label == "c0" else 4
    return len(columns) >= fewest_columns and _holds_values(table, label, columns[:NAMES_CHECKED])


def unpivot(table: Table, options: ReadOptions) -> Table:
    """One row for each cell that is not a gap. Rows without labels go by their lines' numbers."""
    label, columns = _split_columns(table)
    given = _given_roles(options)
    corner = table.names[label]
    if fits(corner, "name") and not given:
        raise InputError(
            f"{table.name} is a wide table whose rows may be users or items. "
            f"Choose {option('user_col', corner)} or {option('item_col', corner)}."
        )
    rows_are_items = "item" in given or (not given and fits_role(corner, ROLES["item"]))
    row_role, column_role = ("item", "user") if rows_are_items else ("user", "item")
    wide = table.cells.filter(table.filled).collect()
    if not given and not _is_label(table, label):
        columns = [label, *columns]
        label = "line"
    if not columns:
        raise InputError(f"{table.name} has one column, so it is not a wide table.")
    if _is_margin(table.names[columns[-1]]) and not _has_gaps(table, columns[-1], "c0"):
        columns.pop()
    used = {label, *columns}
    skipped = [f"the column {name!r}" for column, name in table.names.items() if name and column not in used]
    if wide.height and _is_margin(str(wide[label][-1])):
        skipped.append(f"the row {wide[label][-1]!r}")
        wide = wide.head(-1)
    notice = f"Reading {table.name} as a wide table: one {row_role} a row and one {column_role} a column"
    if skipped:
        log.warning(f"{notice}, without {' and '.join(skipped)}.")
    else:
        log.info(f"{notice}.")
    header = [given.get(row_role, row_role), column_role, "value"]
    return table.with_cells(_stacked(table, wide, label, columns).lazy(), header)


def _is_margin(label: str) -> bool:
    """Whether this heads the totals of a pivot table, which pandas calls "All"."""
    return label == "All" or re.match(TOTAL, label) is not None


def _given_roles(options: ReadOptions) -> dict[str, str]:
    return {role: name for role, name in options.columns.items() if role in ("user", "item")}


def _split_columns(table: Table) -> tuple[str, list[str]]:
    """The column that may label the rows, and those that may hold values."""
    names = table.names
    label, *others = names
    follows_index = (
        others and fits(names[label], f"{ROW_INDEX}|timestamp") and fits_role(names[others[0]], _LABELS)
    )
    if follows_index and not _has_gaps(table, others[0], label):
        label, *others = others
    elif others and not fits(names[label]) and fits_role(names[others[-1]], ROLES["user"][:2]):
        *others, label = names
    return label, [column for column in others if names[column].lower() not in _ABOUT_A_ROW]


def _is_label(table: Table, column: str) -> bool:
    """Whether a column names the rows, and is not just the first column of values."""
    name = table.names[column]
    if table.header and (fits(name, f"{ROW_INDEX}|name|id") or fits_role(name, _LABELS + ROLES["basket"])):
        return True
    cells = table.examples(column)
    is_distinct = len(set(cells)) == len(cells) == table.sample.height
    return is_distinct and not any(is_number(cell) and not cell.isdecimal() for cell in cells)


def _has_gaps(table: Table, column: str, label: str) -> bool:
    return len(table.examples(column)) < len(table.examples(label))


def _holds_values(table: Table, label: str, columns: list[str]) -> bool:
    names = [table.names[column] for column in columns]
    labels = table.examples(label)
    has_distinct_labels = len(set(labels)) + 1 >= DISTINCT_SHARE * len(labels)
    if not has_distinct_labels or sum(map(fits, names)) > NAMED_SHARE * len(names):
        return False
    for column in columns[:3]:
        if re.search(_LONG_TABLE_NAME, table.names[column]) and not _has_gaps(table, column, label):
            return False
    cells = [cell for column in columns for cell in table.examples(column)[:CELLS_CHECKED]]
    if not mostly(map(is_number, cells)):
        return False
    # A long table has up to four full columns, and pandas writes one without names as 0, 1, 2, 3.
    most_of_long_table = 4 if not table.names[label] and numbered(names) else 3
    return len(columns) > most_of_long_table or any(_has_gaps(table, column, label) for column in columns)


def _stacked(table: Table, wide: pl.DataFrame, label: str, columns: list[str]) -> pl.DataFrame:
    long = wide.select(columns).with_row_index("row").unpivot(index="row")
    text = stated(table.text(long["value"]))
    is_value = text.is_not_null()
    if is_value.all():  # no cell is blank, so zeros stand for the gaps
        is_value = ~text.str.contains(_ZEROS)
    long = long.filter(is_value).sort("row", maintain_order=True)
    rows = wide.select(
        "file", "line", "broken", c0=pl.col(label).cast(pl.String) if label == "line" else label
    )
    names = long["variable"].replace_strict(table.names, return_dtype=pl.String)
    return rows[long["row"]].with_columns(c1=names, c2=long["value"])
