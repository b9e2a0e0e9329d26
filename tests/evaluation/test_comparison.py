"""Measures, intervals and paired tests."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import likemind as lm
from likemind.evaluation.metrics import accuracy
from tests import toy


def table(text, *columns):
    return pl.DataFrame([row.split() for row in text.split(",")], ["user", "item", *columns], orient="row")


@given(st.integers(1, 30), st.integers(1, 30))
def test_a_perfect_list_is_perfect_at_every_cut_off(n, wanted):
    measures = accuracy(np.arange(n)[None] < wanted, np.array([wanted]), n)
    assert [measures[name][0] for name in ("ndcg", "map", "mrr", "hit_rate")] == pytest.approx([1] * 4)


def test_measures_worked_out_by_hand():
    train = table("a x,b x,c x,d x,a y,b y,c y,a z,b z,a w,e v")
    test = table("e y,e y,e w,e unheard,stranger x")
    comparison = lm.compare(train, [], test=test, n=3)
    gains = 1 / np.log2([2, 3, 4])
    expected = {
        "ndcg": (gains[1] / gains.sum() + 1) / 2,
        "precision": 1 / 3,
        "recall": (1 / 3 + 1) / 2,
        "map": (0.5 / 3 + 1) / 2,
        "mrr": 0.75,
        "hit_rate": 1,
        "coverage": 3 / 5,
        "novelty": -np.log2(np.array([5, 4, 3]) / 6).mean(),
    }
    assert comparison.table.select(expected.keys()).row(0, named=True) == pytest.approx(expected)
    assert comparison.census["test pairs"] == 4
    assert (
        comparison.census["users only in the test set"]
        == comparison.census["items only in the test set"]
        == 1
    )


def test_only_liked_ratings_are_hits_unless_all_count():
    train, test = table("a x 5,a y 1,b x 4,c z 3,d z 3", "rating"), table("c x 5,d x 2,d y 1", "rating")
    liked, everything = (lm.compare(train, [], test=test, n=1, count_all=flag) for flag in (False, True))
    assert (liked.census["users with nothing to find"], liked.table["recall"][0]) == (1, 1)
    assert (everything.census["users with nothing to find"], everything.table["recall"][0]) == (0, 0.75)
    errors = lm.fit(train, "popular").predict(test)["prediction"].to_numpy() - [5, 2, 1]
    assert liked.table["rmse", "mae"].row(0) == pytest.approx(
        [np.mean(errors**2) ** 0.5, np.abs(errors).mean()]
    )


def test_test_pairs_are_taken_out_of_the_training_data(caplog):
    rows = toy.ratings()
    apart, overlapping = (
        lm.evaluate(train, "ease", test=rows[::5])
        for train in (rows.filter(pl.int_range(pl.len()) % 5 > 0), rows)
    )
    assert overlapping["ndcg"].to_list() == pytest.approx(apart["ndcg"].to_list())
    assert "also in the training data" in caplog.text


def test_intervals_and_paired_tests_agree_with_scipy():
    comparison = lm.compare(toy.dataset(), "ease", split="k-fold", folds=3)
    popular, ease = (comparison.users.filter(model=name).sort("user")["ndcg"] for name in ("popular", "ease"))
    assert len(ease) == 120
    interval = stats.ttest_1samp(ease, 0).confidence_interval()
    assert comparison.table["ndcg_low", "ndcg_high"].row(1) == pytest.approx(interval)
    assert comparison.differences["p"][0] == pytest.approx(
        stats.ttest_rel(ease, popular).pvalue, rel=1e-6, abs=0
    )
    assert comparison.table["model", "beats"].rows() == [("popular", ""), ("ease", "popular")]


def test_a_model_does_not_beat_its_twin():
    twins = [lm.Graph(k=100), lm.Graph(k=101)]
    assert lm.evaluate(toy.dataset(), twins)["beats"].to_list() == ["", "popular", "popular"]


def test_the_default_split_is_by_time_where_there_are_times():
    assert "by time" in lm.compare(toy.ratings(), []).protocol
    assert "random" in lm.compare(toy.ratings().drop("timestamp"), []).protocol


@pytest.mark.parametrize("search", [{"models": "graph", "tune": True}, {"models": lm.Auto(effort="quick")}])
@pytest.mark.parametrize(
    ("split", "held"), [("last-n", "each user's latest"), ("per-user", "a random fifth")]
)
def test_a_search_holds_data_out_as_the_test_does(search, split, held, caplog):
    with caplog.at_level("INFO", "likemind"):
        lm.compare(toy.ratings(), split=split, **search)
    assert f"On {held}" in caplog.text


def test_an_owned_bundle_does_not_give_a_held_out_game_away():
    others = [f"{user}{n} {item} 1" for n in range(5) for user, item in ("ax", "ay", "bx", "bz", "cx", "cz")]
    rows = [*others, *(f"a{n} extra {int(n == 0)}" for n in range(5)), "me x 1", "me extra 0"]
    train, model = table(",".join(rows), "hours"), lm.ItemKNN(owned=1)
    assert lm.fit(train, model).recommend("me", 1)["item"][0] == "y"
    assert lm.evaluate(train, model, test=table("me y"), n=1)["hit_rate"].to_list() == [0, 0]


def test_an_option_implies_its_split():
    assert "folds" in lm.compare(toy.ratings(), [], folds=2).protocol
    assert "latest 50%" in lm.compare(toy.ratings(), [], fraction=0.5).protocol
    with pytest.raises(lm.InputError, match="nothing to learn"):
        lm.evaluate(toy.ratings().head(1), [], folds=2)


def test_a_seed_that_changes_nothing_is_named(caplog):
    lm.split(toy.ratings(), "per-user", seed=1)
    assert "seed" not in caplog.text
    lm.split(toy.ratings(), "last-n", seed=1)
    assert "seed= changes nothing" in caplog.text


def test_known_and_new_users_are_slices_of_their_own():
    slices = lm.evaluate(table("a x,b x,c y"), [], test=table("c x,stranger y"), n=1, slices=True)
    assert slices["slice", "users", "ndcg"].rows()[:2] == [("known users", 1, 1), ("new users", 1, 0)]


def test_the_share_of_the_fall_back_is_shown():
    assert lm.evaluate(toy.ratings(), lm.UserPearson(min_neighbors=500))["fallback"].to_list() == [0, 1]


def test_slices_halve_the_users_and_show_what_variety_does():
    comparison = lm.compare(lm.sample(players=400), "ease", variety=0.8)
    slices = {
        (name, model): rest
        for name, model, *rest in comparison.slices["slice", "model", "users", "genre_gap"].rows()
    }
    assert len(slices) == 6 * 4
    assert (
        slices["short histories", "ease"][0] + slices["long histories", "ease"][0]
        == comparison.census["users measured"]
    )
    assert slices["wide taste", "ease + variety 0.8"][1] < 0.8 * slices["wide taste", "ease"][1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "last-n"}, "needs times"),
        ({"split": "leave-one-out"}, "no split"),
        ({"fraction": 1}, "between 0 and 1"),
        ({"count": 500}, "nothing to find"),
        ({"folds": 2, "test": toy.ratings()}, "not both"),
        ({"count": 2, "fraction": 0.5}, "not count and fraction"),
        ({"split": "random", "folds": 3}, "takes fraction, not folds"),
        ({"fold": 2}, "Unknown option"),
    ],
)
def test_bad_requests_name_their_cause(options, message):
    with pytest.raises(lm.InputError, match=message):
        lm.evaluate(toy.ratings().drop("timestamp"), [], **options)
