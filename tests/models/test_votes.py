"""What an entry of a history counts for."""

import polars as pl
import pytest

import likemind as lm
from likemind.models.core.weighting import FADED
from tests import toy

DAY = 86_400


def votes_by_item(rows, model):
    table = pl.DataFrame(rows, ["user", "item", "day"], orient="row")
    data = lm.read(table.select("user", "item", timestamp=1_600_000_000 + DAY * pl.col("day")))
    return dict(zip(data.items.text[data.histories.items], model.votes(data.events), strict=True))


def test_a_vote_halves_with_the_time_before_its_own_users_latest_entry():
    rows = [("a", "old", 0), ("a", "recent", 990), ("a", "latest", 1000), ("b", "only", 3)]
    votes = votes_by_item(rows, lm.EASE(half_life=10, emphasis=0))
    assert votes == pytest.approx({"old": FADED, "recent": (1 + FADED) / 2, "latest": 1, "only": 1})


def test_repeats_add_up_and_are_damped():
    rows = [("a", "once", 100), ("a", "twice", 90), ("a", "twice", 80)]
    rows += [("a", "daily", day) for day in range(101)]
    votes = votes_by_item(rows, lm.EASE(half_life=10, emphasis=0))
    assert votes["twice"] == pytest.approx(FADED + (1 - FADED) * 0.75)
    assert 2 < votes["daily"] / votes["once"] < 4


def test_a_dislike_is_a_negative_vote_that_leaves_the_others_alone():
    stars = {"a": {"a1": 5, "a2": 3}, "b": {"b1": 5, "b2": 3, "b3": 1, "b4": 2}}
    rows = [(user, item, value) for user in stars for item, value in stars[user].items()]
    data = lm.read(pl.DataFrame(rows, ["user", "item", "rating"], orient="row"))
    model = lm.EASE(emphasis=1)
    votes = dict(zip(data.items.text[data.histories.items], model.votes(data.events), strict=True))
    assert (votes["b1"], votes["b2"]) == (votes["a1"], votes["a2"])
    assert votes["b3"] < votes["b4"] < 0 < votes["b2"] < votes["b1"]
    assert model.vote_matrix(data.events).nnz == 4
    assert lm.EASE(emphasis=0).votes(data.events).tolist() == [1] * 6


def test_a_half_life_needs_times():
    with pytest.raises(lm.InputError, match="times for its half_life"):
        lm.fit(toy.ratings().drop("timestamp"), lm.UserKNN(half_life=30))
