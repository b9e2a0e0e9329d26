"""`auto` learns from time: what each customer buys again, and what sells now."""

import polars as pl
import pytest

import likemind as lm
from tests import shop, toy

ROWS = shop.lines()


@pytest.fixture(scope="module")
def auto():
    return lm.fit(ROWS)


def share_of_habits(lists):
    return (
        sum(item in shop.habits(int(user[1:])) for user, item in lists["user", "item"].rows()) / lists.height
    )


def test_habits_lead_where_repeats_are_asked_for(auto):
    assert share_of_habits(auto.recommend(n=3, include_seen=True)) > 0.85
    assert auto.recommend().join(ROWS, on=["user", "item"]).is_empty()


def test_repeats_and_discoveries_share_one_scale(auto):
    together = auto.recommend("c5", 30, include_seen=True)
    assert together["score"].is_sorted(descending=True)
    discoveries = together.join(ROWS, on=["user", "item"], how="anti", maintain_order="left")
    assert discoveries["item"].to_list() == auto.recommend("c5", discoveries.height)["item"].to_list()
    assert 0 < discoveries.height < 30


def test_the_season_leads_the_discoveries_and_is_what_strangers_get(auto):
    assert auto.recommend(n=1)["item"].is_in(shop.SEASONAL).mean() > 0.7
    for recommender in (auto, lm.fit(ROWS, "ease")):
        stranger = recommender.recommend("nobody", 5)
        assert set(stranger["item"]) == set(shop.SEASONAL)
        assert set(stranger["source"]) == {"trending"}


def test_strangers_get_popular_items_where_nothing_trends():
    steady = ROWS.filter(~pl.col("item").is_in(shop.SEASONAL))
    assert set(lm.fit(steady, "ease").recommend("nobody")["source"]) == {"popular"}


def test_it_reports_discoveries_and_repeats_apart(auto):
    quality = auto.quality
    assert quality["held_out"] == "the latest 28 days"
    assert quality["ndcg"]["auto"] > quality["ndcg"]["popular"]
    assert quality["repeats"]["ndcg"]["auto"] > quality["repeats"]["together"]["auto"] > 0.6
    assert 0.5 < quality["repeats"]["share"] < 0.9


def test_fit_says_where_repeats_are_common(caplog):
    with caplog.at_level("INFO", "likemind"):
        lm.fit(toy.ratings(), "popular")
        assert "repeats" not in caplog.text
        lm.fit(ROWS, "popular")
    assert "include_seen=True" in caplog.text
    assert "only_seen=True" in caplog.text


@pytest.mark.parametrize("customers", [3, 15])
def test_habits_lead_even_where_there_is_little_to_learn_from(customers):
    lists = lm.fit(shop.lines(customers), lm.Auto(effort="quick")).recommend(n=3, include_seen=True)
    assert share_of_habits(lists) > 0.75


def test_a_saved_model_keeps_its_repeats_and_its_fall_back(auto, tmp_path):
    auto.save(tmp_path / "model")
    asked = {"users": ["c1", "nobody"], "include_seen": True, "explain": True}
    assert lm.load(tmp_path / "model").recommend(**asked).equals(auto.recommend(**asked))


def test_the_error_that_is_reported_covers_disliked_ratings_too():
    reported = lm.fit(toy.ratings(), lm.Auto(effort="quick")).quality["rmse"]["popular"]
    assert reported == pytest.approx(lm.evaluate(toy.ratings(), [])["rmse"][0], rel=1e-6)
