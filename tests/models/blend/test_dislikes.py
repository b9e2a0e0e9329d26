"""In a blend, a dislike can only lower scores, and never shortens a list."""

import numpy as np
import polars as pl
import pytest

import likemind as lm
from tests import toy

N_ITEMS = 300


@pytest.fixture(scope="module")
def blend():
    random = np.random.default_rng(0)
    users = np.arange(200).repeat(30)
    items = (users % 4 * 75 + random.geometric(0.03, len(users))) % N_ITEMS
    rows = pl.DataFrame({"user": users, "item": items, "rating": random.choice([1, 4, 5, 5], len(users))})
    return lm.fit(rows, lm.Blend(members="ease,graph,als", rounds=2))


def test_no_score_rises_when_the_best_items_are_disliked(blend):
    for first in (1, 76, 151):
        history = dict.fromkeys(range(first, first + 10, 2), 5)
        before = blend.recommend(history=history, n=50)
        after = blend.recommend(history=history | dict.fromkeys(before["item"][:3], 1), n=50)
        both = before.join(after, on="item", suffix="_after")
        assert both.height > 40
        assert (both["score_after"] <= both["score"] * 1.0001).all()
        assert (both["score_after"] < both["score"]).any()


def test_someone_who_dislikes_all_of_their_candidates_still_gets_the_models_list(blend):
    history = {1: 5, 3: 5}
    disliked = blend.recommend(history=history, n=100)["item"]
    table = blend.recommend(history=history | dict.fromkeys(disliked, 1), n=5)
    assert table["source"].to_list() == ["blend"] * 5
    assert not table["item"].is_in(disliked.implode()).any()


def test_a_filter_that_hits_one_users_candidates_leaves_the_others_lists_alone(blend):
    excluded = blend.recommend(0, 1)["item"]
    alone = pl.concat(blend.recommend(user, 80, exclude=excluded) for user in range(4))
    toy.assert_same_lists(blend.recommend(range(4), 80, exclude=excluded), alone)
