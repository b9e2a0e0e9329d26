"""Splits part the data cleanly."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import likemind as lm
from likemind.evaluation.splits import Split
from tests import shop, toy

PLAYS = lm.read(toy.ratings().with_columns(hours=pl.col("rating") - 1).drop("rating"))
SHOP = lm.read(shop.lines(40))
KINDS = ["per-user", "random", "last-n", "global-time", "k-fold"]


def events_of(data):
    events = data.events
    users, items = data.users.text.gather(events.rows), data.items.text.gather(events.items)
    return Counter(zip(users, items, events.values, events.times, strict=True))


@given(st.sampled_from(KINDS), st.booleans(), st.integers(0, 99))
def test_train_and_test_are_disjoint_and_add_up(kind, is_shop, seed):
    data = SHOP if is_shop else PLAYS
    for parts in Split(kind, seed=seed).apply(data):
        train, test = events_of(parts.train), events_of(parts.test)
        assert test
        assert not train & test
        assert train + test == events_of(data)
        if kind not in ("last-n", "global-time"):
            assert not {event[:2] for event in train} & {event[:2] for event in test}
            assert all(value > 0 for _, _, value, _ in test)


def test_folds_test_every_use_once():
    assert (sum(Split("k-fold", folds=4).held_out(PLAYS.events)) == PLAYS.histories.used).all()


def test_time_splits_hold_out_the_latest():
    events = PLAYS.events.keep(PLAYS.events.uses)
    (held,) = Split("global-time", fraction=0.1).held_out(events)
    assert events.times[held].min() > events.times[~held].max()
    assert held.mean() == pytest.approx(0.1, abs=0.002)
    (held,) = Split("last-n", count=2).held_out(events)
    assert (held == (events.histories.ages < 2)).all()


@pytest.mark.parametrize("options", [{"split": "last-n"}, {"split": "last-n", "count": 7}, {"days": 40}, {}])
def test_no_basket_is_cut_in_two_and_earlier_purchases_stay(options):
    ((train, test),) = lm.split(SHOP, **options)
    assert train.join(test, on=["user", "timestamp"]).is_empty()
    assert train.join(test, on=["user", "item"]).height > 50
    assert train.join(test, on="user").filter(pl.col("timestamp") > pl.col("timestamp_right")).is_empty()


def test_a_count_is_held_out_of_every_user_with_more():
    (held,) = Split("per-user", count=13).held_out(PLAYS.events)
    histories = PLAYS.histories
    assert (histories.per_row(held) == np.where(histories.per_row(histories.used) > 13, 13, 0)).all()
