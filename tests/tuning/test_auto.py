"""`auto` chooses well, says what it chose, and repeats."""

import numpy as np
import polars as pl
import pytest

import likemind as lm
from likemind.tuning import budget
from tests import toy


@pytest.fixture(scope="module")
def auto():
    return lm.fit(lm.sample(), lm.Auto(effort="quick"))


def test_it_reports_its_choice_beside_popular(auto, tmp_path):
    scores = auto.quality["ndcg"]
    assert scores["auto"] == max(scores.values()) > 1.4 * scores["popular"]
    assert auto.quality["rmse"]["auto"] <= auto.quality["rmse"]["popular"]
    assert auto.ranker.model.name in auto.quality["chosen"]
    auto.save(tmp_path / "model")
    assert lm.load(tmp_path / "model").quality == auto.quality


def test_it_repeats(auto):
    assert lm.fit(lm.sample(), lm.Auto(effort="quick")).recommend().equals(auto.recommend())


def test_a_blend_draws_after_the_filters_and_goes_on_past_its_candidates():
    blend = lm.fit(lm.sample(), lm.Blend(members="ease,graph", rounds=1))
    long = blend.recommend(1, 300)
    toy.assert_same_lists(blend.recommend(1, 90), long.head(90))
    first_stage = blend.using("ease").recommend(1, 300).filter(source="ease")
    beyond = first_stage.join(long.head(100), on="item", how="anti", maintain_order="left")["item"]
    assert len(beyond) > 10
    assert long["item"][100 : 100 + len(beyond)].to_list() == beyond.to_list()
    deep = blend.recommend(1, 5, allow=beyond)
    assert deep["source"].to_list() == ["blend"] * 5
    assert (deep["score"] > 0).all()
    assert blend.recommend(1, 1, allow=long["item"][7])["score"][0] == pytest.approx(
        long["score"][7], rel=1e-4
    )


def test_it_works_on_ten_rows(caplog):
    rows = pl.DataFrame({"user": list("aaabbbccdd"), "item": list("xyzxywxzyv"), "hours": np.arange(1.0, 11)})
    with caplog.at_level("INFO", "likemind"):
        table = lm.fit(rows).recommend("c")
    assert table["item"].to_list() == ["y", "w", "v"]
    assert "too little data" in caplog.text


def test_it_keeps_a_single_model_where_there_is_nothing_to_learn_from():
    recommender = lm.fit(toy.ratings(users=60).drop("timestamp"), lm.Auto(effort="quick"))
    assert recommender.ranker.model.name in {"ease", "graph", "als", "user-knn"}


def test_it_uses_order_where_that_is_all_there_is():
    random = np.random.default_rng(0)
    rows = [
        (user, (start + step) % 50, 10**9 + step)
        for user, start in enumerate(random.integers(50, size=300))
        for step in range(8)
    ]
    data = lm.read(pl.DataFrame(rows, ["user", "item", "timestamp"], orient="row"))
    table = lm.evaluate(data, [lm.Auto(effort="quick"), "ease"], count=1)
    assert table["ndcg"][1] > 0.98 > table["ndcg"][2]


def test_tuning_searches_only_what_was_not_given():
    tuned = lm.fit(lm.sample(), lm.ItemKNN(shrinkage=7), tune=True)
    assert tuned.model.shrinkage == 7
    assert tuned.model != lm.ItemKNN(shrinkage=7).resolve_defaults(lm.sample())
    fresh = lm.evaluate(lm.sample(seed=1), [lm.ItemKNN(shrinkage=7), tuned.model])
    assert fresh["ndcg"][2] > fresh["ndcg"][1]


def test_a_flat_catalog_too_large_for_ease_goes_without_it():
    data = lm.read(pl.DataFrame({"user": np.arange(60_000) // 5, "item": np.arange(60_000) % 30_000}))
    assert "ease" not in [
        model.name for model in budget.candidate_models(data, budget.BUDGETS["normal"], "random")
    ]
