"""Every model answers in the caller's ids."""

import polars as pl

import likemind as lm
from tests import toy
from tests.recommender.contract.fitted import (
    ITEMS,
    ROWS,
    every_model,
    fit,
    fitted,
)


@every_model
def test_only_the_callers_ids_appear(name, tmp_path):
    odd = ["9223372036854775807999", "007", "7", "NA", "a/b", "ゲーム", "caf\u00e9", "-5", "@name"]
    renamed = {f"{side}{number}": text for side in "ui" for number, text in enumerate(odd)}
    rows = ROWS.with_columns(pl.col("user", "item").replace(renamed))
    fit(name, lm.read(rows, items=toy.catalog().with_columns(pl.col("item").replace(renamed)))).save(
        tmp_path / "m"
    )
    recommender = lm.load(tmp_path / "m")
    table = recommender.recommend(odd, 100, include_seen=True)
    assert table["user"].unique(maintain_order=True).to_list() == odd
    assert set(table["item"]) == {renamed.get(item, item) for item in ITEMS}
    assert recommender.recommend(7).equals(recommender.recommend(" 7"))
    assert recommender.recommend(7)["user"][0] == "7" != recommender.recommend("007")["user"][0]
    assert recommender.recommend(7.0).equals(recommender.recommend(7))
    assert recommender.recommend("cafe\u0301").equals(recommender.recommend("caf\u00e9"))


@every_model
def test_a_title_means_the_same_item_in_every_call(name):
    recommender = fitted(name)

    def answers(item):
        pair = pl.DataFrame({"user": ["u0"], "item": [item]})
        return [
            recommender.recommend(history=[item]),
            recommender.recommend("u0", context=item),
            recommender.recommend("u0", allow=item, include_seen=True),
            recommender.similar_items(item),
            recommender.explain("u0", item).evidence,
            recommender.score(pair).drop("item"),
        ]

    assert all(one.equals(other) for one, other in zip(answers("title 21"), answers("i21"), strict=True))
