"""Factors and weights come out under the caller's ids, and give the model's scores again."""

import numpy as np
import polars as pl
import pytest

import likemind as lm
from tests import toy

EVENTS = toy.ratings().select(pl.col("user", "item").str.slice(1).cast(pl.Int64))


@pytest.mark.parametrize("model", ["als", "spectral", "bayes-mf"])
def test_the_dot_product_of_two_vectors_is_the_score(model):
    recommender = lm.fit(toy.dataset(), model)
    users, items = recommender.factors(["u9", "u4"])
    assert users["user"].to_list() == ["u9", "u4"]
    products = users["vector"].to_numpy() @ items["vector"].to_numpy().T
    scored = recommender.score(
        users.select("user").join(items.select("item"), how="cross", maintain_order="left")
    )
    np.testing.assert_allclose(products.ravel(), scored["score"], atol=1e-4)
    assert recommender.factors().users.height == 120


@pytest.mark.parametrize("model", ["ease", "item-knn"])
def test_an_items_weights_are_the_scores_of_a_history_of_that_item(model):
    recommender = lm.fit(EVENTS, model)
    every = recommender.item_weights(None)
    assert every.schema == {"item": pl.Int64, "other": pl.Int64, "weight": pl.Float32}
    weights = every.filter(item=17).head(5)
    listed = recommender.recommend(history=[17], n=5)
    assert weights["other"].to_list() == listed["item"].to_list()
    np.testing.assert_allclose(weights["weight"], listed["score"], rtol=1e-4)
    assert recommender.item_weights(3).equals(every.group_by("item", maintain_order=True).head(3))


def test_a_blend_gives_those_of_its_members_and_a_model_without_any_says_where_to_get_them():
    blend = lm.fit(EVENTS, lm.Blend(members="user-knn,ease,als", rounds=1, steps=5))
    assert blend.item_weights().equals(blend.using("ease").item_weights())
    assert blend.factors().items.equals(blend.using("als").factors().items)
    with pytest.raises(lm.InputError, match=r"user-knn has no factors.*using\('als'\)"):
        blend.using("user-knn").factors()
    with pytest.raises(lm.InputError, match=r"no weights between items.*using\('ease'\)"):
        blend.using("user-knn").item_weights()
