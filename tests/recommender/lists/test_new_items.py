"""New and barely used items: in a history, and in the places that `explore` opens."""

from datetime import timedelta
from functools import cache

import polars as pl
import pytest

import likemind as lm
from likemind.recommender.lists import cold_items
from tests import department_store, toy

LAST_DAY = department_store.START + timedelta(days=department_store.DAYS)
TOY_BUYERS = [f"c{number}" for number in range(3, 120, 6)]
TEA_BUYERS = [f"c{number}" for number in range(0, 120, 6)]


@cache
def data(kite_title="Kite"):
    """One customer has just bought the kite, one bought the yo-yo long ago, and nobody has the hoop."""
    titles = {"kite": kite_title, "yo-yo": "Yo-yo", "hoop": "Hoop"}
    toys = pl.DataFrame({"item": list(titles), "title": list(titles.values()), "genres": "Toys"})
    purchases = [("early", "yo-yo", "first", department_store.START), ("late", "kite", "last", LAST_DAY)]
    return department_store.dataset(*purchases, items=pl.concat([department_store.catalog(), toys]))


@cache
def fitted(name="ease"):
    return lm.fit(data(), name)


def toys_in(table):
    return sum(item.startswith("toys") for item in table["item"])


@pytest.mark.parametrize("name", ["ease", "als", "user-knn", "user-pearson"])
def test_an_unused_item_in_a_history_speaks_through_its_text(name):
    table = fitted(name).recommend(history=["hoop"], n=9, explain=True)
    assert toys_in(table) == 9
    assert set(table["source"]) == {"content"}
    assert table["reason"].str.ends_with("Hoop").all()


def test_it_gets_its_share_of_the_places():
    assert toys_in(fitted().recommend(history=["hoop", "tea1"], explore=0)) == 5
    assert toys_in(fitted().recommend(history=["hoop", *(f"tea{n}" for n in range(1, 5))], explore=0)) == 2


def test_of_very_many_cold_items_the_most_liked_speak(monkeypatch):
    monkeypatch.setattr(cold_items, "MAX_SEEDS", 1)
    table = lm.fit(toy.dataset(), "ease").recommend(history={"i60": 4, "i61": 5}, n=5, explain=True)
    assert table["reason"].str.contains("Title 61").all()


def test_one_user_of_an_item_does_not_silence_its_text():
    assert toys_in(fitted().recommend(history=["yo-yo"], n=9)) == 9


def test_a_disliked_new_item_lifts_nothing():
    recommender = lm.fit(toy.dataset(), "ease")
    for stars, is_lifted in ((5, True), (1, False)):
        table = recommender.recommend(history={"i60": stars, "i20": 5}, n=6)
        assert (0 in {toy.genre_of(item) for item in table["item"]}) == is_lifted


def test_a_new_item_gets_the_tenth_place_of_those_whom_it_suits():
    table = fitted().recommend(explain=True)
    new = table.filter(source="new")
    assert set(new["item"]) == {"kite"}
    assert set(new["rank"]) == {10}
    assert set(TOY_BUYERS) <= set(new["user"])
    assert not set(TEA_BUYERS) & set(new["user"])
    assert new["reason"].str.starts_with("New. ").all()
    user, reason, score = new["user", "reason", "score"].row(0)
    why = fitted().explain(user, "kite")
    assert (why.source, why.reason) == ("new", reason)
    assert why.evidence["contribution"].sum() == pytest.approx(score, rel=1e-4)


def test_explore_changes_nothing_else():
    plain = fitted().recommend(TOY_BUYERS, explore=0)
    assert "new" not in plain["source"]
    assert (
        fitted().recommend(TOY_BUYERS).filter(pl.col("rank") < 10).equals(plain.filter(pl.col("rank") < 10))
    )
    assert fitted().recommend("c3", explore=0.5)["source"][1] == "new"


def test_a_share_that_can_do_nothing_gets_a_notice(caplog):
    lm.fit(toy.dataset(), "ease").recommend("u0", explore=0.3)
    assert "No item is new" in caplog.text


def test_new_items_obey_the_rules_of_every_list():
    batch = fitted().recommend(n=30)
    assert not batch.select("user", "item").is_duplicated().any()
    assert "kite" not in batch.filter(user="late")["item"]
    toy.assert_same_lists(fitted().recommend("c3", 12), batch.filter(user="c3").head(12))
    assert "kite" not in fitted().recommend("c3", exclude="kite")["item"]
    assert "kite" not in fitted().recommend("c3", exclude_genres="Toys")["item"]
    assert "new" not in fitted().recommend("nobody")["source"]


def test_an_old_release_that_somebody_found_lately_is_not_new():
    assert "new" not in lm.fit(data("Kite (1969)"), "ease").recommend(TOY_BUYERS)["source"]
    assert "new" in lm.fit(data("Kite (2024)"), "ease").recommend(TOY_BUYERS)["source"]


def test_a_rating_model_predicts_again_only_for_the_lists_with_a_reserved_place(monkeypatch):
    recommender = lm.fit(toy.dataset(), lm.UserPearson(min_neighbors=8))
    asked = []
    predict = lm.UserPearson.predict

    def counted(model, arrays, queries, wanted):
        asked.append(len(queries))
        return predict(model, arrays, queries, wanted)

    monkeypatch.setattr(lm.UserPearson, "predict", counted)
    with_reserved_place = recommender.recommend(history={"i60": 5, "i1": 5})
    assert "content" in with_reserved_place["source"]
    assert asked == [1]
    table = recommender.recommend()
    assert set(table["source"]) == {"user-pearson", "popular"}
    assert asked == [1]
    expected = recommender.predict(table["user", "item"])["prediction"]
    assert table["prediction"].to_list() == pytest.approx(expected.to_list())
