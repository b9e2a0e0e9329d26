"""Buy it again, trending items and audiences, on a log of purchases and returns."""

from datetime import datetime, timedelta

import polars as pl
import pytest

import likemind as lm


def purchase(user, item, day, quantity=1):
    return user, item, quantity, datetime(2024, 1, 1) + timedelta(days=day)


ROWS = pl.DataFrame(
    [
        *(purchase(f"winter{n}", item, n) for n in range(12) for item in ("scarf", "gloves")),
        *(purchase(f"summer{n}", item, 200 + n) for n in range(4) for item in ("hat", "lotion")),
        *(purchase("unhappy", item, 20) for item in ("scarf", "gloves")),
        purchase("unhappy", "scarf", 22, -1),
        purchase("cold", "gloves", 30),
        *(purchase("busy", f"tool{n}", 30) for n in range(5)),
    ],
    ["user", "item", "quantity", "time"],
    orient="row",
)


@pytest.fixture(scope="module")
def shop():
    return lm.fit(ROWS, "item-knn")


def test_a_returned_item_is_not_offered_again(shop):
    assert shop.recommend("unhappy", only_seen=True)["item"].to_list() == ["gloves"]
    assert "scarf" not in shop.recommend("unhappy", include_seen=True)["item"]
    assert "unhappy" not in shop.audience_for("scarf", 100, include_seen=True)["user"]


def test_an_audience_goes_on_with_the_most_active_users_and_says_so(shop):
    table = shop.audience_for("scarf", 2)
    assert table["rank", "user", "source"].rows() == [(1, "cold", "item-knn"), (2, "busy", "activity")]
    assert table["score"][1] == 5
    assert "winter0" in shop.audience_for("scarf", 20, include_seen=True)["user"]


def test_trending_items_are_those_bought_lately_and_take_the_filters(shop):
    table = shop.trending(2)
    assert table.columns == ["rank", "item", "score", "source"]
    assert table["item", "source"].rows() == [("hat", "trending"), ("lotion", "trending")]
    assert shop.trending(1, exclude="hat")["item"].to_list() == ["lotion"]
    with pytest.raises(lm.InputError, match="Unknown option 'only_seen'"):
        shop.trending(only_seen=True)


def test_without_times_the_popular_items_stand_in_for_trending_ones(caplog):
    table = lm.fit(ROWS.drop("time"), "item-knn").trending(1)
    assert table["item", "source"].rows() == [("gloves", "popular")]
    assert "no times" in caplog.text
