"""The account of the rows that could not be used: how many, why, and on which lines."""

from typing import Any

import polars as pl

from likemind.io.table import Table
from likemind.progress import log

LINES_KEPT = 20  # for each reason and file
LINES_SAID = 3
REASONS_SAID = 6
MANY_SHARE = 0.01  # of the rows, from which the notice is a warning

Faults = dict[str, pl.Series]  # reason -> the rows that it holds for. A row counts under its first reason.
Group = dict[str, Any]  # reason, file, rows and lines


def group_rows(table: Table, faults: Faults) -> list[Group]:
    """Count the faulty rows by reason and file. An empty row is not data, so it is no fault."""
    reason = pl.coalesce(pl.when(fault).then(pl.lit(name)) for name, fault in faults.items())
    rows = table.cells.select("file", "line", filled=table.filled).collect().with_columns(reason=reason)
    groups = rows.filter("filled", pl.col("reason").is_not_null()).group_by(
        "reason", "file", maintain_order=True
    )
    lines = pl.col("line").unique(maintain_order=True).head(LINES_KEPT)
    return groups.agg(rows=pl.len(), lines=lines).to_dicts()


def count_rows(groups: list[Group]) -> int:
    """How many rows the groups hold."""
    return sum(group["rows"] for group in groups)


def describe(groups: list[Group]) -> str:
    """The reasons, each with its count and first lines."""
    return "; ".join(
        f"{group['reason']} in {group['rows']:,} ({place(group)})" for group in groups[:REASONS_SAID]
    )


def place(group: Group) -> str:
    """A group's file and first lines."""
    lines = ", ".join(map(str, group["lines"][:LINES_SAID]))
    return f"{group['file']}, line {lines}{', ...' if len(group['lines']) > LINES_SAID else ''}"


def announce(groups: list[Group], n_kept: int, advice: str = "") -> None:
    """Say what was set aside, if anything was."""
    count = count_rows(groups)
    if count:
        total = count + n_kept
        say = log.warning if count >= MANY_SHARE * total else log.info
        say(f"Set aside {count:,} of {total:,} rows ({count / total:.1%}): {describe(groups)}.{advice}")
