"""Ids that stand for no one user or item: customer 0, NA among numbers, "(not set)"."""

from typing import NamedTuple

import numpy as np
import polars as pl

from likemind.data.ids import Ids
from likemind.io.infer.cells import MISSING, MISSING_MARK

OUTSIZED = 3  # a placeholder has this many times the rows of the busiest real user
FEWEST_ROWS = 8  # that can be outsized
FEWEST_OTHERS = 3  # ids that show what real ones look like
REAL_IDS_FROM = 100  # where no id is smaller, the ids were not counted from 0
BUSY_QUANTILE = 0.9

_FOR_GUESTS = r"(?i)^(?:guest|anon|anonymous|walk[- ]?in|cash)(?:[ _-]?(?:user|customer|sale))?$|^-1$"
_FILLER_NUMBER = r"^(?:[0-]+|9{4,})$"  # also the nil UUID
_WORDS = f"{MISSING}|(?:{_FOR_GUESTS})"
_SUSPECT = f"{_WORDS}|{_FILLER_NUMBER}"
# Numbers, addresses, or UUIDs and hashes.
_ONE_SHAPE = (r"^(?:0|[1-9]\d*)(?:\.\d+)?$", "@", r"^[0-9a-fA-F-]{16,}$")


class IdColumn(NamedTuple):
    """A column's distinct ids, and each row's number among them: null where it has none."""

    ids: Ids
    numbers: pl.Series

    def without(self, ids: list[str]) -> IdColumn:
        """With these ids missing from the rows."""
        if not ids:
            return self
        unwanted = self.ids.text.is_in(ids).arg_true().cast(pl.Int32)
        return IdColumn(self.ids, self.numbers.replace(unwanted, None))


def means_missing(id: str) -> bool:
    """Whether a placeholder is only some program's way to write an empty cell."""
    return bool(pl.Series([id]).str.contains(MISSING).item())


def suspects(ids: Ids) -> pl.Series:
    """The ids that look like placeholders."""
    return ids.text.filter(ids.text.str.contains(_SUSPECT))


def by_shape(ids: Ids) -> list[str]:
    """The placeholders that their look gives away: "(not set)" anywhere, and a word among numbers."""
    found = ids.text.filter(ids.text.str.contains(_WORDS))
    if found.is_empty():
        return []
    others = ids.text.filter(~ids.text.is_in(found.implode()))
    has_one_shape = len(others) > 0 and any(others.str.contains(shape).all() for shape in _ONE_SHAPE)
    return found.filter(found.str.contains(MISSING_MARK) | has_one_shape).to_list()


def by_behavior(users: IdColumn, items: pl.Series, baskets: pl.Series | None) -> list[str]:
    """The placeholders that act as many people: they have far too many rows, with items that come again.

    Args:
        users: The user column.
        items: Each row's item number.
        baskets: Each row's basket, if there are any.
    """
    found = users.ids.text.str.contains(_SUSPECT).arg_true().to_numpy()
    if not len(found) or len(users.ids) - len(found) < FEWEST_OTHERS:
        return []
    counts = np.bincount(users.numbers.drop_nulls().to_numpy(), minlength=len(users.ids))
    real_counts = np.delete(counts, found)
    placeholders = []
    for number in found:
        id = users.ids.text[int(number)]
        is_outsized = counts[number] >= OUTSIZED * real_counts.max()
        is_busy = counts[number] > np.quantile(real_counts, BUSY_QUANTILE)
        if counts[number] < FEWEST_ROWS or not (is_outsized or (is_busy and _is_lone_zero(id, users.ids))):
            continue
        own = (users.numbers == number).fill_null(False)
        has_many_baskets = baskets is not None and baskets.filter(own).n_unique() > 1
        if has_many_baskets or items.filter(own).is_duplicated().any() or not id[0].isdigit():
            placeholders.append(id)
    return placeholders


def _is_lone_zero(id: str, ids: Ids) -> bool:
    """Whether this is a 0 among ids that are all large numbers, or no numbers at all."""
    numbers = ids.text.cast(pl.Int64, strict=False)
    return not id.strip("0-") and not numbers.is_between(1, REAL_IDS_FROM - 1).any()
