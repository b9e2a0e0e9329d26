"""Evaluation scores the list that would be served, and counts only the hits that it could make."""

import polars as pl
import pytest

import likemind as lm
from tests import shop, toy

ROWS = shop.lines()


def test_a_shop_is_tested_on_its_latest_four_weeks():
    assert lm.compare(ROWS, []).protocol == "the latest 28 days"


@pytest.mark.parametrize("include_seen", [False, True])
def test_the_score_is_that_of_the_served_list(include_seen):
    ((train, test),) = lm.split(ROWS)
    lists = lm.fit(train, "graph").recommend(test["user"].unique(), include_seen=include_seen)
    wanted = test.select("user", "item").unique()
    if not include_seen:
        wanted = wanted.join(train, on=["user", "item"], how="anti")
    hits = wanted.join(lists, on=["user", "item"]).height
    table = lm.evaluate(ROWS, "graph", include_seen=include_seen)
    assert table["precision"][1] == pytest.approx(hits / 10 / wanted["user"].n_unique())


def test_repeats_and_discoveries_are_slices_of_their_own():
    assert {"repeats", "discoveries"} <= set(lm.evaluate(ROWS, [], include_seen=True, slices=True)["slice"])


@pytest.mark.parametrize("columns", [["user", "item"], ["user", "item", "timestamp"]])
def test_a_later_test_file_leaves_earlier_purchases_in_training(columns):
    ((train, test),) = lm.split(ROWS)
    by_file = lm.compare(train, [], test=test.select(columns))
    assert by_file.census == lm.compare(ROWS, []).census


def test_a_test_file_that_overlaps_the_log_is_taken_out_of_it():
    ((_, test),) = lm.split(ROWS)
    assert lm.compare(ROWS, [], test=test).census == lm.compare(ROWS, []).census


def test_nothing_but_repeats_names_the_option_that_counts_them():
    weekly = pl.DataFrame(
        [(user, user % 3, 10**9 + 604_800 * week) for user in range(30) for week in range(10)],
        ["user", "item", "time"],
        orient="row",
    )
    with pytest.raises(lm.InputError, match="include_seen"):
        lm.evaluate(weekly, [])
    assert lm.evaluate(weekly, [], include_seen=True)["hit_rate"][0] == 1


def test_listing_what_users_disliked_is_measured():
    train = pl.DataFrame({"user": list("aabbc"), "item": list("xyxyz"), "rating": [5, 4, 5, 1, 3]})
    test = pl.DataFrame({"user": list("cc"), "item": list("xy"), "rating": [1, 5]})
    assert lm.evaluate(train, [], test=test, n=1)["dislikes", "ndcg"].row(0) == (1, 0)
    assert "dislikes" not in lm.evaluate(toy.ratings().drop("rating"), []).columns
