"""Holding part of the training data back, to learn from it how well a model does."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.data.queries import Queries

PARTS = 5


@dataclass(frozen=True, eq=False)
class Round:
    """`probes` are some users' uses in `train`, and `answers` what was held back from each.

    Probes leave out what is only owned: the rest of a bundle would give the answer away.
    """

    train: Dataset
    queries: Queries
    targets: Histories


def places(histories: Histories, seed: int, *, latest_first: bool) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each use's place in a shuffle of its user's uses, and how many those are. Times may lead."""
    used, rows = histories.used, histories.rows
    # Ages differ by a half at least, so the noise breaks ties and nothing else.
    key = 0.25 * np.random.default_rng(seed).random(len(used)) + (histories.ages if latest_first else 0)
    starts = histories.indptr[rows].astype(np.int64)
    line = np.argsort(starts + np.where(used, key, histories.lengths[rows] - 0.5))
    place = np.empty(len(used), np.int32)
    place[line] = np.arange(len(used)) - starts
    return place, histories.per_row(used).astype(np.int32)[rows]


def rounds(data: Dataset, count: int, users: int, seed: int, *, by_time: bool) -> Iterator[Round]:
    """Up to `count` rounds, each of which holds something back from at most `users` users.

    By time, round r holds back the r-th latest use and drops the later ones. Otherwise each holds back
    another fifth. Users who are not asked keep all that they have.
    """
    histories, random = data.histories, np.random.default_rng(seed)
    place, sizes = places(histories, seed, latest_first=by_time)
    turn = random.integers(PARTS, size=len(histories), dtype=np.int32)[histories.rows]
    for number in range(count if by_time else min(count, PARTS)):
        if by_time:
            held, gone = (place == number) & (sizes > number + 1), (place <= number) & histories.used
        else:
            held = gone = ((place + turn) % PARTS == number) & (sizes > 1) & histories.used
        asked = random.permutation(np.unique(histories.rows[held & histories.liked]))[:users]
        if not len(asked):
            return
        asked.sort()
        chosen = np.isin(histories.rows, asked, kind="table")
        train = replace(data, events=data.events.keep(~data.events.of_entries(gone & chosen)))
        queries = Queries.of_users(train.events, asked)
        yield Round(train, queries.keep(queries.histories.used), histories.keep(held & chosen).take(asked))
