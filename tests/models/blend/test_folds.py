"""Folds share a fit only where it knows none of their targets, and nearly all of their training data."""

from itertools import islice

import numpy as np
import polars as pl
import pytest

import likemind as lm
from likemind.data.splits import validation_folds
from likemind.models.blend.folds import grouped


def groups_of(history_length, holdout):
    random = np.random.default_rng(0)
    items = np.concatenate([random.permutation(200)[:history_length] for _ in range(30)])
    users = np.arange(30).repeat(history_length)
    times = 10**9 + random.permutation(len(items))
    data = lm.read(pl.DataFrame({"user": users, "item": items, "time": times}))
    return list(grouped(islice(validation_folds(data, holdout, 30, 0), 5), holdout))


@pytest.mark.parametrize(("history_length", "sizes"), [(150, [5]), (50, [3, 2]), (10, [1] * 5)])
def test_the_longer_the_histories_the_more_folds_share_a_fit(history_length, sizes):
    groups = groups_of(history_length, "last-basket")
    assert [len(group.folds) for group in groups] == sizes
    for group in groups:
        for fold in group.folds:
            assert fold.train is group.train
            users = fold.queries.users[fold.targets.rows]
            assert len(users) == 30
            assert (group.train.histories.cells.find(users, fold.targets.items) < 0).all()


@pytest.mark.parametrize("holdout", ["random", "latest-period"])
def test_other_folds_each_get_a_fit(holdout):
    assert [len(group.folds) for group in groups_of(150, holdout)] == [1] * 5
