"""The two founding methods give their published check values, and agree with their definitions."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import Ridge

import likemind as lm
from likemind.models.core.linalg import tfidf
from tests import toy

CLASSIC = {"k": 10, "min_neighbors": 5, "min_overlap": 5, "shrinkage": 0, "negatives": True}


def pearson_by_the_book(table, user, item, k, min_neighbors, min_overlap, shrinkage, negatives):
    neighbors = []
    for other, theirs in enumerate(table):
        shared = ~np.isnan(theirs + table[user])
        x, y = table[user, shared], theirs[shared]
        if other != user and not np.isnan(theirs[item]) and len(x) >= min_overlap and np.ptp(x) and np.ptp(y):
            similarity = np.corrcoef(x, y)[0, 1] * len(x) / (len(x) + shrinkage)
            if (abs(similarity) if negatives else similarity) > 1e-9:
                neighbors.append((similarity, theirs[item] - np.nanmean(theirs)))
    neighbors = sorted(neighbors, key=lambda one: -round(abs(one[0]), 9))[:k]
    if len(neighbors) < min_neighbors:
        return None
    return np.nanmean(table[user]) + sum(s * d for s, d in neighbors) / sum(abs(s) for s, _ in neighbors)


@given(st.integers(0, 999), st.booleans(), st.booleans(), st.sampled_from([0, 10]), st.sampled_from([1, 4]))
def test_user_pearson_follows_its_definition(seed, hours, negatives, shrinkage, k):
    random = np.random.default_rng(seed)
    values = random.choice([0.1, 0.3, 7, 40] if hours else [0.0, 1, 2, 5], (16, 9))
    users, items = np.nonzero((random.random(values.shape) < 0.7) | (np.arange(9) == 0))
    data = lm.read(
        pl.DataFrame({"user": users, "item": items, "hours" if hours else "rating": values[users, items]})
    )
    table = np.full(values.shape, np.nan)
    table[users, items] = np.log(values[users, items] / 0.1) if hours else values[users, items]
    settings = {
        "k": k,
        "min_neighbors": min(k, 2),
        "min_overlap": 3,
        "shrinkage": shrinkage,
        "negatives": negatives,
    }
    pairs = pl.DataFrame(
        [(user, item) for user in range(4) for item in range(9)], ["user", "item"], orient="row"
    )
    for user, item, prediction, source in lm.fit(data, lm.UserPearson(**settings)).predict(pairs).rows():
        expected = pearson_by_the_book(table, user, item, **settings)
        assert source == ("popular" if expected is None else "user-pearson")
        if expected is not None:
            expected = np.clip(0.1 * np.exp(expected), 0.1, 40) if hours else np.clip(expected, 0, 5)
            assert prediction == pytest.approx(expected, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("idle", [0, 2000], ids=["small catalog", "large catalog"])
@pytest.mark.parametrize("odd", [0, 0.123], ids=["half stars", "any rating"])
def test_user_pearson_lists_a_stranger_by_the_definition(idle, odd):
    random = np.random.default_rng(0)
    table = np.where(random.random((30, 25)) < 0.5, random.integers(1, 11, (30, 25)) / 2, np.nan)
    table[-1] = np.minimum(table[-1] + odd * random.random(25), 5)
    users, items = np.nonzero(~np.isnan(table[:-1]))
    rows = {"user": users, "item": items, "rating": table[users, items]}
    settings = {"k": 4, "min_neighbors": 2, "min_overlap": 3, "shrinkage": 5, "negatives": True}
    data = lm.read(rows, items={"item": range(25 + idle), "genres": ["any"] * (25 + idle)})
    history = {item: rating for item, rating in enumerate(table[-1]) if rating > 0}
    listed = lm.fit(data, lm.UserPearson(**settings)).recommend(history=history, n=25, exclude=[0])
    expected = {
        item: pearson_by_the_book(table, 29, item, **settings) for item in set(range(1, 25)) - set(history)
    }
    found = dict(listed.filter(source="user-pearson")["item", "score"].rows())
    assert len(found) > 5
    assert found == pytest.approx({item: score for item, score in expected.items() if score is not None})


def test_user_pearson_check_values(real_data):
    recommender = lm.fit(real_data / "ml-100k/ua.base", lm.UserPearson(**CLASSIC))
    predictions = recommender.predict(pl.DataFrame({"user": [1, 1, 1], "item": [20, 61, 155]}))
    assert predictions["prediction"].to_list() == pytest.approx([3.6793, 4.4339, 2.7466], abs=5e-5)
    why = recommender.explain(1, 20)
    assert why.evidence.columns == [
        "user",
        "rating",
        "mean",
        "difference",
        "similarity",
        "weight",
        "contribution",
    ]
    assert why.evidence.height == 10
    assert why.base + why.evidence["contribution"].sum() == pytest.approx(3.6793, abs=5e-5)


def test_user_pearson_ranks_on_unclipped_values(real_data):
    top = lm.fit(real_data / "ml-100k/ua.base", lm.UserPearson(**CLASSIC)).recommend(n=1)
    assert top["score"].max() > 5 == top["prediction"].max()


def test_content_ridge_is_a_ridge_for_each_user():
    genres = ["Action|Drama", "Drama", "Action|Puzzle|Racing", "Racing", "Puzzle|Drama"]
    catalog = toy.catalog().with_columns(genres=pl.Series(np.resize(genres, toy.catalog().height)))
    flags = np.array([[genre in text for genre in toy.GENRES] for text in catalog["genres"]])
    vectors, rows = TfidfTransformer().fit_transform(flags).toarray(), toy.ratings()
    mine = rows.filter(user="u3")
    ridge = Ridge(alpha=2).fit(vectors[[int(item[1:]) for item in mine["item"]]], mine["rating"])
    recommender = lm.fit(lm.read(rows, items=catalog), lm.ContentRidge(alpha=2))
    predictions = recommender.predict(catalog.select(pl.lit("u3").alias("user"), "item"))
    np.testing.assert_allclose(predictions["prediction"], ridge.predict(vectors).clip(1, 5), atol=1e-5)


def test_toy_story_check_vector(real_data):
    data = lm.read(real_data / "ml-100k/ua.base")
    matrix, names = data.catalog.genres
    vector = tfidf(matrix)[data.items.find([1])].toarray()[0]
    expected = {"Animation": 0.74066017, "Children's": 0.57387209, "Comedy": 0.34941857}
    assert {names[genre]: vector[genre] for genre in np.flatnonzero(vector)} == pytest.approx(
        expected, abs=1e-8
    )


def test_content_ridge_check_errors(real_data):
    models = [lm.ContentRidge(alpha=7), lm.ContentRidge(alpha=1)]
    table = lm.evaluate(
        real_data / "ml-100k/ua.base", models, test=real_data / "ml-100k/ua.test", count_all=True
    )
    assert table["rmse"].to_list()[1:] == pytest.approx([1.02452, 1.04976], abs=5e-6)
    assert table["precision"][0] > table["precision"][1]


def test_content_ridge_keeps_the_genres_and_id_gaps_of_movielens_1m(real_data):
    recommender = lm.fit(real_data / "ml-1m", "content-ridge")
    assert set(recommender.explain(1, 1).evidence["genre"]) == {"Animation", "Children's", "Comedy"}
    last = recommender.recommend(1, allow=[3952])
    assert last.select("item", "title", "source").row(0) == ("3952", "Contender, The (2000)", "content-ridge")
