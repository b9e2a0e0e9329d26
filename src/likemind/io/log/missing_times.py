"""The times of a log, with its missing and stray ones accounted for."""

import numpy as np
import polars as pl

from likemind.errors import InputError, option
from likemind.io.infer import stray_times
from likemind.io.log.missing_ids import filled_from_basket
from likemind.io.options import NONE
from likemind.io.table import Table
from likemind.progress import log


def with_sound_times(table: Table, column: str, frame: pl.DataFrame, kept: pl.Series) -> pl.DataFrame:
    """The rows with their stray times contained. Gaps and strays are announced.

    Args:
        table: The log.
        column: Its column of times.
        frame: The columns `time` and perhaps `basket`, for all rows of the table.
        kept: The rows that are not set aside.
    """
    times = frame["time"]
    if "basket" in frame:
        times = filled_from_basket(times, frame["basket"])
    if times.has_nulls():
        _check_missing_times(table, times, kept, column)
    span = stray_times.usual_span(times if kept.all() else times.filter(kept))
    if span:
        strays = (kept & ~times.is_between(*span)).arg_true()
        first, last = np.datetime_as_string(np.array(span, "datetime64[ns]"), "D")
        log.warning(
            f"Rows dated far from all the others are kept within {first} to {last}: "
            f"{len(strays):,} ({table.place(strays[0])})."
        )
        times = stray_times.contained(times, span)
    return frame.with_columns(time=times)


def _check_missing_times(table: Table, times: pl.Series, kept: pl.Series, column: str) -> None:
    timeless = (kept & times.is_null()).arg_true()
    written = table.text(table.column(column).gather(timeless))
    if 2 * written.count() > kept.sum():
        at = written.is_not_null().arg_true()[0]
        raise InputError(
            f"{table.place(timeless[at])}: cannot read {written[at][:40]!r} as a time. "
            f"Write times as 2024-01-31 18:30, or give {option('time_col', NONE)}."
        )
    if 0 < len(timeless) < kept.sum():
        first = table.place(timeless[0])
        log.warning(f"Rows with no readable time count as the earliest: {len(timeless):,} ({first}).")
