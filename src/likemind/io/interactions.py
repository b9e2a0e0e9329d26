"""A table of interactions becomes numbered rows, with an account of those set aside."""

from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.catalog import PRICE
from likemind.data.dataset import Dataset
from likemind.data.ids import Ids, number
from likemind.data.sorting import Rows
from likemind.errors import InputError
from likemind.io.infer import cells
from likemind.io.infer.feedback import Meaning, interpret
from likemind.io.infer.labels import labels
from likemind.io.infer.names import key
from likemind.io.infer.properties import typed
from likemind.io.infer.roles import Roles
from likemind.io.infer.times import read_times
from likemind.io.options import ReadOptions
from likemind.io.table import Table
from likemind.io.tidy import fill_times
from likemind.kernels.pool import threads
from likemind.progress import log

LINES_SHOWN = 20
MANY_SET_ASIDE = 0.01


class Interactions(NamedTuple):
    users: Ids
    items: Ids
    rows: Rows
    meaning: Meaning
    described: dict[str, pl.Series]  # the title and genres that the rows give for each item
    set_aside: list[dict[str, Any]]


def read_interactions(table: Table, roles: Roles, options: ReadOptions, like: Dataset | None) -> Interactions:
    frame = _collect(table, roles, options)
    with ThreadPoolExecutor(threads()) as pool:
        clean = {
            role: pool.submit(_clean, table, frame.drop_in_place(role), roles[role], options)
            for role in roles
        }
    (users, user), (items, item) = (clean.pop(role).result() for role in ("user", "item"))
    frame = frame.with_columns(**{role: job.result() for role, job in clean.items()})
    faults = {"malformed row": frame["broken"], "no user id": user.is_null(), "no item id": item.is_null()}
    echoes = [ids.text.index_of(table.names[roles[role]]) for role, ids in (("user", users), ("item", items))]
    if table.header and None not in echoes:  # files that were joined end to end
        faults["repeated header"] = ((user == echoes[0]) & (item == echoes[1])).fill_null(False)
    if all(ids.text.head(1).str.contains("^:?---+:?$").any() for ids in (users, items)):
        faults["ruled line"] = (user == 0).fill_null(False)
    sound = ~reduce(or_, faults.values())
    name = table.names[roles["value"]] if "value" in roles else ""
    valued = frame if sound.all() else frame.select(pl.when(sound).then(pl.all()))
    meaning, values = interpret(valued, name, options, like)
    faults["no event type" if meaning.weights else "no value"] = values.is_null()
    faults["value is not a finite number"] = ~(finite := values.is_finite())
    kept = sound & finite.fill_null(False)
    set_aside = _account(table, roles, faults, kept) if not (kept.all() and len(kept)) else []
    if "time" in frame and frame["time"].has_nulls():
        _check_times(table, frame["time"], kept, roles["time"])
    if not kept.all():
        (some_users, user), (some_items, item) = number(user.filter(kept)), number(item.filter(kept))
        users, items = users.take(some_users.to_numpy()), items.take(some_items.to_numpy())
        frame, values = frame.drop("value", strict=False).filter(kept), values.filter(kept)
    times = fill_times(frame["time"]) if "time" in frame else None
    rows = Rows(user.to_numpy(), item.to_numpy(), values, times)
    described = _describe(table, [frame[c] for c in ("title", "genres") if c in frame], rows.items)
    if PRICE in frame:
        described[PRICE] = _latest_prices(frame[PRICE], rows, len(items))
    return Interactions(users, items, rows, meaning, described, set_aside)


def _collect(table: Table, roles: Roles, options: ReadOptions) -> pl.DataFrame:
    """The columns that have roles, in one pass that parses plain numbers on the way."""
    types: dict[str, pl.DataType] = {}
    ids: dict[str, pl.DataType] = {}
    for role, column in roles.items():
        sample = table.sample[column]
        if sample.dtype != pl.String:
            continue
        whole = sample.str.contains(r"^(?:0|[1-9]\d{0,17})$").all()
        if role in ("user", "item") and whole:
            ids[column] = pl.Int64() if (sample.str.len_bytes() > 8).any() else pl.Int32()
        elif role == "time" and whole:
            types[column] = pl.Int64()
        elif role == "value" and table.separator != ";" and not options.decimal:
            types[column] = pl.Float64()
    source = table.rescan(types, ids) if table.rescan else table.cells.cast(types, strict=False)  # type: ignore[arg-type]
    for column in (column for column in ids if source.collect_schema()[column] == pl.String):
        text = pl.col(column)  # 007 and +7 sort before "1", and are not 7
        source = source.with_columns(
            pl.when((text >= "1") | (text == "0")).then(text.cast(ids[column], strict=False))
        )
    return source.select("broken", **roles).collect(engine="streaming")


def _clean(table: Table, cell: pl.Series, column: str, options: ReadOptions) -> Any:
    """One column, which is named after its role, as that role needs it."""
    role = cell.name
    if cell.dtype != table.sample[column].dtype and cell.has_nulls():  # not all were plain numbers
        cell = table.column(column)
    if role in ("user", "item"):
        return _ids(table, cell, column)
    if role == "value":
        return cells.numbers(table, cell, options)
    if role == PRICE:
        return typed(table, cell, table.names[column], options).cast(pl.Float64, strict=False)
    if role == "time":
        return read_times(table, _with_clock(table, column, cell), options)
    return table.text(cell).str.to_lowercase() if role == "event" else cell


def _with_clock(table: Table, column: str, dates: pl.Series) -> pl.Series:
    """Dates, joined with the time of day where that has a column of its own."""
    for other, name in table.names.items():
        if key(name) == "time" and other != column and any(":" in cell for cell in table.examples(other)):
            clock = table.text(table.column(other)).str.replace(r"^\d{4}-\d\d-\d\d ", "").fill_null("")
            return dates.cast(pl.String).str.strip_suffix(" 00:00:00") + " " + clock
    return dates


def _ids(table: Table, column: pl.Series, origin: str) -> tuple[Ids, pl.Series]:
    """The ids as they first appear, and each row's number. Ids are cleaned once each, not once a row."""
    written, numbers = number(column)
    distinct, merged = number(cells.ids(table, written))
    if not written.dtype.is_numeric():
        _warn_of_lost_ids(distinct, table.listed([origin]))
    ids = Ids(distinct.rename(""), table.sample[origin].dtype.is_numeric())
    return ids, numbers if len(distinct) == len(written) else merged.gather(numbers)


def _warn_of_lost_ids(ids: pl.Series, column: str) -> None:
    """Ids stay as given, even where a program has put one text in the place of many."""
    odd = ids.filter(ids.str.contains(r"\D"))
    if len(odd) == 1 < len(ids) and odd[0].lower() in ("na", "n/a", "nan", "null", "none"):
        log.warning(f"{odd[0]!r} in {column} counts as one id. If it means missing, blank it.")
    for rounded in odd.filter(odd.str.contains(r"^\d[.,]\d+E\+\d\d$")).head(1):
        log.warning(f"{rounded!r} in {column} is an id that a spreadsheet has rounded. Export it as text.")


def _account(
    table: Table, roles: Roles, faults: dict[str, pl.Series], kept: pl.Series
) -> list[dict[str, Any]]:
    """Count and announce the faulty rows, by file and first fault. Empty rows are not data, so no fault."""
    reason = pl.coalesce(pl.when(fault).then(pl.lit(name)) for name, fault in faults.items())
    rows = table.cells.select("file", "line", filled=table.filled).collect().with_columns(reason=reason)
    groups = rows.filter("filled", ~kept).group_by("reason", "file", maintain_order=True)
    set_aside = groups.agg(rows=pl.len(), lines=pl.col("line").head(LINES_SHOWN)).to_dicts()
    reasons = "; ".join(
        f"{fault['reason']} in {fault['rows']:,} ({fault['file']}, line "
        f"{', '.join(map(str, fault['lines'][:3]))}{', ...' * (fault['rows'] > 3)})"
        for fault in set_aside[:6]
    )
    for fault in (fault for fault in set_aside if 2 * fault["rows"] > len(kept)):
        if fault["reason"] == "value is not a finite number":
            name, cells = table.listed([roles["value"]]), table.examples(roles["value"])[:2]
            reasons += f". The column {name} holds {str(cells)[:80]}: give another --value-col, or none"
        elif fault["reason"] in ("no user id", "no item id"):
            reasons += ". If a blank stands for the cell above it, as in merged cells, fill it in"
    if not kept.any():
        raise InputError(
            f"{table.name} has no usable rows: {reasons}." if reasons else f"{table.name} has no rows."
        )
    if count := sum(fault["rows"] for fault in set_aside):
        total = count + kept.sum()
        say = log.warning if count >= MANY_SET_ASIDE * total else log.info
        say(f"Set aside {count:,} of {total:,} rows ({count / total:.1%}): {reasons}.")
    return set_aside


def _check_times(table: Table, times: pl.Series, kept: pl.Series, column: str) -> None:
    timeless = (kept & times.is_null()).arg_true()
    written = table.text(table.column(column).gather(timeless))
    if 2 * written.count() > kept.sum():
        at = written.is_not_null().arg_true()[0]
        raise InputError(
            f"{table.place(timeless[at])}: cannot read {written[at][:40]!r} as a time. "
            "Write times as 2024-01-31 18:30, or give --time-col none."
        )
    if 0 < len(timeless) < kept.sum():
        first = table.place(timeless[0])
        log.warning(f"Rows with no readable time count as the earliest: {len(timeless):,} ({first}).")


def _describe(table: Table, columns: list[pl.Series], items: NDArray[np.integer]) -> dict[str, pl.Series]:
    """Each item's most common title and genres."""
    described = {}
    for column in columns:
        n_items = int(np.max(items)) + 1
        pairs = pl.DataFrame({"item": items, "text": column}).group_by("item", "text").len()
        text = labels(table, pairs["text"]) if column.name == "genres" else table.text(pairs["text"])
        pairs = pairs.with_columns(text=text).drop_nulls()
        if pairs.height <= 2 * n_items:  # with more, they are the titles of reviews or the names of users
            best = pairs.sort("len", "text", descending=[True, False]).unique("item", keep="first")
            every = pl.DataFrame({"item": np.arange(n_items, dtype=np.int32)})
            described[column.name] = every.join(best, on="item", how="left", maintain_order="left")["text"]
    return described


def _latest_prices(prices: pl.Series, rows: Rows, n_items: int) -> pl.Series:
    """Each item's latest price. Gifts and corrections, at 0 or less, are not its price."""
    sales = pl.DataFrame({"item": rows.items, PRICE: prices, "time": 0 if rows.times is None else rows.times})
    latest = sales.filter(
        pl.col(PRICE) > 0, pl.col("time") == pl.col("time").filter(pl.col(PRICE) > 0).max().over("item")
    )
    latest = latest.unique("item", keep="last")
    return prices.clear(n_items).scatter(latest["item"], latest[PRICE])
