"""A test set that the caller gave: what of the training data would give it away, and when it took place."""

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.splits import Holdout, usual_holdout
from likemind.progress import log

EARLIEST = np.iinfo(np.int64).min


def training_part(data: Dataset, test: Dataset, *, include_seen: bool) -> Dataset:
    """The data less the events that the test set has too.

    Where users take items again, an earlier event of a test pair is history, and stays. Elsewhere the
    pair goes whole.
    """
    uses = test.events.keep(test.events.uses)
    users = test.users.find(data.users.text)[data.events.rows]
    items = test.items.find(data.items.text)[data.events.items]
    first_uses = uses.cells.find(users, items)
    leaked = first_uses >= 0
    if leaked.any() and (include_seen or data.events.has_repeats):
        if uses.times is None or data.events.times is None:
            return data
        leaked &= data.events.times >= uses.times[first_uses]
    if not leaked.any():
        return data
    pairs = len(np.unique(first_uses[leaked]))
    log.warning("%s test pairs were also in the training data, and were taken out of it.", f"{pairs:,}")
    return data.select(~leaked)


def holdout_like(train: Dataset, test: Dataset) -> Holdout:
    """Random where the test set plainly is drawn from any time, and not from after each user's history."""
    before = train.histories
    after = test.histories
    if before.times is None or after.times is None:
        return usual_holdout(train.events)
    latest = np.full(len(train.users) + 1, EARLIEST)  # the last place stands for unknown users
    np.maximum.at(latest, before.rows, before.times)
    comes_later = after.times >= latest[train.users.find(test.users.text)][after.rows]
    return usual_holdout(train.events) if comes_later.mean() > 0.5 else "random"
