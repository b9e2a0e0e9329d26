"""Another tool's lists, set beside ours."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from likemind.errors import InputError
from likemind.evaluation.event_table import event_table
from likemind.evaluation.trial import Trial
from likemind.io.ranked_lists import read_lists
from likemind.kernels.arrays import Array
from likemind.progress import log

# A file or a table of lists, or a function that makes one from the training table, the test users and n.
OutsideLists = Any


def check_outside_lists(lists: Mapping[str, OutsideLists], models: Collection[str], rounds: int) -> None:
    """Refuse, before any fit, lists that could not be measured fairly."""
    for name, given in lists.items():
        if name in models:
            raise InputError(f"The lists {name!r} have the name of a model in the comparison.")
        if rounds > 1 and not callable(given):
            raise InputError(f"The lists {name!r} come from one training set, and this split has {rounds}.")


def list_numbers(name: str, given: OutsideLists, trial: Trial, n: int) -> Array:
    """The first n of each test user's list, as item numbers. An unknown item keeps its place, as a miss."""
    users = trial.test.users
    if callable(given):
        given = given(event_table(trial.train), users.as_given.to_list(), n)
    lists = read_lists(given)
    rows = users.find(lists["user"])
    items = trial.items.find(lists["item"])
    if not ((rows >= 0) & (items >= 0)).any():
        raise InputError(f"The lists {name!r} have none of the test set's users with an item of the data.")
    ranks = lists["rank"].to_numpy()
    kept = (rows >= 0) & (ranks <= n)
    numbers = np.full((len(users), n), -1, np.int32)
    numbers[rows[kept], ranks[kept] - 1] = items[kept]
    _warn_of_handicaps(name, numbers, rows, trial)
    return numbers


def _warn_of_handicaps(name: str, numbers: Array, listed_users: Array, trial: Trial) -> None:
    """Name what lowers the lists' score and is likely a slip in making them."""
    measured = np.flatnonzero(trial.relevant.lengths)
    if missing := np.isin(measured, listed_users, invert=True).sum():
        log.warning(f"The lists {name!r} lack {missing:,} of {len(measured):,} test users, who score 0.")
    own = trial.fold.queries.events.had.hits(numbers).sum()
    if own and not trial.include_seen:
        log.warning(
            f"The lists {name!r} give {own:,} places to items that their user has in the training data, "
            "which are no hits. Leave those out, and fit on the split that is measured."
        )
