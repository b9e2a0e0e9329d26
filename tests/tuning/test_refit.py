"""A refit reuses what the search found, and is tested on rows that neither side has seen."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import likemind as lm
from likemind.data.entries import DAY
from likemind.data.overlap import shared_entries
from likemind.tuning import refit, refit_guard
from tests import toy


def with_junk(rows):
    """Every user also gives five stars to twenty items at random."""
    random = np.random.default_rng(0)
    users = rows["user"].unique(maintain_order=True)
    junk = [(user, f"i{item}", 5.0, 1_700_000_000) for user in users for item in random.permutation(60)[:20]]
    return pl.concat([rows, pl.DataFrame(junk, rows.schema, orient="row")])


def test_a_refit_of_one_model_is_a_fit_on_the_new_data():
    grown = toy.dataset(toy.ratings(users=160))
    refitted = refit.refit(lm.fit(toy.dataset(), lm.ItemKNN(k=7)), grown)
    toy.assert_same_lists(refitted.recommend("u150"), lm.fit(grown, lm.ItemKNN(k=7)).recommend("u150"))


def test_a_refit_of_autos_blend_keeps_its_network_and_learns_new_items():
    blend = lm.fit(toy.dataset(), lm.Blend(members="graph,ease", rounds=1, steps=50))
    earlier = replace(blend, model=lm.Auto())
    rows = toy.ratings(users=160)
    fans = [(f"u{user}", "novelty", 5.0, 1_700_000_000) for user in range(4, 160, 4)]
    refitted = refit.refit(
        earlier, toy.dataset(pl.concat([rows, pl.DataFrame(fans, rows.schema, orient="row")]))
    )
    assert refitted.ranker.arrays["networks"] is earlier.ranker.arrays["networks"]
    assert "novelty" in refitted.recommend("u0")["item"]


@pytest.mark.parametrize(
    ("factor", "same_kind", "outdated"),
    [(0.7, True, False), (0.6, True, True), (1.6, True, True), (0.95, False, False), (0.8, False, True)],
)
def test_settings_go_stale_when_the_data_changes_much_in_size_or_in_kind(factor, same_kind, outdated):
    data = toy.dataset()
    basis = refit.TuningBasis.of(data)
    basis = basis._replace(interactions=int(factor * basis.interactions))
    assert (basis if same_kind else basis._replace(holdout="random")).is_outdated(data) == outdated


@pytest.mark.parametrize(
    ("holdout", "days", "moved_on"),
    [("latest-period", 13, False), ("latest-period", 15, True), ("last-basket", 15, False)],
)
def test_a_network_for_the_coming_weeks_is_trained_again_after_two(holdout, days, moved_on):
    data = toy.dataset(toy.ratings().with_columns(timestamp=1_600_000_000 + 20_000 * pl.int_range(pl.len())))
    basis = refit.TuningBasis.of(data)
    basis = basis._replace(holdout=holdout, latest_time=basis.latest_time - days * DAY)
    assert basis.has_moved_on(data) == moved_on


@pytest.mark.parametrize("model", ["ease", "user-knn"])
def test_growth_passes_the_guard_and_junk_does_not(model):
    earlier = lm.fit(toy.dataset(), model)
    assert refit_guard.harm_of_new_data(earlier, toy.dataset(toy.ratings(users=240))) is None
    harm = refit_guard.harm_of_new_data(earlier, toy.dataset(with_junk(toy.ratings())))
    assert harm.new.mean() < 0.9 * harm.old.mean()


def test_neither_side_of_the_guard_is_fitted_on_a_pair_that_scores_it():
    grown = toy.dataset(toy.ratings(users=240))
    test = refit_guard._DataTest.of(toy.dataset(), grown)
    targets = test.fold.targets
    users = grown.users.text[test.fold.queries.users[targets.rows]]
    held_out = lm.read(pl.DataFrame({"user": users, "item": grown.items.text[targets.items]}))
    assert shared_entries(held_out, toy.dataset()).sum() > 100
    assert not shared_entries(held_out, test.old_train).any()
    assert not shared_entries(held_out, test.fold.train).any()


def test_a_model_that_follows_trends_is_not_held_back_when_they_move():
    rows = toy.ratings().with_columns(timestamp=1_600_000_000 + 3600 * pl.int_range(pl.len()))
    newcomers = toy.ratings(users=400, seed=1).filter(pl.col("item").is_in([f"i{n}" for n in range(8)]))
    newcomers = newcomers.with_columns(
        user="new " + pl.col("user"), timestamp=pl.lit(1_700_000_000, pl.Int64)
    )
    earlier = lm.fit(toy.dataset(rows), lm.Trending(half_life=90))
    assert refit_guard.harm_of_new_data(earlier, toy.dataset(pl.concat([rows, newcomers]))) is None


@pytest.mark.parametrize(
    ("earlier", "found", "kept"), [("ease", "popular", "ease"), ("popular", "ease", "ease")]
)
def test_a_new_search_replaces_the_settings_unless_it_does_clearly_worse(monkeypatch, earlier, found, kept):
    searched = []

    def search(data, auto):
        searched.append(len(data.users))
        return lm.fit(data, found)

    monkeypatch.setattr(refit_guard, "fit_recommender", search)
    monkeypatch.setattr(refit_guard, "FEWEST_TESTED", 30)
    data = toy.dataset(toy.ratings(users=400))
    result = refit_guard.retune(lm.fit(toy.dataset(), earlier), data, lm.Auto(next_item=False))
    assert result.ranker.model.name == kept
    assert result.data is data
    assert searched == [360]
