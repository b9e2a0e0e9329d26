"""Who and what each row of a log is about, where its ids are blank or only placeholders."""

from dataclasses import dataclass, field

import polars as pl

from likemind.data.dataset import Dataset
from likemind.data.ids import Ids, number
from likemind.errors import option
from likemind.io.infer import placeholders
from likemind.io.infer.names import ROLES, USER_IDS, all_candidates, fits_role, is_wider
from likemind.io.infer.placeholders import IdColumn
from likemind.io.infer.roles import Roles
from likemind.io.log.columns import Columns, read_id_column
from likemind.io.options import NONE, ReadOptions, listed_ids
from likemind.io.table import Table
from likemind.progress import log

# Fewer blanks than these are faults in single rows, and no custom of the file.
BLANK_SHARE = 0.05
FEWEST_BLANKS = 3
NAMES_AN_ID = 2  # with more, a column holds the titles of reviews, and not other names for the items


@dataclass
class Identities:
    """The user and item columns, and what was done about their gaps, by role."""

    columns: dict[str, IdColumn]
    placeholders: dict[str, list[str]] = field(default_factory=dict)
    fallbacks: dict[str, str] = field(default_factory=dict)  # the column that filled the blanks
    mostly_blank: set[str] = field(default_factory=set)


def identify(
    table: Table, roles: Roles, columns: Columns, options: ReadOptions, like: Dataset | None
) -> Identities:
    """Take placeholders out, and fill blanks from the same basket or from a second column of ids."""
    found = Identities({"user": columns.users, "item": columns.items})
    baskets = columns.frame.get_column("basket", default=None)
    for role, written in list(found.columns.items()):
        unreal = _find_placeholders(table, role, columns, options, like)
        # Another id may fill a blank, but a guest's order stays a guest's.
        column = written.without([id for id in unreal if placeholders.means_missing(id)])
        if role == "user" and baskets is not None:
            column = IdColumn(column.ids, filled_from_basket(column.numbers, baskets))
        if role not in options.columns:
            column = _with_fallback(table, roles, role, column, found)
        found.columns[role] = column.without(unreal)
        if unreal:
            found.placeholders[role] = unreal
            log.info(
                f"Placeholders in {table.listed([roles[role]])} name no {role}: "
                f"{', '.join(map(repr, unreal))}. If all ids are real, give {option('placeholders', NONE)}."
            )
    return found


def filled_from_basket(cells: pl.Series, baskets: pl.Series) -> pl.Series:
    """Some exports give a customer or a date only on an order's first line. It holds for the other lines."""
    if not cells.has_nulls():
        return cells
    known = pl.DataFrame({"basket": baskets, "cell": cells}).drop_nulls()
    cell = pl.col("cell")
    agreed = known.group_by("basket").agg(cell.min(), is_agreed=cell.min() == cell.max()).filter("is_agreed")
    return cells.fill_null(baskets.replace_strict(agreed["basket"], agreed["cell"], default=None))


def _find_placeholders(
    table: Table, role: str, columns: Columns, options: ReadOptions, like: Dataset | None
) -> list[str]:
    ids = columns.users.ids if role == "user" else columns.items.ids
    given = listed_ids(options.placeholders)
    if given is not None and (role == "user" or not given):
        absent = [id for id, number in zip(given, ids.find(given), strict=True) if number < 0]
        if absent and like is None:
            log.warning(f"{option('placeholders')} names {absent[0]!r}, but {table.name} has no such user.")
        return [id for id in given if id not in absent]
    suspects = placeholders.suspects(ids).to_list()
    if not suspects:
        return []
    found = [*placeholders.by_shape(ids), *table.conventions.placeholders.get(role, ())]
    if role == "user":
        baskets = columns.frame.get_column("basket", default=None)
        found += placeholders.by_behavior(columns.users, columns.items.numbers, baskets)
    if like is None:
        return [id for id in suspects if id in found]
    is_known = (like.users if role == "user" else like.items).find(suspects) >= 0
    had_guests = role == "user" and like.anonymous is not None
    return [
        id for id, known in zip(suspects, is_known, strict=True) if not known and (had_guests or id in found)
    ]


def _with_fallback(table: Table, roles: Roles, role: str, column: IdColumn, found: Identities) -> IdColumn:
    """Where a column is often blank, another that plays the same role fills its gaps."""
    n_blank = column.numbers.null_count()
    if not table.header or n_blank < max(FEWEST_BLANKS, BLANK_SHARE * len(column.numbers)):
        return column
    is_mostly_blank = 2 * n_blank > len(column.numbers)
    for rival in _rivals(table, roles, role, is_mostly_blank):
        other = read_id_column(table, rival, table.column(rival))
        other = other.without(placeholders.by_shape(other.ids))
        filled = _merged(column, other, role, is_mostly_blank)
        if filled is not None and filled.numbers.null_count() < n_blank / 2:
            found.fallbacks[role] = rival
            if is_mostly_blank:
                found.mostly_blank.add(role)
            log.info(
                f"{table.listed([roles[role]])} is blank in {n_blank:,} rows, so {table.listed([rival])} "
                f"names their {role}s. To use one column alone, name it with {option(f'{role}_col')}."
            )
            return filled
    return column


def _rivals(table: Table, roles: Roles, role: str, is_mostly_blank: bool) -> list[str]:
    """The other columns that fit a role. A name, an address or a session stands for a user only at need."""
    name = table.names[roles[role]]
    taken = {column for its_role, column in roles.items() if its_role not in ("title", "basket")}
    if role == "item":
        taken.add(roles.get("basket", ""))
    free = {column: other for column, other in table.names.items() if column not in taken}
    rivals = all_candidates(free, ROLES[role])
    if role == "user":
        return [column for column in rivals if is_mostly_blank or fits_role(free[column], USER_IDS)]
    return [column for column in rivals if not is_wider(free[column], name)]


def _merged(usual: IdColumn, other: IdColumn, role: str, is_mostly_blank: bool) -> IdColumn | None:
    """The usual ids, and the other column's where they are blank. None if the two cannot be mixed.

    An id of the other column that comes beside a usual one anywhere stands for that one everywhere, as a
    visitor does who later signs in.
    """
    both = (
        pl.DataFrame({"usual": usual.numbers, "other": other.numbers})
        .drop_nulls()
        .unique(maintain_order=True)
    )
    if role == "item" and both.height > NAMES_AN_ID * both["usual"].n_unique():
        return None
    links = both.filter(pl.col("other").is_unique())
    linked = other.numbers.replace_strict(links["other"], links["usual"], default=None, return_dtype=pl.Int32)
    numbers = usual.numbers.fill_null(linked)
    further = other.ids.text.gather(other.numbers.filter(numbers.is_null()).drop_nulls().unique())
    if further.is_in(usual.ids.text.implode()).any():  # one id would name two
        return other if is_mostly_blank else None
    numbers = numbers.fill_null(other.numbers + len(usual.ids))
    present, numbers = number(numbers)
    text = pl.concat([usual.ids.text, other.ids.text]).gather(present)
    return IdColumn(Ids(text, usual.ids.integers and other.ids.integers), numbers)
