"""A list of titles as people jot it down: with bullets or numbers before them, and hours or stars after."""

import polars as pl

from likemind.io.table import Table, mostly

_BULLET = r"^(?:[-*•]|\d{1,4}[.)])\s+"
# Only a value with its unit, since a bare number may belong to the title.
_VALUE = r"(?i)[\s\-\u2013\u2014:(]+(\d[\d.,]*\s?(?:h|hrs?|hours?|mins?|minutes|stars?|/\s?(?:5|10|100)))\)?$"


def split_plain_list(table: Table) -> Table:
    """For one column in which most lines are written so, the titles alone, and the values as a second."""
    if len(table.names) > 1 or table.sample["c0"].dtype != pl.String:
        return table
    lines = table.text(table.column("c0"))
    if _is_custom(lines.str.contains(_BULLET)):
        lines = lines.str.replace(_BULLET, "")
    values = lines.str.extract(_VALUE)
    if not _is_custom(values.is_not_null()):
        return table.with_cells(table.cells.with_columns(c0=lines))
    cells = table.cells.with_columns(c0=lines.str.replace(_VALUE, ""), c1=values)
    return table.with_cells(cells, [*(table.header or ["title"]), "value"])


def _is_custom(marks: pl.Series) -> bool:
    """Whether most lines are so, and more than one: "48 Hours" alone is a film."""
    return mostly(marks) and marks.sum() > 1
