"""A long table becomes numbered events, with an account of the rows that are anonymous or set aside."""

from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import polars as pl

from likemind.data.catalog import Catalog
from likemind.data.dataset import Dataset
from likemind.data.events import Kind
from likemind.data.ids import Ids, number
from likemind.data.sorting import Rows
from likemind.errors import InputError, option
from likemind.io import set_aside
from likemind.io.infer.event_types import names_a_purchase
from likemind.io.infer.feedback import Meaning, interpret
from likemind.io.infer.names import ROLES, SALES, fits
from likemind.io.infer.placeholders import IdColumn
from likemind.io.infer.roles import Roles
from likemind.io.infer.times import fill_times
from likemind.io.items.charges import find_oddly_priced
from likemind.io.items.from_log import catalog_from_log
from likemind.io.log import anonymous, order_status
from likemind.io.log.columns import read_columns
from likemind.io.log.missing_ids import Identities, identify
from likemind.io.log.missing_times import with_sound_times
from likemind.io.options import NONE, ReadOptions
from likemind.io.table import EmptyError, Table
from likemind.progress import log

_MALFORMED = "malformed row"
_NO_USER = "no user id"
_NO_ITEM = "no item id"
_NOT_A_NUMBER = "value is not a finite number"
_OFF_SCALE = "rating off the scale"
_UNPAID = "order never paid"
_RULED_LINE = "^:?---+:?$"


class Interactions(NamedTuple):
    """All that a log holds."""

    users: Ids
    items: Ids
    rows: Rows
    anonymous: Rows | None  # in which the users are baskets
    meaning: Meaning
    is_shop: bool
    catalog: Catalog  # what the rows say of their items
    oddly_priced: list[str]  # the ids of a shop's items that are priced as charges are
    roles: Roles  # the columns that were used in the end
    report: dict[str, Any]


def read_interactions(table: Table, roles: Roles, options: ReadOptions, like: Dataset | None) -> Interactions:
    """Read a log.

    Args:
        table: In the long layout.
        roles: Its columns' roles.
        options: The caller's word on what the cells mean.
        like: The training data, if these are held-out rows.
    """
    columns = read_columns(table, roles, options)
    identities = identify(table, roles, columns, options, like)
    users = identities.columns["user"]
    items = identities.columns["item"]
    frame = columns.frame.with_columns(user=users.numbers, item=items.numbers)
    del columns

    # Find what the values mean, and which rows cannot be used.
    faults = _structural_faults(table, roles, frame, users, items)
    frame, meaning = _with_values(table, roles, frame, _any_of(faults), options, like)
    is_shop = _is_shop(table, roles, meaning)
    if not anonymous.can_count(frame, meaning, has_guests=is_shop or "user" in identities.placeholders):
        faults = {_MALFORMED: faults[_MALFORMED], _NO_USER: frame["user"].is_null()} | faults
    faults |= _value_faults(frame["value"], meaning)
    statuses = order_status.read_statuses(table, roles, frame, options, is_shop=is_shop)
    if statuses:
        faults[_UNPAID] = statuses.unpaid
        frame = frame.with_columns(sent_back=statuses.sent_back)
    kept = ~_any_of(faults)

    # Account for every row, while each still has its line.
    report: dict[str, Any] = {"set_aside": _account(table, roles, faults, kept, meaning)}
    report["rows"] = int(kept.sum()) + set_aside.count_rows(report["set_aside"])
    if identities.placeholders:
        report["placeholders"] = identities.placeholders
    if "time" in frame:
        frame = with_sound_times(table, roles["time"], frame, kept)
    if (kept & frame["user"].is_null()).any():
        kept, report["anonymous"] = anonymous.account(table, frame, kept)

    # Keep the rest.
    user_ids = users.ids
    item_ids = items.ids
    if not kept.all() or identities.placeholders:
        frame = frame.filter(kept)
        user_ids, frame = _renumbered(user_ids, frame, "user")
        item_ids, frame = _renumbered(item_ids, frame, "item")
    respelled = anonymous.respelled_items(frame, item_ids) if "anonymous" in report else None
    if respelled is not None:
        item_ids, frame = _renumbered(item_ids, frame.with_columns(item=respelled), "item")
    frame = _without_idle_columns(frame, options)
    if meaning.feedback == "ratings" and "kind" in frame:
        report |= _account_for_unrated(frame, meaning, options)
    catalog = catalog_from_log(table, frame, len(item_ids))
    used_roles = _used_roles(roles, frame, catalog, meaning, identities)
    if statuses:
        returns = order_status.returns_of(table, frame, statuses)
        report["sent_back"] = returns.height
        used_roles |= statuses.roles
        frame = pl.concat([frame, returns])
    rows, anonymous_rows = _split_rows(frame)
    return Interactions(
        users=user_ids,
        items=item_ids,
        rows=rows,
        anonymous=anonymous_rows,
        meaning=meaning,
        is_shop=is_shop,
        catalog=catalog,
        oddly_priced=item_ids.text.gather(find_oddly_priced(frame)).to_list() if is_shop else [],
        roles=used_roles,
        report=report,
    )


def _any_of(faults: set_aside.Faults) -> pl.Series:
    return reduce(or_, faults.values())


def _structural_faults(
    table: Table, roles: Roles, frame: pl.DataFrame, users: IdColumn, items: IdColumn
) -> set_aside.Faults:
    """The rows that are no interaction at all."""
    faults = {_MALFORMED: frame["broken"], _NO_ITEM: frame["item"].is_null()}
    user_heading = users.ids.text.index_of(table.names[roles["user"]])
    item_heading = items.ids.text.index_of(table.names[roles["item"]])
    if table.header and user_heading is not None and item_heading is not None:  # files joined end to end
        is_header = (frame["user"] == user_heading) & (frame["item"] == item_heading)
        faults["repeated header"] = is_header.fill_null(False)
    if all(column.ids.text.head(1).str.contains(_RULED_LINE).any() for column in (users, items)):
        faults["ruled line"] = (frame["item"] == 0).fill_null(False)
    return faults


def _with_values(
    table: Table,
    roles: Roles,
    frame: pl.DataFrame,
    faulty: pl.Series,
    options: ReadOptions,
    like: Dataset | None,
) -> tuple[pl.DataFrame, Meaning]:
    """The rows with their `value` and perhaps `kind`. Faulty rows have no say in what the values mean."""
    value_columns = frame.select("broken", pl.selectors.by_name("value", "event", require_all=False))
    if faulty.any():
        value_columns = value_columns.select(pl.when(~faulty).then(pl.all()))
    name = table.names[roles["value"]] if "value" in roles else ""
    meaning, values, kinds = interpret(value_columns, name, options, like, table.conventions.unit)
    frame = frame.drop("event", strict=False).with_columns(value=values)
    return frame if kinds is None else frame.with_columns(kind=kinds), meaning


def _is_shop(table: Table, roles: Roles, meaning: Meaning) -> bool:
    """Whether the log is one of sales: it has quantities, prices, purchases, orders or customers."""
    if table.conventions.domain:
        return table.conventions.domain == "products"
    if meaning.feedback == "ratings" or meaning.is_ownership or meaning.unit not in ("", "units"):
        return False
    if meaning.weights:
        return names_a_purchase(meaning.weights) or "price" in roles
    names = [table.names[roles[role]] for role in ("user", "time", "basket") if role in roles]
    return meaning.unit == "units" or "price" in roles or any(fits(name, SALES) for name in names)


def _value_faults(values: pl.Series, meaning: Meaning) -> set_aside.Faults:
    lacking = "no event type" if meaning.weights else "no value"
    if meaning.is_ownership:
        lacking = "no purchase, nor a play with a value"
    faults = {lacking: values.is_null(), _NOT_A_NUMBER: ~values.is_finite().fill_null(True)}
    if meaning.rating_range:
        faults[_OFF_SCALE] = ~values.is_between(*meaning.rating_range).fill_null(True)
    return faults


def _account(
    table: Table,
    roles: Roles,
    faults: set_aside.Faults,
    kept: pl.Series,
    meaning: Meaning,
) -> list[set_aside.Group]:
    """Count and announce the faulty rows, with advice where they point to a wrong reading."""
    if kept.all() and len(kept):
        return []
    groups = set_aside.group_rows(table, faults)
    if not groups and not kept.any():
        raise EmptyError(f"{table.name} has no rows.")
    reasons = {group["reason"] for group in groups}
    of_most_rows = {group["reason"] for group in groups if 2 * group["rows"] > len(kept)}
    advice = ""
    if _NOT_A_NUMBER in of_most_rows:
        cells = str(table.examples(roles["value"])[:2])[:80]
        advice = (
            f" The column {table.listed([roles['value']])} holds {cells}. "
            f"Name another with {option('value_col')}, or give {option('value_col', NONE)}."
        )
    elif _NO_USER in of_most_rows:
        advice = _advice_on_blanks(table, roles["user"], "user")
    elif _NO_ITEM in of_most_rows:
        advice = _advice_on_blanks(table, roles["item"], "item")
    elif _OFF_SCALE in reasons and meaning.rating_range:
        low, high = meaning.rating_range
        advice = (
            f" The scale runs from {low:g} to {high:g}. If it is another, state it with {option('scale')}."
        )
    elif _UNPAID in reasons:
        advice = f" To count every order, give {option('status_col', NONE)}."
    if not kept.any():
        raise InputError(f"{table.name} has no usable rows: {set_aside.describe(groups)}.{advice}")
    set_aside.announce(groups, int(kept.sum()), advice)
    return groups


def _advice_on_blanks(table: Table, column: str, role: str) -> str:
    ids = table.examples(column)
    if ids and len(set(ids)) == len(ids):  # each id is written once
        return f" {anonymous.MERGED_CELLS_ADVICE}"
    return f" If another column names the {role}s, give it as {option(f'{role}_col')}."


def _account_for_unrated(frame: pl.DataFrame, meaning: Meaning, options: ReadOptions) -> dict[str, int]:
    count = int((frame["kind"] == Kind.OWN).sum())
    if not count:
        return {}
    rows = "Rows with no rating"
    if meaning.unrated_marks:
        rows = f"Ratings of {' or '.join(f'{mark:g}' for mark in meaning.unrated_marks)}"
    notice = f"{rows} mean that the user has the item but did not rate it: {count:,}."
    if meaning.unrated_marks and meaning.rating_range and options.scale is None:
        scale = f"{meaning.unrated_marks[0]:g}-{meaning.rating_range[1]:g}"
        log.warning(f"{notice} If they are ratings, give {option('scale', scale)}.")
    else:
        log.info(notice)
    return {"unrated": count}


def _renumbered(ids: Ids, frame: pl.DataFrame, role: str) -> tuple[Ids, pl.DataFrame]:
    """The ids that are left in the rows, and the rows under their new numbers."""
    present, numbers = number(frame[role])
    return ids.take(present.to_numpy()), frame.with_columns(numbers.alias(role))


def _without_idle_columns(frame: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    """A constant time is no time, and a column that gives every row a number of its own holds no baskets."""
    if "time" in frame:
        times = fill_times(frame["time"])
        frame = frame.drop("time") if times is None else frame.with_columns(time=times)
    if "basket" in frame and not options.basket_col:
        baskets = frame.select("user", "basket").drop_nulls("basket")
        is_one_a_row = baskets.n_unique() == baskets.height
        is_constant = baskets["basket"].n_unique() == 1 and frame["user"].n_unique() > 1
        if is_one_a_row or is_constant:
            frame = frame.drop("basket")
    return frame


def _split_rows(frame: pl.DataFrame) -> tuple[Rows, Rows | None]:
    """The users' events, and the anonymous ones with a basket in the place of the user."""
    if not frame["user"].has_nulls():
        return _rows(frame), None
    guests = frame.filter(pl.col("user").is_null())
    _, baskets = number(anonymous.basket_keys(guests))
    guests = guests.with_columns(user=baskets).drop("basket", strict=False)
    return _rows(frame.drop_nulls("user")), _rows(guests)


def _rows(frame: pl.DataFrame) -> Rows:
    if "basket" in frame and frame["basket"].has_nulls():
        # Rows outside any order, as views are, make up baskets by their times.
        moment = pl.col("time").rank("dense") if "time" in frame else pl.lit(1)
        further = pl.col("basket").max().fill_null(0) + moment
        frame = frame.with_columns(pl.col("basket").fill_null(further).cast(pl.Int32))
    times, kinds, baskets = (frame.get_column(name, default=None) for name in ("time", "kind", "basket"))
    return Rows(frame["user"].to_numpy(), frame["item"].to_numpy(), frame["value"], times, kinds, baskets)


def _used_roles(
    roles: Roles, frame: pl.DataFrame, catalog: Catalog, meaning: Meaning, identities: Identities
) -> Roles:
    """The roles whose columns turned out to count. Of two columns of ids, the fuller one has the role."""
    is_idle = {
        "time": "time" not in frame,
        "basket": "basket" not in frame,
        "value": bool(meaning.weights),
        **{role: role not in catalog.table or not catalog.has(role) for role in ("title", "genres", "price")},
    }
    used = {role: roles[role] for role in ROLES if role in roles and not is_idle.get(role)}
    for role, fallback in identities.fallbacks.items():
        fuller, other = (fallback, used[role]) if role in identities.mostly_blank else (used[role], fallback)
        used |= {role: fuller, f"other {role} id": other}
    return used
