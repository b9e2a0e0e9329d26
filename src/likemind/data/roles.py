"""Which column holds the users, the items, the values, the times and the event types."""

from collections.abc import Sequence

import polars as pl

from likemind.data.feedback import EVENT_WEIGHTS, event_key
from likemind.data.names import NO_FEEDBACK, OTHER_ID, ROLES, candidates, fits, key
from likemind.data.options import ReadOptions
from likemind.data.table import Table, is_number
from likemind.errors import InputError

Roles = dict[str, str]  # role -> column
_TIME = r"^\d{9,19}(?:\.\d+)?$|\d\d?:\d\d|\d[-/.]\d\d?[-/.]\d|(?i)\b[a-z]{3,9}\b.{1,5}\b\d{4}$"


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
        found = candidates(free, ROLES[role]) if table.header else list(free)[: role in needed]
        if role == "user" and len(found) == 1:  # "customer" rivals "user_id", but not "customer_id"
            rivals = candidates(free, ROLES["user"][1:2])
            found += [column for column in rivals if not key(free[found[0]]).startswith(key(free[column]))]
        found = [column for column in found if table.examples(column)] or found
        if len(found) > 1 and role not in ("title", "genres"):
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


def _kind(table: Table, column: str) -> str:
    cells = table.examples(column)
    shares = {
        "event": sum(event_key(cell) in EVENT_WEIGHTS for cell in cells),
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
        return {
            role: columns[0] for role, columns in found.items() if len(columns) == 1 and role in open_roles
        }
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


def unpivot(table: Table, options: ReadOptions) -> Table:
    """A wide table of users by items as a long one. Any other comes back as it is."""
    first, *rest = table.names
    corner = table.names[first]
    rest = [column for column in rest if table.names[column]]
    if not table.header or len(rest) < 2 or options.item_col or options.value_col:
        return table
    by_item = fits(corner, "|".join(ROLES["item"]))
    if not (
        by_item
        or fits(corner, "|".join(["", "index|unnamed0", *ROLES["user"]]))
        or corner == options.user_col
    ):
        return table
    if 4 * sum(fits(table.names[column]) for column in rest[:100]) > len(rest[:100]):
        return table
    cells = [cell for column in rest[:100] for cell in table.examples(column)[:50]]
    gaps = any(len(table.examples(column)) < len(table.examples(first)) for column in rest[:100])
    if 2 * sum(map(is_number, cells)) <= len(cells) or not (gaps or len(rest) > 3):
        return table
    wide = table.cells.collect().with_row_index("row")
    long = wide.select("row", *rest).unpivot(index="row")
    long = long.filter(~table.text(long["value"]).str.to_lowercase().is_in(["na", "nan"]))
    if (
        long.height == len(rest) * wide.filter(table.filled).height
    ):  # no cell is blank, so zeros stand for the gaps
        long = long.filter(pl.col("value").cast(pl.Float64, strict=False).ne_missing(0))
    long = long.sort("row", maintain_order=True)
    cells_of = wide.select(first, "file", "line", "broken")[long["row"]]
    stacked = cells_of.with_columns(c1=long["variable"].replace_strict(table.names), c2=long["value"])
    return Table(
        table.name,
        stacked.lazy(),
        ["item", "user", "value"] if by_item else ["user", "item", "value"],
        table.separator,
    )
