"""A reason is true of its user, and is the first row of its own evidence."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import likemind as lm
from likemind.data.events import Events, Kind
from likemind.data.sorting import Rows
from tests import toy

GAMES = lm.sample(players=200)
MONDAY = datetime(2024, 1, 1, 9)


def events_of(data, *events):
    """One person's log, from (item, value, kind)."""
    names, values, kinds = zip(*events, strict=True)
    users = np.zeros(len(names), np.int32)
    rows = Rows(users, data.items.find(names), np.array(values, float), None, np.array(kinds, np.int8))
    return Events.from_rows(rows, (1, len(data.items)), data.scale)


@pytest.fixture(scope="module")
def shop():
    """Everyone buys milk each week, in two lines of one order. Customer 0 sends a scarf back."""
    rows = [(0, "scarf", 1, "first", MONDAY), (0, "scarf", -1, "return", MONDAY + timedelta(days=1))]
    for customer in range(12):
        for week in range(10):
            extras = ["scarf", "gloves"] if customer and week == customer % 10 else []
            for product in ["milk", "milk", *extras]:
                rows.append((customer, product, 2, f"{customer}-{week}", MONDAY + timedelta(weeks=week)))
    return lm.read(pl.DataFrame(rows, ["customer", "product", "quantity", "invoice", "date"], orient="row"))


@pytest.mark.parametrize("model", ["ease", "als", "bayes-mf"])
def test_the_item_named_is_the_first_and_largest_row_of_its_evidence(model):
    recommender = lm.fit(GAMES, model)
    named = 0
    for user, item, reason in recommender.recommend(range(1, 9), explain=True)[
        "user", "item", "reason"
    ].rows():
        evidence = recommender.explain(user, item).evidence
        if reason.startswith(("Because", "From several")):
            named += 1
            assert evidence["item"][0] in reason
            assert evidence["contribution"].is_sorted(descending=True)
    assert named > 40


def test_the_latest_film_is_named_although_an_old_one_was_rated_higher():
    steps = [
        (user, f"film {(user + at) % 12}", 1 + (user + at * 3) % 5, at)
        for user in range(60)
        for at in range(4)
    ]
    steps += [(99, "film 5", 5, 0), (99, "film 9", 1, 1), (99, "film 1", 4, 2), (99, "film 6", 3, 3)]
    rows = pl.DataFrame(steps, ["user", "item", "rating", "timestamp"], orient="row")
    recommender = lm.fit(rows.with_columns(pl.col("timestamp") + 10**9), "sequence")
    assert recommender.explain(99, "film 7").reason == "Goes with film 6, which you rated 3 out of 5"


def test_a_dislike_that_leads_the_evidence_is_not_named_and_nothing_else_takes_its_place():
    recommender = lm.fit(toy.dataset(), "bayes-mf")
    history = {"i0": 1, "i1": 1, "i2": 1, "i16": 4}
    explanations = [recommender.explain(item=f"i{number}", history=history) for number in range(30, 60)]
    led_by_dislikes = [why for why in explanations if why.evidence["value"][0] == 1]
    assert {why.reason for why in led_by_dislikes} == {
        "From your history as a whole: no item that you like stands out"
    }


def test_one_game_shows_no_taste_for_a_genre():
    recommender = lm.fit(GAMES, "content-ridge")
    for hours in (0.3, 4.5, 11_754):
        table = recommender.recommend(history={"Portal 2": hours}, n=30, explain=True)
        assert not table["reason"].str.contains("Because|leans").any()


def test_a_genre_is_said_to_be_rated_higher_only_where_it_is():
    recommender = lm.fit(toy.dataset(), "content-ridge")
    history = {"i0": 5, "i1": 5, "i15": 2, "i16": 2}
    assert recommender.explain(item="i2", history=history).reason == (
        "Because you rated Action items higher than others"
    )
    assert recommender.explain(item="i17", history=history).reason == (
        "None of its genres stands out in your history"
    )


def test_only_a_figure_that_the_user_gave_is_quoted():
    recommender = lm.fit(GAMES, "item-knn")
    typical = GAMES.scale.typical
    liked, played = (
        recommender.explain(item="Portal", history=events_of(GAMES, ("Portal 2", typical, kind)))
        for kind in (Kind.LIKE, Kind.USE)
    )
    assert (liked.reason, liked.evidence["value"][0]) == ("Because you like Portal 2", None)
    assert played.reason.startswith("Because you played Portal 2 for ")
    assert played.evidence["value"][0] == typical


def test_an_unplayed_game_is_not_its_own_reason():
    recommender = lm.fit(GAMES, "als")
    why = recommender.explain(item="Portal", history={"Portal": 0, "Portal 2": 30})
    assert why.reason == "Because you played Portal 2 for 30 h"
    assert why.base + why.evidence["contribution"].sum() == pytest.approx(why.score, rel=1e-3)


@pytest.mark.parametrize("model", ["ease", "user-knn", "popular"])
def test_a_repeat_is_explained_by_its_own_orders(shop, model):
    table = lm.fit(shop, model).recommend(3, include_seen=True, explain=True)
    reasons = dict(table["item", "reason"].rows())
    assert reasons["milk"] == "You bought it 10 times, most recently on 4 Mar 2024"
    assert reasons["gloves"] == "You bought it on 22 Jan 2024"


def test_a_shop_has_customers_and_a_return_is_no_reason(shop):
    recommender = lm.fit(shop, "item-knn")
    why = recommender.explain(0, "gloves")
    assert why.reason == "Because you bought milk 10 times"
    assert "scarf" not in why.evidence["item"]
    assert recommender.using("popular").explain(0, "gloves").reason == "Popular: 11 customers bought it"


def test_a_charge_is_no_evidence():
    rows = [
        (user, item, 1 + user)
        for user in range(9)
        for item in ("POSTAGE", "tea", "cup")
        if user or item != "cup"
    ]
    data = lm.read(pl.DataFrame(rows, ["customer", "product", "quantity"], orient="row"), charges=["POSTAGE"])
    why = lm.fit(data, "item-knn").explain(0, "cup")
    assert (why.reason, why.evidence["item"].to_list()) == ("Because you bought tea", ["tea"])


def test_a_view_is_not_called_a_purchase():
    rows = [(user, item, "purchase") for user in range(1, 9) for item in ("tea", "cup")]
    rows += [(0, "tea", "view")] * 3
    recommender = lm.fit(pl.DataFrame(rows, ["user", "product", "event"], orient="row"), "item-knn")
    assert dict(recommender.recommend(0, explain=True)["item", "reason"].rows()) == {
        "cup": "Because you looked at tea 3 times",
        "tea": "You looked at it 3 times",
    }
