"""Which items a request's filters let through."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from likemind.controls import ItemControls
from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.data.ids import id_text
from likemind.errors import InputError, option
from likemind.forking import require_polars
from likemind.recommender.filters.rules import meeting

GENRES_SHOWN = 50  # in the error for an unknown genre


class Allowed(NamedTuple):
    """The items open to every list of a request.

    Attributes:
        mask: One flag an item, or None where all are open.
        notices: What the caller should hear, such as that a name matched no item.
    """

    mask: Mask | None
    notices: list[str]


def allowed_items(data: Dataset, controls: ItemControls, hidden: Mask | None = None) -> Allowed:
    """Apply the filters to the catalog.

    Args:
        data: The items and their catalog.
        controls: As `controls.checked` gives them.
        hidden: Items that are withdrawn from every list.
    """
    masks = []
    notices: list[str] = []
    if controls["allow"] is not None:
        masks.append(_named_items(data, controls["allow"], "allowed", notices))
    elif data.store_only.any() and not controls["only_new"]:
        masks.append(~(data.unlisted | data.store_only))
    elif data.unlisted.any():
        masks.append(~data.unlisted)
    if controls["allow"] is None and data.withdrawn.any():
        masks.append(~data.withdrawn)
    if controls["exclude"]:
        masks.append(~_named_items(data, controls["exclude"], "excluded", notices))
    if controls["genres"]:
        masks.append(_with_genres(data, controls["genres"]))
    if controls["exclude_genres"]:
        masks.append(~_with_genres(data, controls["exclude_genres"]))
    if controls["only_new"]:
        masks.append(data.popularity == 0)
    if controls["where"]:
        masks.append(meeting(data, controls["where"], "where"))
    if hidden is not None:
        masks.append(~hidden)
    if not masks:
        return Allowed(None, notices)
    mask = reduce(np.logical_and, masks)
    if not mask.any():
        notices.append("No item passes these filters.")
    return Allowed(mask, notices)


def _named_items(data: Dataset, names: Any, role: str, notices: list[str]) -> Mask:
    """Mark the items with these ids or titles. Guesses, and names that match nothing, go into the notices."""
    items = data.items.find(names)
    guessed = np.zeros(len(items), np.bool_)
    if (items < 0).any():
        require_polars()
        items, guessed = data.titles.match(names)
    mask = np.zeros(len(data.items), np.bool_)
    mask[items[items >= 0]] = True
    if guesses := {id_text(names[place]): items[place] for place in np.flatnonzero(guessed)}:
        # An exact title that several items share is a guess elsewhere, but a filter can take them all.
        mask |= data.catalog.table["title"].is_in(list(guesses)).fill_null(False).to_numpy()
        notices += data.titles.describe_guesses(guesses)
    if unknown := sorted({id_text(names[place]) for place in np.flatnonzero(items < 0)}):
        notices.append(
            f"{len(unknown)} of the {role} names are no item's id or title, such as {unknown[0]!r}."
        )
    return mask


def _with_genres(data: Dataset, genres: Any) -> Mask:
    """Mark the items that have one of these genres."""
    require_polars()
    matrix, names = data.catalog.genres
    if not names:
        raise InputError(
            f"There is no genre {genres[0]!r}, as these items have none. "
            f"Fit with a table of items, given as {option('items')}."
        )
    chosen = np.zeros(len(names), np.float32)
    for genre in genres:
        same = [name.casefold() == str(genre).strip().casefold() for name in names]
        if not any(same):
            raise InputError(f"There is no genre {genre!r}. The genres: {', '.join(names[:GENRES_SHOWN])}.")
        chosen += same
    mask: Mask = matrix @ chosen > 0
    return mask
