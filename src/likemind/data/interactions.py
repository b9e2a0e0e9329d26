"""A table of interactions becomes numbered rows, with an account of those set aside."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from likemind.data import cells
from likemind.data.feedback import Meaning, interpret
from likemind.data.histories import Indices
from likemind.data.ids import Ids
from likemind.data.items import labels
from likemind.data.names import key
from likemind.data.options import ReadOptions
from likemind.data.roles import Roles
from likemind.data.table import Table
from likemind.data.tidy import Rows, fill_times
from likemind.errors import InputError
from likemind.progress import log

LINES_SHOWN = 20
MANY_SET_ASIDE = 0.01


@dataclass(frozen=True)
class Interactions:
    users: Ids
    items: Ids
    rows: Rows
    meaning: Meaning
    described: pl.DataFrame  # the title and genres that the rows give for each item
    set_aside: list[dict[str, Any]]


def read_interactions(table: Table, roles: Roles, options: ReadOptions) -> Interactions:
    frame = _collect(table, roles, options)
    user, item = (_clean_ids(table, frame[role]) for role in ("user", "item"))
    faults = {"malformed row": frame["broken"], "no user id": user.missing, "no item id": item.missing}
    sound = ~(frame["broken"] | user.missing | item.missing)
    valued = frame.select(column for column in ("value", "event", "broken") if column in frame)
    valued = valued if sound.all() else valued.select(pl.when(sound).then(pl.all()))
    meaning = interpret(valued, table.names[roles["value"]] if "value" in roles else "", options)
    faults["no event type" if meaning.weights else "no value"] = meaning.values.is_null()
    faults["value is not a finite number"] = ~meaning.values.is_finite().fill_null(True)
    kept = sound & meaning.values.is_finite().fill_null(False)
    set_aside = [] if kept.all() else _account(table, faults)
    if not kept.any():
        why = "; ".join(
            f"{fault['rows']:,} with {fault['reason']} (line {fault['lines'][0]})" for fault in set_aside
        )
        raise InputError(f"{table.name} has no usable rows: {why}." if why else f"{table.name} has no rows.")
    _announce(set_aside, int(kept.sum()))
    times = fill_times(_times(table, frame["time"], kept, roles["time"])) if "time" in frame else None
    users, user_numbers = user.number(kept)
    items, item_numbers = item.number(kept)
    rows = Rows(user_numbers, item_numbers, meaning.values.filter(kept).to_numpy(), times)
    described = _describe(
        table, frame.select(c for c in ("title", "genres") if c in frame), kept, item_numbers
    )
    return Interactions(users, items, rows, meaning._replace(values=pl.Series()), described, set_aside)


def _collect(table: Table, roles: Roles, options: ReadOptions) -> pl.DataFrame:
    """One pass over the file. Plain numbers are parsed on the way; any other column is read again with care."""
    wanted = {}
    for role, column in roles.items():
        cell, sample = pl.col(column), table.sample[column]
        if sample.dtype.is_nested() and role == "genres":
            cell = cell.cast(pl.List(pl.String)).list.join("|")
        elif sample.dtype != pl.String:
            cell = cell if role in ("user", "item", "value", "time") else cell.cast(pl.String)
        elif role == "value":
            cell = (
                cell.cast(pl.Float64, strict=False)
                if table.separator != ";" and not options.decimal
                else cell
            )
        elif role == "time":
            cell = cell.cast(pl.Int64, strict=False) if sample.str.contains(r"^\d+$").all() else cell
        else:
            cell = cell.cast(pl.Categorical(pl.Categories.random()))
        wanted[role] = cell
    frame = table.cells.select("broken", **wanted).collect(engine="streaming")
    for role, parse in (("value", cells.numbers), ("time", cells.times)):
        if role in roles:
            plain = frame[role].dtype == table.sample[roles[role]].dtype or not frame[role].has_nulls()
            column = frame[role] if plain else table.column(roles[role])
            if role == "time":
                column = with_clock(table, roles[role], column)
            frame = frame.with_columns(parse(table, column, options).alias(role))
    if "event" in frame:
        frame = frame.with_columns(table.text(pl.col("event")).str.to_lowercase())
    return frame


def with_clock(table: Table, column: str, dates: pl.Series) -> pl.Series:
    """Dates, joined with the time of day where that has a column of its own."""
    for other, name in table.names.items():
        if (
            key(name) == "time"
            and other != column
            and table.sample[other].cast(pl.String).str.contains(r"^\s*\d\d?:\d\d").any()
        ):
            return dates.cast(pl.String) + " " + table.column(other).cast(pl.String).fill_null("")
    return dates


@dataclass(frozen=True)
class _IdColumn:
    """Ids are cleaned once each, not once a row."""

    text: pl.Series  # by code, null for a blank
    codes: pl.Series
    missing: pl.Series
    integers: bool

    def number(self, kept: pl.Series) -> tuple[Ids, Indices]:
        """The distinct ids of the kept rows as they first appear, and each row's number."""
        codes = self.codes.filter(kept).to_numpy()
        first = np.full(len(self.text), len(codes), np.int32)
        np.minimum.at(first, codes, np.arange(len(codes), dtype=np.int32))
        present = np.argsort(first)[: np.count_nonzero(first < len(codes))]
        text = self.text.gather(present)
        distinct = text.unique(maintain_order=True)
        numbers = np.zeros(len(self.text), np.int32)
        numbers[present] = text.cast(pl.Enum(distinct)).to_physical().to_numpy()
        return Ids(distinct.rename(""), self.integers), numbers[codes]


def _clean_ids(table: Table, column: pl.Series) -> _IdColumn:
    if isinstance(column.dtype, pl.Categorical) and column.dtype.categories.name():
        distinct, codes = column.dtype.categories.to_series(), column.to_physical()
    else:
        distinct = column.drop_nulls().unique()
        codes = column.replace_strict(
            distinct, pl.int_range(len(distinct), dtype=pl.UInt32, eager=True), default=None
        )
    text = cells.ids(table, distinct)
    blank = text.is_null().arg_true()
    missing = codes.is_in(blank.implode()).fill_null(True) if len(blank) else codes.is_null()
    return _IdColumn(text, codes, missing, column.dtype.is_numeric())


def _account(table: Table, faults: dict[str, pl.Series]) -> list[dict[str, Any]]:
    """Count the faulty rows by file and first fault. Empty rows are not data, so they are no fault."""
    reason = pl.select(pl.coalesce(pl.when(fault).then(pl.lit(name)) for name, fault in faults.items()))
    rows = (
        table.cells.select("file", "line", filled=table.filled)
        .collect()
        .with_columns(reason=reason.to_series())
    )
    groups = rows.filter("filled").drop_nulls("reason").group_by("reason", "file", maintain_order=True)
    return groups.agg(rows=pl.len(), lines=pl.col("line").head(LINES_SHOWN)).to_dicts()


def _announce(set_aside: list[dict[str, Any]], kept: int) -> None:
    count = sum(fault["rows"] for fault in set_aside)
    if count:
        reasons = "; ".join(
            f"{fault['reason']}: {fault['rows']:,} ({fault['file']}, line {', '.join(map(str, fault['lines'][:3]))}"
            f"{', ...' * (fault['rows'] > 3)})"
            for fault in set_aside[:6]
        )
        say = log.warning if count >= MANY_SET_ASIDE * (count + kept) else log.info
        say(
            f"Set aside {count:,} of {count + kept:,} rows ({count / (count + kept):.1%}). {reasons.capitalize()[:1]}{reasons[1:]}."
        )


def _times(table: Table, times: pl.Series, kept: pl.Series, column: str) -> pl.Series:
    timeless = (kept & times.is_null()).arg_true()
    if len(timeless):
        written = pl.select(table.text(pl.lit(table.column(column)))).to_series().gather(timeless)
        if 2 * written.count() > kept.sum():
            at = written.is_not_null().arg_true()[0]
            raise InputError(
                f"{table.place(timeless[at])}: cannot read {written[at][:40]!r} as a time. "
                "Write times as 2024-01-31 18:30, or give --time-col none."
            )
        if len(timeless) < kept.sum():
            log.warning(
                f"{len(timeless):,} rows have no readable time and count as the earliest ({table.place(timeless[0])})."
            )
    return times.filter(kept)


def _describe(table: Table, columns: pl.DataFrame, kept: pl.Series, items: Indices) -> pl.DataFrame:
    """Each item's most common title and genres."""
    n_items = int(items.max()) + 1
    described = {}
    for column in columns:
        pairs = pl.DataFrame({"item": items, "text": column.filter(kept)}).group_by("item", "text").len()
        pairs = pairs.with_columns(table.text(pl.col("text"))).drop_nulls()
        if pairs.height <= 2 * n_items:  # with more, they are the titles of reviews or the names of users
            best = pairs.sort("len", "text", descending=[True, False]).unique("item", keep="first")
            described[column.name] = best["text"].clear(n_items).scatter(best["item"], best["text"])
    if "genres" in described:
        described["genres"] = labels(None, described["genres"])
    return pl.DataFrame(described)
