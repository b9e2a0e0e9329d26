"""What a caller can ask of any list: which items may appear, and how varied it is."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.data.ids import id_text
from likemind.errors import InputError
from likemind.progress import log


@dataclass(frozen=True)
class Filters:
    allow: Iterable[object] | None = None  # only these items
    exclude: Iterable[object] | None = None  # never these items
    genres: Iterable[str] | None = None  # only items with one of these genres
    exclude_genres: Iterable[str] | None = None  # no item with one of these genres
    include_seen: bool = False  # also items that the user already has
    only_new: bool = False  # only items that nobody has used yet
    variety: float = 0.0  # from 0 to 1: fewer of one series, and genres more like the user's own

    @classmethod
    def of(cls, given: dict[str, Any]) -> "Filters":
        known = [control.name for control in fields(cls)]
        if unknown := [name for name in given if name not in known]:
            raise InputError(f"Unknown option {unknown[0]!r}. The controls on a list: {', '.join(known)}.")
        if not isinstance(variety := given.get("variety", 0), Real) or not 0 <= float(variety) <= 1:
            raise InputError(f"variety runs from 0 to 1, not {variety!r}.")
        return cls(**given)

    def allowed(self, data: Dataset) -> Mask | None:
        """The items open to every user, or None for all."""
        masks = []
        if self.allow is not None:
            masks.append(_items(data, self.allow, "allowed"))
        elif data.unlisted.any():
            masks.append(~data.unlisted)
        if self.exclude is not None:
            masks.append(~_items(data, self.exclude, "excluded"))
        if genres := listed(self.genres):
            masks.append(_with_genres(data, genres))
        if genres := listed(self.exclude_genres):
            masks.append(~_with_genres(data, genres))
        if self.only_new:
            masks.append(data.popularity == 0)
        return np.logical_and.reduce(masks) if masks else None


def length(n: Any) -> int:
    if not isinstance(n, Integral) or n < 1:
        raise InputError(f"n must be a whole number from 1 up, not {n!r}.")
    return int(n)


def listed(values: Any) -> list[Any]:
    """One value or many, as a list. Text is one value."""
    if values is None:
        return []
    if isinstance(values, np.ndarray):
        values = np.atleast_1d(values)
    if len(getattr(values, "shape", ())) > 1:
        raise InputError("Give a list or a single column, such as table['user'], not a whole table.")
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _items(data: Dataset, given: object, role: str) -> Mask:
    ids = listed(given)
    numbers = data.items.find(ids)
    mask = np.zeros(len(data.items), np.bool_)
    mask[numbers[numbers >= 0]] = True
    if names := [id_text(ids[place]) for place in np.flatnonzero(numbers < 0)]:
        titles = data.catalog.table["title"]
        titled = titles.is_in(names).fill_null(False)
        mask |= titled.to_numpy()
        if unknown := sorted(set(names) - set(titles.filter(titled))):
            log.warning(
                "%d of the %s names are no item's id or title, such as %r.", len(unknown), role, unknown[0]
            )
    return mask


def _with_genres(data: Dataset, genres: list[str]) -> Mask:
    matrix, names = data.catalog.genres
    chosen = np.zeros(len(names), np.float32)
    for genre in genres:
        same = [name.casefold() == str(genre).strip().casefold() for name in names]
        if not any(same):
            known = f"The genres: {', '.join(names[:50])}" if names else "Give a table of items with --items"
            raise InputError(f"There is no genre {genre!r}. {known}.")
        chosen += same
    mask: Mask = matrix @ chosen > 0
    return mask
