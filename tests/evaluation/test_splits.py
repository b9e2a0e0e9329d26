"""Splits part the data cleanly."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import likemind as lm
from likemind.data.splits import rounds
from likemind.evaluation.splits import Split
from tests import toy

DATA = lm.read(toy.ratings().with_columns(hours=pl.col("rating") - 1).drop("rating"))


def pairs(data, histories=None, users=None):
    histories = histories or data.histories
    users, items = (
        data.users.text.gather(histories.rows if users is None else users[histories.rows]),
        data.items.text.gather(histories.items),
    )
    return set(zip(users, items, histories.values, histories.times, strict=True))


@given(st.sampled_from(["per-user", "random", "last-n", "global-time", "k-fold"]), st.integers(0, 99))
def test_train_and_test_are_disjoint_add_up_and_hold_out_only_uses(kind, seed):
    for held in Split(kind, seed=seed).held_out(DATA.histories):
        train, test = pairs(DATA.select(~held)), pairs(DATA.select(held))
        assert test
        assert not train & test
        assert train | test == pairs(DATA)
        assert all(hours > 0 for _, _, hours, _ in test)


def test_folds_test_every_use_once():
    assert (sum(Split("k-fold", folds=4).held_out(DATA.histories)) == DATA.histories.used).all()


def test_time_splits_hold_out_the_latest():
    histories = DATA.histories.keep(DATA.histories.used)
    (held,) = Split("global-time", fraction=0.1).held_out(histories)
    assert histories.times[held].min() > histories.times[~held].max()
    assert held.mean() == pytest.approx(0.1, abs=0.002)
    (held,) = Split("last-n", count=2).held_out(histories)
    assert (held == (histories.ages < 2)).all()


def test_a_count_is_held_out_of_every_user_with_more():
    (held,) = Split("per-user", count=13).held_out(DATA.histories)
    assert (
        DATA.histories.per_row(held) == np.where(DATA.histories.per_row(DATA.histories.used) > 13, 13, 0)
    ).all()


@pytest.mark.parametrize("by_time", [False, True])
def test_the_rounds_of_auto_hide_their_answers_and_differ(by_time):
    answered = set()
    for held in rounds(DATA, 3, 50, seed=0, by_time=by_time):
        answers = pairs(DATA, held.targets, held.queries.users)
        assert len(held.queries.histories) == 50
        assert held.queries.histories.used.all()
        assert not answers & (pairs(held.train) | answered)
        answered |= answers
        if by_time:
            probes = held.queries.histories.keep(held.queries.histories.used)
            assert (probes.times < held.targets.times[probes.rows]).all()
    assert len(answered) >= 150
