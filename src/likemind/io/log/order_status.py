"""The sales that a shop's export marks as refunded, canceled or never paid, in columns of their own."""

import re
from enum import IntEnum
from typing import NamedTuple

import polars as pl

from likemind.data.events import Kind
from likemind.data.ids import number
from likemind.errors import option
from likemind.io.infer import cells
from likemind.io.infer.names import STATUS, fits, key
from likemind.io.infer.roles import Roles, find_column
from likemind.io.log.missing_ids import filled_from_basket
from likemind.io.options import NONE, ReadOptions
from likemind.io.table import Table
from likemind.progress import log

_UNDONE_FLAG = "(is)?(cancell?ed|refunded|returned)"
_UNDONE_AT = "(cancell?ed|refunded)(at|on|date)"
_OF_WHOLE_ORDER = f"(order|financial|payment)stat(us|e)|{_UNDONE_AT}"  # may stand on its first line alone
_NO_DATE = r"[0\-: ]+"  # MySQL writes 0000-00-00


class _Outcome(IntEnum):
    """What became of a sale. Where columns disagree, the highest counts."""

    KEPT = 0
    UNPAID = 1
    SENT_BACK = 2


# A partial refund does not tell which line it was for, so its order is kept. "wc" is a database's prefix.
_OUTCOMES = {
    _Outcome.UNPAID: "(wc)?(failed|declined|expired|voided|(checkout)?draft|trash)",
    _Outcome.SENT_BACK: "(wc)?((fully)?refunded|returned|cancell?ed|restocked)",
}


class Statuses(NamedTuple):
    """Which rows were never paid, which were bought and then sent back, and the columns that said so."""

    unpaid: pl.Series
    sent_back: pl.Series
    columns: list[str]

    @property
    def roles(self) -> Roles:
        """The columns as a report names them."""
        return {f"status {at}" if at > 1 else "status": column for at, column in enumerate(self.columns, 1)}


def read_statuses(
    table: Table, roles: Roles, frame: pl.DataFrame, options: ReadOptions, *, is_shop: bool
) -> Statuses | None:
    """Read the columns that tell what became of each sale. None if they mark no row.

    Args:
        table: The log.
        roles: Its columns' roles.
        frame: Its rows, with `value`, and perhaps `kind` and `basket`.
        options: The column that the caller named, or declined.
        is_shop: Whether the log is one of sales. In any other, no such column is looked for.
    """
    columns = _status_columns(table, roles, options, is_shop)
    if not columns:
        return None
    written = table.cells.select(columns).collect()
    outcomes = {column: _outcomes(table, written[column], frame) for column in columns}
    telling = {column: outcome for column, outcome in outcomes.items() if outcome.sum()}
    if not telling:
        if "status" in options.columns:
            log.warning(f"No cell of {table.listed(columns)} says refunded, canceled, returned or failed.")
        return None
    outcome = pl.DataFrame(telling).max_horizontal()
    is_sale = frame["value"] > 0
    if "kind" in frame:
        is_sale &= frame["kind"] == Kind.USE
    unpaid = is_sale & (outcome == _Outcome.UNPAID)
    sent_back = is_sale & (outcome == _Outcome.SENT_BACK)
    return Statuses(unpaid.fill_null(False), sent_back.fill_null(False), list(telling))


def returns_of(table: Table, frame: pl.DataFrame, statuses: Statuses) -> pl.DataFrame:
    """A return for each of a customer's sales that is marked `sent_back`, unless the log has its own."""
    value = pl.col("value")
    has_return = (value < 0).any().over("user", "item")
    returns = frame.filter("sent_back", ~has_return).drop_nulls("user").with_columns(-value)
    if returns.height:
        log.info(
            f"Refunded or canceled sales, by {table.listed(statuses.columns)}, count as bought and returned: "
            f"{returns.height:,}. To count them as kept, give {option('status_col', NONE)}."
        )
    return returns.with_columns(kind=pl.lit(Kind.RETURN, pl.Int8)) if "kind" in frame else returns


def _status_columns(table: Table, roles: Roles, options: ReadOptions, is_shop: bool) -> list[str]:
    given = options.columns.get("status")
    if given:
        return [] if given.lower() == NONE else [find_column(table, given, option("status_col", given))]
    return [
        column
        for column, name in table.names.items()
        if is_shop
        and column not in roles.values()
        and fits(name, f"{STATUS}|{_UNDONE_FLAG}|{_UNDONE_AT}")
        and not table.sample[column].dtype.is_nested()
    ]


def _outcomes(table: Table, written: pl.Series, frame: pl.DataFrame) -> pl.Series:
    """Each row's `_Outcome` by one column, null where it says nothing."""
    name = table.names[written.name]
    distinct, rows = number(written.cast(pl.String))
    texts = cells.stated(table.text(distinct)).str.to_lowercase()
    outcomes = pl.Series([text and _outcome(name, text).value for text in texts], dtype=pl.Int8).gather(rows)
    says_returned = (texts == "returned").gather(rows) | ("returned" in key(name))
    if (outcomes.filter(says_returned) > 0).sum() > len(rows) / 2:  # these are loans, and were no mistakes
        return outcomes.clear(len(outcomes))
    if "basket" in frame and fits(name, _OF_WHOLE_ORDER):
        return filled_from_basket(outcomes, frame["basket"])
    return outcomes


def _outcome(name: str, cell: str) -> _Outcome:
    """What a cell says, in the column of this name."""
    if fits(name, _UNDONE_AT):
        return _Outcome.KEPT if re.fullmatch(_NO_DATE, cell) else _Outcome.SENT_BACK
    if fits(name, _UNDONE_FLAG):
        return _Outcome.SENT_BACK if any(cell == yes for _, yes in cells.NO_AND_YES) else _Outcome.KEPT
    return next((outcome for outcome, words in _OUTCOMES.items() if fits(cell, words)), _Outcome.KEPT)
