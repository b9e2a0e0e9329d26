"""Which column holds the users, the items, the values, the times, the event types and the baskets."""

import re
from collections.abc import Sequence

import polars as pl

from likemind.errors import InputError, option
from likemind.io.infer import ratings
from likemind.io.infer.cells import NO_AND_YES
from likemind.io.infer.event_types import is_event_type, is_interest
from likemind.io.infer.labels import BRACKETED_LIST
from likemind.io.infer.names import (
    LIKES,
    NO_FEEDBACK,
    NO_VALUE,
    OTHER_ID,
    ROLES,
    ROW_INDEX,
    STATUS,
    all_candidates,
    candidates,
    fits,
    fits_role,
    is_wider,
    key,
    without_note,
)
from likemind.io.options import NONE, ReadOptions
from likemind.io.table import Table, is_number, mostly, numbered
from likemind.progress import log

Roles = dict[str, str]  # role -> column
Columns = dict[str, str]  # column -> name

FEW_COLUMNS = 4  # among more, a date under an unknown name may well be about something else
FEWEST_COUNTED_ROWS = 50  # with fewer, 1, 2, 3 may be users who have one row each
CELLS_CHECKED = 100  # of a column, to tell what it holds
_ANY_WILL_DO = ("title", "genres", "price", "basket")  # roles whose first candidate is taken unasked
_ISO_DATE = r"^\d{4}-\d\d-\d\d(?:$|[ T]\d\d:)"
_TIME = (
    r"^(?:\d{9,19}(?:\.\d+)?|(?:19|20)\d\d[01]\d[0-3]\d)$"
    r"|\d\d?:\d\d|\d[-/.]\d\d?[-/.]\d|(?i)\b[a-z]{3,9}\b.{1,5}\b\d{4}$"
)


def assign(table: Table, options: ReadOptions, needed: Sequence[str], optional: Sequence[str]) -> Roles:
    """Give columns their roles: by the caller's word, an adapter's, the usual names, and last the cells.

    Args:
        table: A long table.
        options: The columns that the caller named.
        needed: The roles that must be filled, in the order of a table without a header.
        optional: The further roles to look for.
    """
    wanted = [*needed, *optional]
    given = {role: name for role, name in options.columns.items() if role in wanted}
    roles = {
        role: find_column(table, name, option(f"{role}_col", name))
        for role, name in given.items()
        if name.lower() != NONE or role in needed
    }
    if len(set(roles.values())) < len(roles):
        raise InputError("One column cannot have two roles. Name a different column for each.")
    for role, column in table.conventions.columns.items():
        if role in wanted and role not in given and column not in roles.values():
            roles[role] = column

    for role in wanted:
        if role not in given and role not in roles:
            roles |= _by_name(table, role, roles) if table.header else _by_place(table, role, roles, needed)
    for role in needed:
        if role not in roles:
            _fill_needed(table, role, roles, needed)
        if role not in given:
            _check_ids(table, role, roles[role])
    open_roles = [role for role in optional if role not in roles and role not in given]
    if table.header:
        return roles | _by_content(table, roles, open_roles, options)
    return roles | _by_content_alone(table, roles, open_roles, is_guided=bool(given))


def find_column(table: Table, name: str, asked_as: str) -> str:
    """The column that the caller means by a name or a number from 1. `asked_as` words the option."""
    for wanted in (name, without_note(name)):
        found = [column for column, ours in table.names.items() if ours == wanted]
        found = found or [column for column, ours in table.names.items() if key(ours) == key(wanted)]
        found = found or [column for at, column in enumerate(table.names, 1) if str(at) == wanted]
        if len(found) == 1:
            return found[0]
    raise InputError(f"{asked_as} is not one of the columns of {table.name}: {table.listed()}.")


def refuse_doubt(table: Table, roles: Roles, options: ReadOptions) -> None:
    """Stop at guesses that are too bold, where there is no training data to read the table like."""
    is_by_place = not (table.header or options.user_col) and len(table.names) > 2
    if is_by_place and _counts_rows(table, roles["user"]):
        raise InputError(
            f"{table.name} has no header, and its first column counts the rows. "
            f"Give columns by number, as in {option('user_col', 2)} {option('item_col', 3)}. "
            f"If a line is a user and their items, give {option('layout', 'user-lines')}."
        )
    if table.header and "value" in roles and not options.value_col and _is_flag(table, roles["value"]):
        name = table.names[roles["value"]]
        if not (options.stated_feedback or fits(name) or fits(name, LIKES)):
            raise InputError(
                f"{table.name} has a column {name!r} of 0 and 1. If 1 means liked, give "
                f"{option('value_col', name)}; otherwise {option('value_col', NONE)}."
            )


def unused_numbers(table: Table, roles: Roles) -> list[str]:
    """The columns of numbers that have no role, and might be the value."""
    free = _filled(table, _free(table, roles))
    return [column for column in free if _may_be_value(table, column) and not _is_flag(table, column)]


def unused_dates(table: Table, roles: Roles) -> list[str]:
    """The columns of dates that have no role, and might be the time."""
    return [column for column, content in _contents(table, roles).items() if content == "time"]


def _free(table: Table, roles: Roles) -> Columns:
    return {column: name for column, name in table.names.items() if column not in roles.values()}


def _filled(table: Table, columns: Columns) -> Columns:
    return {column: name for column, name in columns.items() if table.examples(column)}


def _by_place(table: Table, role: str, roles: Roles, needed: Sequence[str]) -> Roles:
    free = list(_free(table, roles))
    return {role: free[0]} if free and role in needed else {}


def _by_name(table: Table, role: str, roles: Roles) -> Roles:
    free = _free(table, roles)
    if role == "title" and "item" in roles:
        free = {
            column: name for column, name in free.items() if not is_wider(name, table.names[roles["item"]])
        }
    found = candidates(free, ROLES[role])
    if role == "user" and len(found) == 1:  # "customer" rivals "user_id", but not "customer_id"
        rivals = candidates(free, ROLES["user"][1:2])
        found += [column for column in rivals if not key(free[found[0]]).startswith(key(free[column]))]
    found = _preferring_full(table, role, found, free)
    if len(found) > 1 and role not in _ANY_WILL_DO:
        raise InputError(
            f"{table.name} has more than one possible {role} column: {table.listed(found)}. "
            f"Choose one with {option(f'{role}_col')}."
        )
    return {role: found[0]} if found else {}


def _preferring_full(table: Table, role: str, found: list[str], free: Columns) -> list[str]:
    """A mostly blank column gives way to a full one. Ids stay, as the other column then fills their gaps."""
    n_filled = {column: len(table.examples(column)) for column in all_candidates(free, ROLES[role])}
    full = {column: free[column] for column, count in n_filled.items() if 2 * count > table.sample.height}
    if any(column in full for column in found):
        return [column for column in found if column in full]
    if full and role not in ("user", "item"):
        return candidates(full, ROLES[role])
    return [column for column in found if n_filled[column]] or found


def _fill_needed(table: Table, role: str, roles: Roles, needed: Sequence[str]) -> None:
    """A role that no name tells goes to the one column that can have it. A basket can stand in for a user."""
    free = _filled(table, _free(table, roles))
    unknown = [column for column, name in free.items() if _may_be_ids(name)]
    is_last_missing = set(needed) - set(roles) == {role}
    if is_last_missing and len(unknown) == 1 and not ("basket" in roles and _is_flag(table, unknown[0])):
        has_baskets = role == "user" and "basket" in roles
        if not has_baskets or fits(free[unknown[0]], OTHER_ID):
            roles[role] = unknown[0]
            return
    if is_last_missing and role == "user" and "basket" in roles:
        roles[role] = roles.pop("basket")
        if len(table.names) > 2:
            log.info(
                f"{table.name} has no clear user column, so each {table.listed([roles[role]])} counts as a "
                f"user. If it has one, name it with {option('user_col')}."
            )
        return
    columns = f"Its columns are {table.listed()}" if table.header else "It has one column"
    raise InputError(
        f"{table.name} has no clear {role} column. {columns}. Name it with {option(f'{role}_col')}."
    )


def _may_be_ids(name: str) -> bool:
    return fits(name, OTHER_ID) or not fits_role(name, [NO_FEEDBACK, *ROLES["value"], *ROLES["time"]])


def _check_ids(table: Table, role: str, column: str) -> None:
    cells = pl.Series(table.examples(column), dtype=pl.String)
    if not table.header and mostly(cells.str.contains(_ISO_DATE)):
        raise InputError(
            f"{table.name} has no header, and dates where the {role} should be. "
            f"Add a header, or give columns by number, as in {option('user_col', 2)} {option('item_col', 3)}."
        )
    if table.sample[column].dtype.is_nested() or mostly(cells.str.contains(BRACKETED_LIST)):
        raise InputError(f"{table.name} has several {role}s in one cell. Give each a row of its own.")


def _counts_rows(table: Table, column: str) -> bool:
    cells = table.examples(column)
    is_counting = len(cells) >= FEWEST_COUNTED_ROWS and (numbered(cells) or numbered(["0", *cells]))
    return is_counting and table.column(column).is_unique().all()


def _is_flag(table: Table, column: str) -> bool:
    levels = {cell.lower().removesuffix(".0") for cell in table.examples(column)}
    return levels in map(set, NO_AND_YES)


def _content(table: Table, column: str) -> str:
    """What most of a column's cells are: "event", "time", "value" or "text"."""
    cells = table.examples(column)
    cells = cells[:: 1 + len(cells) // CELLS_CHECKED]
    # "Ordered" and "cancelled" are event types, but in a column of statuses they are the fates of orders.
    is_status = fits(table.names[column], STATUS) and not any(map(is_interest, cells))
    if mostly(map(is_event_type, cells)) and not is_status:
        return "event"
    if mostly(pl.Series(cells, dtype=pl.String).str.contains(_TIME)):
        return "time"
    return "value" if mostly(map(is_number, cells)) else "text"


def _contents(table: Table, roles: Roles) -> dict[str, str]:
    """The content of each free column whose name does not rule it out."""
    free = _filled(table, _free(table, roles))
    return {column: _content(table, column) for column, name in free.items() if not fits(name, NO_FEEDBACK)}


def _may_be_value(table: Table, column: str) -> bool:
    name = table.names[column]
    if fits(name, f"{NO_FEEDBACK}|{NO_VALUE}") or _content(table, column) != "value":
        return False
    return not (re.match(r"(?i:is|has)[_ A-Z]", name) and _is_flag(table, column))


def _by_content(table: Table, roles: Roles, open_roles: list[str], options: ReadOptions) -> Roles:
    """Roles for columns whose names tell nothing."""
    if not {"event", "time", "value"} & set(open_roles):
        return {}
    contents = _contents(table, roles)
    has_few_columns = len(table.names) <= FEW_COLUMNS
    found = {
        "event": [column for column in contents if contents[column] == "event"],
        "time": [column for column in contents if contents[column] == "time" and has_few_columns],
        "value": _unnamed_values(table, roles, list(contents), options) if "value" in open_roles else [],
    }
    return {role: columns[0] for role, columns in found.items() if len(columns) == 1 and role in open_roles}


def _unnamed_values(table: Table, roles: Roles, columns: list[str], options: ReadOptions) -> list[str]:
    """Numbers of unknown meaning are the value only as plain ratings, or as the only other column."""
    likes = [column for column in columns if fits(table.names[column], LIKES) and _is_flag(table, column)]
    numeric = [column for column in columns if _may_be_value(table, column)]
    ids = [roles.get("user"), roles.get("item")]
    others = [
        column
        for column, name in _filled(table, table.names).items()
        if column not in ids and not fits(name, ROW_INDEX)
    ]
    if numeric and (len(others) == 1 or options.stated_feedback in ("ratings", "amounts")):
        return numeric
    if "basket" in roles or "price" in roles:  # a shop's small numbers are sizes, aisles and the like
        return likes
    return likes or [column for column in numeric if _is_plainly_rating(table, column, roles["item"])]


def _is_plainly_rating(table: Table, column: str, item_column: str) -> bool:
    """A few stars or points, on which users disagree: a size or a class would be one for each item."""
    values = table.text(table.sample[column]).str.replace(",", ".").cast(pl.Float64, strict=False)
    pairs = pl.DataFrame({"item": table.sample[item_column], "value": values}).drop_nulls()
    n_items = pairs["item"].n_unique()
    is_one_an_item = n_items <= pairs.height / 2 and pairs.n_unique() == n_items
    return not is_one_an_item and ratings.are_plain(pairs["value"])


def _by_content_alone(table: Table, roles: Roles, open_roles: list[str], is_guided: bool) -> Roles:
    """Roles in a table without a header, whose columns after the ids must be a value, a time and an event."""
    contents = _contents(table, roles)
    found = {
        role: [column for column in contents if contents[column] == role]
        for role in ("event", "value", "time")
    }
    if not found["time"] and len(found["value"]) == 2 and "value" in open_roles:
        found["time"] = [found["value"].pop()]
    if len(found["value"]) + len(found["time"]) <= 2 and "text" not in contents.values():
        return {role: columns[0] for role, columns in found.items() if columns and role in open_roles}
    if is_guided:
        return {}
    by_number = " ".join(option(f"{role}_col", at) for role, at in (("user", 1), ("item", 2), ("value", 4)))
    raise InputError(
        f"{table.name} has no header, and its {len(table.names)} columns are not user, item, value, time. "
        f"If a line is one interaction, add a header, or give columns by number, as in {by_number}. "
        f"If a line holds many items, give {option('layout')}: baskets, user-lines or wide."
    )
