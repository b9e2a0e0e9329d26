"""What every model makes of ratings and amounts, usual and extreme."""

import numpy as np
import polars as pl
import pytest

import likemind as lm
from likemind.models import MODELS, get_model
from tests import toy
from tests.recommender.contract.fitted import (
    ROWS,
    every_model,
    fit,
    fitted,
    personal_models,
)

EXTREMES = {
    "one user with one item": ROWS.head(1),
    "one item": ROWS.filter(item="i0"),
    "a user whose ratings are all 0": ROWS.head(200).with_columns(
        rating=pl.col("rating") * (pl.col("user") != "u0")
    ),
    "equal ratings": ROWS.head(60).with_columns(rating=3.0),
    "a long tail": ROWS.head(400).with_columns(plays=10 ** pl.col("rating")).drop("rating"),
    "unplayed games": ROWS.head(300).with_columns(hours=pl.col("rating") // 4).drop("rating"),
}


@every_model
@pytest.mark.parametrize("case", EXTREMES)
def test_scores_and_predictions_are_finite(name, case):
    data = toy.dataset(EXTREMES[case])
    if get_model(name).missing_requirement(data):
        with pytest.raises(lm.InputError, match="needs"):
            fit(name, data)
        return
    recommender = fit(name, data)
    lists = recommender.recommend(data.users.text[:3], explain=True)
    pairs = pl.DataFrame(
        {"user": [data.users.text[0]] * 3 + ["nobody"], "item": ["i0", "i61", "nothing", "i0"]}
    )
    numbers = [
        *lists["score"],
        *lists.get_column("prediction", default=[]),
        *recommender.predict(pairs)["prediction"],
    ]
    assert lists.height >= 10
    assert np.isfinite(numbers).all()


@personal_models
def test_planted_tastes_are_found(name):
    best = fitted(name).recommend(n=1)
    assert (
        np.mean([int(user[1:]) % 4 == toy.genre_of(item) for user, item in best["user", "item"].rows()])
        > 0.85
    )


@personal_models
def test_a_disliked_item_counts_for_less_and_is_never_the_reason(name):
    for liked, disliked in ((0, 1), (1, 0)):
        history = {
            f"i{genre * 15 + n}": stars for genre, stars in ((liked, 5), (disliked, 1)) for n in range(5)
        }
        table = fitted(name).recommend(history=history, n=62, explain=True)
        genres = np.array([toy.genre_of(item) for item in table["item"]])
        assert np.flatnonzero(genres == liked).mean() < np.flatnonzero(genres == disliked).mean()
        assert (
            not table["reason"]
            .str.contains(f"Title ({'|'.join(str(disliked * 15 + n) for n in range(5))})\\b")
            .any()
        )


@every_model
def test_rescaled_ratings_rank_alike(name):
    rows = ROWS.with_columns(rating=(pl.col("rating") - 1).replace(4, 5))
    five, one = (
        fit(name, toy.dataset(rows.with_columns(pl.col("rating") / top))).recommend() for top in (1, 5)
    )
    in_stars = (pl.col("source") != "popular") & MODELS[name].predicts
    toy.assert_same_lists(five, one.with_columns(pl.col("score") * pl.when(in_stars).then(5).otherwise(1)))
