"""A blend that foresees the next item reads order where there is some, and only there."""

import polars as pl
import pytest

import likemind as lm
from likemind.models.blend import model
from likemind.recommender.single_models import single_models
from tests import toy


@pytest.fixture(scope="module")
def blend():
    return lm.fit(toy.dataset(), lm.Blend(members="sequence,graph,user-knn,ease", holdout="last-basket"))


def test_a_typed_history_gets_the_list_and_the_reasons_of_ease(blend):
    typed = {"i1": 5, "i7": 4, "i20": 1}
    ease = lm.fit(toy.dataset(), single_models(blend.ranker)[-1].model)
    lists = [one.recommend(history=typed, explain=True).drop("source") for one in (blend, ease)]
    assert lists[0]["item", "score", "reason"].equals(lists[1]["item", "score", "reason"])


def test_a_typed_history_beyond_the_items_of_ease_gets_the_list_of_the_graph():
    data = toy.dataset()
    members = [lm.Sequence(), lm.EASE(items=20), lm.Graph()]
    blend = lm.fit(data, lm.Blend(members=members, holdout="last-basket", rounds=1, steps=50))
    typed = data.items.text[[0, 40, 50]].to_list()
    lists = [one.recommend(history=typed)["item", "score"] for one in (blend, lm.fit(data, "graph"))]
    assert lists[0].equals(lists[1])


def test_a_history_with_times_gets_the_blends_list(blend):
    dated = blend.recommend(history=toy.ratings().filter(pl.col("user") == "u5").drop("user"))
    toy.assert_same_lists(dated, blend.recommend("u5"))
    assert not dated["score"].equals(blend.using("ease").recommend("u5")["score"])


def test_a_long_history_is_still_explained_by_its_items(blend, monkeypatch):
    monkeypatch.setattr(model, "LONG_HISTORY", 3)
    assert blend.explain("u5", blend.recommend("u5")["item"][0]).evidence.columns[0] == "item"
