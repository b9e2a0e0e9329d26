"""The folds that tuning learns from hide their targets, and follow the kind of data."""

from itertools import islice

import numpy as np
import polars as pl
import pytest

import likemind as lm
from likemind.data.splits import usual_holdout, validation_folds
from tests import shop, toy


def pairs(histories, users):
    return set(zip(users[histories.rows].tolist(), histories.items.tolist(), strict=True))


@pytest.mark.parametrize("holdout", ["random", "last-basket"])
def test_folds_hide_their_targets_and_differ(holdout):
    data = lm.read(toy.ratings().with_columns(hours=pl.col("rating") - 1).drop("rating"))
    found = set()
    for fold in islice(validation_folds(data, holdout, 50, seed=0), 3):
        targets = pairs(fold.targets, fold.queries.users)
        histories = fold.queries.histories
        assert len(fold.queries) == 50
        assert histories.used.all()
        assert not targets & (pairs(fold.train.histories, np.arange(len(data.users))) | found)
        found |= targets
        if holdout == "last-basket":
            assert (histories.times < fold.targets.times[fold.targets.used][histories.rows]).all()
    assert len(found) >= 150


def test_a_last_basket_is_held_out_whole():
    rows = shop.lines(30)
    fold = next(validation_folds(lm.read(rows), "last-basket", 100, seed=0))
    last = rows.filter(pl.col("time") == pl.col("time").max().over("user"))
    assert len(fold.targets.items) == last.height
    assert len(fold.train.events.items) == rows.height - last.height


def test_periods_step_back_and_nothing_later_is_learned_from():
    folds = list(islice(validation_folds(lm.read(shop.lines()), "latest-period", 1000, seed=0), 2))
    assert folds[0].queries.time - folds[1].queries.time == 14 * 86_400 * 10**9
    for fold in folds:
        assert fold.train.events.times.max() <= fold.queries.time < fold.targets.times.min()
        assert len(fold.repeats.columns) + len(fold.discoveries.columns) == len(fold.targets.items)
        assert len(fold.repeats.columns) > 100
        assert fold.targets.times.max() <= fold.queries.time + 28 * 86_400 * 10**9


def test_the_holdout_follows_how_users_come_and_go():
    rows = shop.lines()
    customer = pl.col("user").str.slice(1).cast(int)
    visit = pl.col("time").rank("dense").over("user")
    one_visit_each = rows.with_columns(time=10**9 + 86_400 * customer + visit)
    own_clocks = rows.filter(visit <= pl.when(customer == 0).then(10).otherwise(4))
    own_clocks = own_clocks.with_columns(time=10**9 + 86_400 * visit)
    holdouts = [
        usual_holdout(lm.read(one).events) for one in (rows, one_visit_each, own_clocks, rows.drop("time"))
    ]
    assert holdouts == ["latest-period", "last-basket", "last-basket", "random"]
