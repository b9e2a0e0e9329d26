"""What `content` learns from the used items."""

import polars as pl
import pytest

import likemind as lm


@pytest.fixture(scope="module")
def data():
    """Whoever buys a razor buys blades, and whoever buys a brush buys paint. The two share no word."""
    kinds = ("razor", "blades", "brush", "paint")
    items = [(f"{kind}{number}", f"{kind} model{kind}{number}") for kind in kinds for number in range(5)]
    rows = [
        (f"{first}-buyer{user}", f"{kind}{(user + shift) % 4}")
        for first, second in (kinds[:2], kinds[2:])
        for user in range(12)
        for shift, kind in enumerate((first, second))
    ]
    return lm.read(
        pl.DataFrame(rows, ["user", "item"], orient="row"),
        items=pl.DataFrame(items, ["item", "title"], orient="row"),
    )


def test_a_new_item_borrows_the_users_of_its_look_alikes(data):
    for model in ("content", "ease"):
        recommender = lm.fit(data, model)
        table = recommender.recommend(history=["razor0"], only_new=True)
        assert set(table.filter(source="content")["item"]) == {"razor4", "blades4"}
        assert (
            recommender.explain(item="blades4", history=["razor0", "brush0"]).evidence["item"][0] == "razor0"
        )
