"""Which column holds the users, the items, the values, the times and the event types."""

import re
from collections.abc import Sequence

import polars as pl

from likemind.errors import InputError
from likemind.io.infer.cells import NO_AND_YES
from likemind.io.infer.event_types import is_event_type
from likemind.io.infer.names import (
    LIKES,
    NO_FEEDBACK,
    NO_VALUE,
    OTHER_ID,
    ROLES,
    candidates,
    fits,
    key,
    wider,
)
from likemind.io.options import ReadOptions
from likemind.io.table import Table, is_number, numbered

Roles = dict[str, str]  # role -> column
_TIME = (
    r"^(?:\d{9,19}(?:\.\d+)?|(?:19|20)\d\d[01]\d[0-3]\d)$"
    r"|\d\d?:\d\d|\d[-/.]\d\d?[-/.]\d|(?i)\b[a-z]{3,9}\b.{1,5}\b\d{4}$"
)


def assign(table: Table, options: ReadOptions, needed: Sequence[str], optional: Sequence[str]) -> Roles:
    """The caller's word counts first, then the usual names, and last what the cells look like."""
    given = {role: name for role, name in options.columns.items() if role in (*needed, *optional)}
    roles = {
        role: _named(table, role, name)
        for role, name in given.items()
        if name.lower() != "none" or role in needed
    }
    if len(set(roles.values())) < len(roles):
        raise InputError("One column cannot have two roles. Name a different column for each.")
    free = {column: name for column, name in table.names.items() if column not in roles.values()}
    for role in (*needed, *optional):
        if role in given:
            continue
        if role == "title" and "item" in roles:
            free = {c: name for c, name in free.items() if not wider(name, table.names[roles["item"]])}
        found = candidates(free, ROLES[role]) if table.header else list(free)[: role in needed]
        if role == "user" and len(found) == 1:  # "customer" rivals "user_id", but not "customer_id"
            rivals = candidates(free, ROLES["user"][1:2])
            found += [column for column in rivals if not key(free[found[0]]).startswith(key(free[column]))]
        found = [column for column in found if table.examples(column)] or found
        if len(found) > 1 and role not in ("title", "genres", "price"):
            raise InputError(
                f"{table.name} has more than one possible {role} column: {table.listed(found)}. "
                f"Choose one with --{role}-col."
            )
        if found:
            roles[role] = found[0]
            del free[found[0]]
    free = {column: name for column, name in free.items() if table.examples(column)}
    for role in needed:
        if role not in roles:
            unknown = [c for c, name in free.items() if not fits(name, NO_FEEDBACK) or fits(name, OTHER_ID)]
            if len(unknown) != 1 or set(needed) - set(roles) != {role}:
                columns = f"Its columns are {table.listed()}" if table.header else "It has one column"
                raise InputError(
                    f"{table.name} has no clear {role} column. {columns}. Name it with --{role}-col."
                )
            roles[role] = unknown[0]
            del free[unknown[0]]
        if role not in given:
            _check_ids(table, role, roles[role])
    open_roles = [role for role in optional if role not in roles and role not in given]
    return roles | _by_content(table, free, open_roles, bool(given))


def _named(table: Table, role: str, name: str) -> str:
    found = [column for column, ours in table.names.items() if ours == name]
    found = found or [column for column, ours in table.names.items() if key(ours) == key(name)]
    found = found or [column for at, column in enumerate(table.names, 1) if str(at) == name]
    if len(found) != 1:
        raise InputError(
            f"--{role}-col {name!r} is not one of the columns of {table.name}: {table.listed()}."
        )
    return found[0]


def _check_ids(table: Table, role: str, column: str) -> None:
    cells = pl.Series(table.examples(column), dtype=pl.String)
    if not table.header and 2 * cells.str.contains(r"^\d{4}-\d\d-\d\d(?:$|[ T]\d\d:)").sum() > len(cells):
        raise InputError(
            f"{table.name} has no header, and dates where the {role} should be. "
            "Add a header, or give columns by number, as in --user-col 2 --item-col 3."
        )
    lists = cells.str.contains(r"\w[,;|]\w|\d, \d" if fits(table.names[column], "items") else r"^\[.*,.*\]$")
    if table.sample[column].dtype.is_nested() or 2 * lists.sum() > len(cells):
        raise InputError(f"{table.name} has several {role}s in one cell. Give each a row of its own.")


def refuse_doubt(table: Table, roles: Roles, options: ReadOptions) -> None:
    """Guesses that are too bold for the data itself. A test file or a history is read like the data."""
    unnamed = not (table.header or options.user_col) and len(table.names) > 2
    if unnamed and _counts_rows(table, roles["user"]):
        raise InputError(
            f"{table.name} has no header, and its first column counts the rows. "
            "Give columns by number, as in --user-col 2 --item-col 3."
        )
    if table.header and "value" in roles and not options.value_col and _is_flag(table, roles["value"]):
        name = table.names[roles["value"]]
        if not (options.feedback or fits(name) or fits(name, LIKES)):
            raise InputError(
                f"{table.name} has a column {name!r} of 0 and 1. If 1 means liked, give "
                f"--value-col {name!r}; otherwise --value-col none."
            )


def _counts_rows(table: Table, column: str) -> bool:
    cells = table.examples(column)
    counting = len(cells) >= 50 and (numbered(cells) or numbered(["0", *cells]))
    return counting and table.column(column).is_unique().all()


def _is_flag(table: Table, column: str) -> bool:
    levels = {cell.lower().removesuffix(".0") for cell in table.examples(column)}
    return levels in map(set, NO_AND_YES)


def _kind(table: Table, column: str) -> str:
    cells = table.examples(column)
    shares = {
        "event": sum(is_event_type(cell) for cell in cells),
        "time": pl.Series(cells).str.strip_chars().str.contains(_TIME).sum(),
        "value": sum(map(is_number, cells)),
    }
    return next((kind for kind, count in shares.items() if 2 * count > len(cells)), "text")


def _by_content(table: Table, free: dict[str, str], open_roles: list[str], guided: bool) -> Roles:
    """Roles for the columns whose names tell nothing."""
    kinds = {column: _kind(table, column) for column, name in free.items() if not fits(name, NO_FEEDBACK)}
    found = {
        role: [column for column, kind in kinds.items() if kind == role]
        for role in ("event", "value", "time")
    }
    if table.header:
        # Among many columns, a date under an unknown name may well be about something else.
        found["time"] = found["time"] if len(table.names) <= 4 else []
        flags = [column for column in kinds if _is_flag(table, column)]
        about = [column for column in flags if re.match(r"(?i:is|has)[_ A-Z]", free[column])]
        found["value"] = [c for c in found["value"] if c not in about and not fits(free[c], NO_VALUE)]
        found["value"] = found["value"] or [column for column in flags if fits(free[column], LIKES)]
        return {role: found[role][0] for role in found if len(found[role]) == 1 and role in open_roles}
    if not found["time"] and len(found["value"]) == 2 and "value" in open_roles:
        found["time"] = [found["value"].pop()]
    if len(found["value"]) + len(found["time"]) > 2 or "text" in kinds.values():
        if guided:
            return {}
        raise InputError(
            f"{table.name} has no header, and its {len(table.names)} columns are not user, item, value, "
            "time. Add a header, or give columns by number, as in --user-col 1 --item-col 2 --value-col 4."
        )
    return {role: columns[0] for role, columns in found.items() if columns and role in open_roles}
