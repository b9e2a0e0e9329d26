"""How much two data sets have in common, whatever the numbers of their users and items."""

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.entries import Mask


def shared_entries(data: Dataset, other: Dataset) -> Mask:
    """Mark the entries of `data.histories` whose user and item are a pair in `other` too."""
    histories = data.histories
    users = other.users.find(data.users.text)[histories.rows]
    items = other.items.find(data.items.text)[histories.items]
    shared: Mask = (users >= 0) & (items >= 0)
    if shared.any():
        shared[shared] = other.histories.cells.find(users[shared], items[shared]) >= 0
    return shared


def resemblance(data: Dataset, other: Dataset) -> float | None:
    """The share of the smaller data set's pairs that the other has too.

    An export that has grown or been corrected keeps most of its pairs, and other data does not. Where
    one has no interactions, their items are compared. None means that there is nothing to compare.
    """
    fewer_pairs = min(len(data.histories.items), len(other.histories.items))
    if fewer_pairs:
        return float(shared_entries(data, other).sum() / fewer_pairs)
    fewer_items = min(len(data.items), len(other.items))
    if not fewer_items:
        return None
    # Unrelated shops number their items alike, so the titles must agree too.
    numbers = other.items.find(data.items.text)
    found = np.flatnonzero(numbers >= 0)
    titles = data.catalog.table["title"].gather(found)
    their_titles = other.catalog.table["title"].gather(numbers[found])
    return float(titles.eq_missing(their_titles).sum() / fewer_items)
