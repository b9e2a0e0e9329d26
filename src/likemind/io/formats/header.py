"""Finding the row that names a table's columns, under any title rows."""

from collections import Counter
from collections.abc import Sequence

from likemind.io.infer.names import ROLES, THINGS, fits, fits_role, key
from likemind.io.options import ReadOptions
from likemind.io.table import is_number, numbered

HEAD_ROWS = 50  # among which the header is sought
NAMES_CHECKED = 100  # of a row, as a wide table may have thousands
Head = Sequence[Sequence[str]]


def usual_width(head: Head) -> int:
    """The commonest number of cells, among the rows that have several."""
    return Counter([len(row) for row in head if len(row) > 1] or [1]).most_common(1)[0][0]


def find_header(head: Head, options: ReadOptions) -> int | None:
    """Which of the first rows names the columns, if any does."""
    if options.header == "no":
        return None
    if options.layout in ("baskets", "user-lines"):
        head = head[:1]
    named_by_caller = [*options.columns.values(), *options.item_columns.values()]
    given = {key(name) for name in named_by_caller if not name.isdigit()}
    filled = [[cell for cell in row if cell.strip()] for row in head]
    is_all_words = [not any(map(is_number, row)) for row in filled]
    n_known = [_count_known_names(row, given) for row in filled]
    first = _first_full_row(head, filled)

    # Further down, a line with "book" and "game" in it is more likely a basket.
    with_names = [
        at
        for at, row in enumerate(filled)
        if n_known[at] > 1 and (at == (first or 0) or (is_all_words[at] and not _names_only_things(row)))
    ]
    if with_names:
        return max(with_names, key=n_known.__getitem__)
    if first is None:
        return next((at for at, count in enumerate(n_known) if count), None)
    row = head[first]
    below = [other for other in head[first + 1 :] if len(other) == len(row)]
    if options.header == "yes" or _heads_wide_table(row, below):
        return first
    return first if is_all_words[first] and (n_known[first] or _is_above_numbers(row, below)) else None


def _count_known_names(row: Sequence[str], given: set[str]) -> int:
    cells = row[:NAMES_CHECKED]
    return len(
        {
            key(cell)
            for cell in cells
            if (given and key(cell) in given) or (not is_number(cell) and fits(cell))
        }
    )


def _names_only_things(row: Sequence[str]) -> bool:
    known = [cell for cell in row[:NAMES_CHECKED] if fits(cell)]
    return bool(known) and all(fits(cell, THINGS) for cell in known)


def _first_full_row(head: Head, filled: Head) -> int | None:
    """The first row with too many cells to be a title, or with the empty corner of a wide table."""
    width = usual_width(filled)
    enough = min(width, 2 + width // 2)
    full = (at for at, row in enumerate(filled) if len(row) >= enough or (len(row) > 1 and not head[at][0]))
    return next(full, None)


def _heads_wide_table(row: Sequence[str], below: Head) -> bool:
    """Its names may be numbers, as they are ids. The corner names a role, or is empty."""
    if fits_role(row[0], ROLES["user"] + ROLES["item"]):
        return True
    has_gaps = any("" in other[1:] for other in below)
    return not row[0].strip() and len(set(row)) == len(row) > 2 and (numbered(row[1:]) or has_gaps)


def _is_above_numbers(row: Sequence[str], below: Head) -> bool:
    columns = zip(row, *(other for other in below if any(other)), strict=True)
    return any(name.strip() and cells and all(map(is_number, cells)) for name, *cells in columns)
