"""One person's own library, matched to the items of a data set."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from likemind.data.dataset import Dataset
from likemind.data.entries import Indices
from likemind.data.events import Events
from likemind.data.histories import Histories
from likemind.data.ids import id_text
from likemind.data.scale import Floats, Scale
from likemind.data.sorting import Rows
from likemind.data.titles import TitleIndex
from likemind.errors import InputError
from likemind.io.formats.detect import reading
from likemind.io.infer import cells
from likemind.io.infer.feedback import conversion, interpret, refuse_other_kind
from likemind.io.infer.names import ITEM_ROLES, ROLES, YEAR, candidates, fits
from likemind.io.infer.roles import Roles, assign
from likemind.io.infer.times import read_times
from likemind.io.options import ReadOptions
from likemind.io.sources import find_table
from likemind.io.table import Table, numbered
from likemind.io.tidy import fill_times

MAX_ITEMS = 100_000
MAX_SUGGESTED = 200  # near misses cost a pass over all titles each


@dataclass(frozen=True)
class Library:
    events: Events  # one row
    unmatched: dict[str, list[str]]  # each name that matched no item, with its near misses

    @property
    def histories(self) -> Histories:
        return self.events.histories


def read_history(source: Any, data: Dataset, **options: Any) -> Library:
    """Read a path, a file's bytes, a table, a mapping from item to value (or None), or a list of items.

    An exact id wins, then a title matches loosely. A missing value stands for a typical liked item.
    """
    if isinstance(source, dict) and isinstance(source.get("response"), dict):  # Steam's answer, parsed
        source = source["response"].get("games", [])
    if getattr(source, "ndim", None) == 1 and hasattr(source, "dropna"):
        source = _from_series(source)
    records = isinstance(source, list) and any(isinstance(entry, dict) for entry in source[:1])
    if records or isinstance(source, str | bytes) or not isinstance(source, Mapping | Sequence | Set):
        return _from_table(source, data, ReadOptions.of(options))
    _check_size(len(source))
    entries = (
        source.items()
        if isinstance(source, Mapping)
        else [e if isinstance(e, tuple | list) and len(e) == 2 else (e, None) for e in source]
    )
    names = [id_text(name) for name, _ in entries]
    values = np.empty(len(names))
    for at, (_, value) in enumerate(entries):
        try:
            values[at] = data.scale.typical if value is None else float(value)
        except (TypeError, ValueError, OverflowError):
            values[at] = np.nan
    if data.scale.feedback != "ratings" and (values < 0).any():
        raise InputError(f"The amount for {names[np.argmin(values)]!r} cannot be negative.")
    return _library(data, names, _by_title(data, names, data.items.find(names)), values, None)


def _from_series(series: Any) -> Any:
    """A pandas Series holds items, or values under an index of items, as a row of a pivot does."""
    series, name, index = series.dropna(), str(series.name), getattr(series, "index", None)
    if index is None or series.dtype.kind not in "iufb" or fits(name, "|".join(ROLES["item"])):
        return series.to_list()
    if index.nlevels > 1:
        return series
    if index.name or index.dtype.kind not in "iu" or fits(name, "|".join(ROLES["value"])):
        return series.rename_axis("item").rename(name if fits(name) else "value")
    if numbered(list(map(str, index))):
        return series.to_list()
    raise InputError("This Series may hold items or their values. Give its .to_list() or its .to_dict().")


def find_item(data: Dataset, name: object) -> int:
    """The number of the item with this id, or else with a title like it."""
    return data.titles.require(name)


def suggestion(near: list[str]) -> str:
    """To follow a sentence about a name that matched nothing."""
    return f" Did you mean {' or '.join(map(repr, near))}?" if near else ""


def _check_size(size: int) -> None:
    if size > MAX_ITEMS:
        raise InputError(f"The history has more than the limit of {MAX_ITEMS:,} rows.")


def _titled(data: Dataset, names: pl.Series) -> Indices:
    """The number of the item with a title like each name, or -1."""
    return data.titles.match(names, titles_first=True).items


def _by_title(data: Dataset, names: list[str], numbers: Indices) -> Indices:
    """Fill in the numbers that are still -1."""
    unknown = np.flatnonzero(numbers < 0)
    if len(unknown):
        numbers[unknown] = _titled(data, pl.Series([names[at] for at in unknown], dtype=pl.String))
    return numbers


def _from_table(source: Any, data: Dataset, options: ReadOptions) -> Library:
    table = find_table(source, options, listing=True)
    with reading(table.name):
        rows = table.cells.filter(table.filled).head(MAX_ITEMS + 1).collect()
        _check_size(rows.height)
        table = replace(table, cells=rows.lazy(), rescan=None)
        if not rows.height:
            raise InputError(f"{table.name} has no rows.")
        if rows["broken"].any():
            raise InputError(f"{table.place(rows['broken'].arg_true()[0])} is malformed.")
        options = replace(options, item_col=options.item_col or _item_column(table, data))
        roles = assign(table, options, ["item"], ["user", "value", "time", "event", "title"])
        if "user" in roles and rows[roles["user"]].drop_nulls().n_unique() > 1:
            raise InputError(f"{table.name} has the rows of several users, and a history is one person's.")
        names, numbers = _items(table, roles, data)
        times = fill_times(read_times(table, rows[roles["time"]], options)) if "time" in roles else None
        return _library(data, names, numbers, _values(table, roles, data, options), times)


def _item_column(table: Table, data: Dataset) -> str | None:
    """Of several columns that may name the items, the one that holds the most of the data's ids."""
    found = candidates(table.names, [*ROLES["item"], "id|key"])
    known = {c: (data.items.find(table.examples(c)) >= 0).sum() for c in found}
    return table.names[max(found, key=known.__getitem__)] if found else None


def _own_ids(table: Table, roles: Roles, data: Dataset, ids: pl.Series) -> Indices:
    """The items that have these ids, unless they are titles (the film 300) or another site's ids."""
    numbers, name = data.items.find(ids.fill_null("")), table.names[roles["item"]]
    nothing = np.full_like(numbers, -1)
    if "title" in roles:
        titled = _titled(data, table.text(table.column(roles["title"])))
        agreeing = (titled == numbers)[titled >= 0]
        return nothing if 2 * agreeing.sum() < len(agreeing) else numbers
    if fits(name, "|".join(ITEM_ROLES["title"][:2])):
        return nothing
    worded = ids.filter(pl.Series(numbers < 0)).str.contains(r"\p{L}").sum()
    if 2 * worded > len(ids) and not fits(name, ROLES["item"][0]):
        numbers[_titled(data, ids) >= 0] = -1
    return numbers


def _items(table: Table, roles: Roles, data: Dataset) -> tuple[list[str], Indices]:
    """Each row's name and item: by id, by Steam's appid, or by title and year."""
    ids = cells.ids(table, table.column(roles["item"]))
    titles = table.text(table.column(roles["title"])).fill_null(ids) if "title" in roles else ids
    if titles.has_nulls():
        raise InputError(f"{table.place(titles.is_null().arg_true()[0])} names no item.")
    numbers = _own_ids(table, roles, data, ids)
    if fits(table.names[roles["item"]], ITEM_ROLES["appid"][0]):
        by_appid = TitleIndex(data.catalog.table["appid"]).find(ids, ["exact"])
        numbers = np.where(numbers < 0, by_appid.cast(pl.Int32).fill_null(-1).to_numpy(), numbers)
        if "title" not in roles and (numbers < 0).all() and not data.catalog.has("appid"):
            raise InputError(
                f"{table.name} has appids but no names, and the data has no such appids. Ask GetOwnedGames "
                "with include_appinfo=1, or fit with an --items table that has appids."
            )
    for column in candidates(table.names, [YEAR])[:1]:
        titles = (titles + " (" + cells.ids(table, table.column(column)) + ")").fill_null(titles)
    names = titles.to_list()
    return names, _by_title(data, names, numbers)


def _values(table: Table, roles: Roles, data: Dataset, options: ReadOptions) -> Floats:
    given = {role: table.column(roles[role]) for role in ("item", "value", "event") if role in roles}
    name = table.names.get(roles.get("value", ""), "")
    if "value" in given:
        given["value"] = _on_scale(table, name, cells.numbers(table, given["value"], options), data.scale)
        refuse_other_kind(table.name, name, data.scale, options)
    values = given.get("value", pl.repeat(None, len(given["item"]), dtype=pl.Float64, eager=True))
    if "event" in given and ("value" in given or data.about.event_weights):
        given["event"] = table.text(given["event"]).str.to_lowercase()
        values = interpret(pl.DataFrame(given), name, options, data)[1]
    return values.fill_null(data.scale.typical).to_numpy()


def _on_scale(table: Table, name: str, values: pl.Series, scale: Scale) -> pl.Series:
    if scale.feedback != "ratings":
        return values * conversion(name, scale)
    if fits(name, "yourrating") and candidates(table.names, ["imdbrating"]):  # IMDb's export: 1 to 10
        return ((values - 1) * (scale.high - scale.low) / 9 + scale.low).round(9)
    unrated = fits(name, "my(rating|score)") and scale.low > 0  # Goodreads and MyAnimeList write 0
    return values.replace(0, None) if unrated else values


def _library(
    data: Dataset, names: list[str], numbers: Indices, values: Floats, times: pl.Series | None
) -> Library:
    scale = data.scale
    low, high = (scale.low, scale.high) if scale.feedback == "ratings" else (-1e300, 1e300)
    for at in np.flatnonzero(~((values >= low) & (values <= high)))[:1]:
        wanted = f"a rating from {low:g} to {high:g}" if scale.feedback == "ratings" else "a finite number"
        found = f", not {values[at]:g}" if np.isfinite(values[at]) else ""
        raise InputError(f"The value for {names[at]!r} must be {wanted}{found}.")
    known = numbers >= 0
    row, times = np.zeros(known.sum(), np.int32), None if times is None else times.filter(known)
    events = Events.from_rows(Rows(row, numbers[known], values[known], times), (1, len(data.items)), scale)
    unmatched: dict[str, list[str]] = {names[at]: [] for at in np.flatnonzero(~known)}
    if unmatched:
        for name in list(unmatched)[:MAX_SUGGESTED]:
            unmatched[name] = list(map(data.titles.label, data.titles.suggest(name)))
    return Library(events, unmatched)
