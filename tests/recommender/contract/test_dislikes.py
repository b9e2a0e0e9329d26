"""A dislike never lifts an item's closest neighbors, and a like never lowers them."""

from functools import cache

import numpy as np
import polars as pl
import pytest

import likemind as lm
from likemind.models import MODELS
from tests import toy
from tests.recommender.contract.fitted import ROWS, every_model, fit, fitted, personal_models

N_NEIGHBORS = 3


@cache
def closest_neighbors(item):
    """By the cosine of who liked them."""
    liked = ROWS.filter(pl.col("rating") >= 4).pivot("item", index="user", values="rating").drop("user")
    table = liked.select(pl.all().is_not_null()).to_numpy().astype(float)
    cosines = table.T @ table[:, liked.columns.index(item)] / np.linalg.norm(table, axis=0)
    return [liked.columns[place] for place in np.argsort(-cosines)[1 : 1 + N_NEIGHBORS]]


def standing(recommender, history, items, without):
    """The mean rank of some items in the whole list, and their mean score by the model itself."""
    table = recommender.recommend(history=history, n=62, exclude=[without], per_series=0)
    rows = table.filter(pl.col("item").is_in(items))
    return rows["rank"].mean(), (rows["score"] * (rows["source"] == recommender.model.name)).mean()


@every_model
@pytest.mark.parametrize("item", ["i1", "i7", "i20", "i50"])
def test_a_dislike_never_lifts_the_closest_neighbors_and_a_like_never_lowers_them(name, item):
    neighbors = closest_neighbors(item)
    tried = {"i2": 5, "i3": 4, "i4": 3, "i9": 4, "i17": 4, "i18": 5, "i21": 3, "i24": 4, "i33": 2, "i47": 4}
    # By text, and by vectors that learn the planted genres, the closest are all others of the item's genre.
    if name in ("content", "transformer"):
        genre = [f"i{toy.genre_of(item) * toy.PER_GENRE + n}" for n in range(toy.PER_GENRE)]
        neighbors = [other for other in genre if other != item and other not in tried]
    history = {other: stars for other, stars in tried.items() if other not in neighbors}
    (liked_rank, liked), (plain_rank, plain), (disliked_rank, disliked) = (
        standing(fitted(name), history | rating, neighbors, item) for rating in ({item: 5}, {}, {item: 1})
    )
    assert disliked <= plain
    if name == "user-pearson":
        return  # a rating changes which users are correlated, and so which items it has an opinion of at all
    assert disliked < liked or not MODELS[name].personal
    assert liked_rank <= plain_rank <= disliked_rank


@personal_models
def test_only_dislikes_give_other_items_or_the_fall_back_with_a_notice(name, caplog):
    loved, hated = (
        fitted(name).recommend(history={f"i{n}": stars for n in range(6)}, n=5, explain=True)
        for stars in (5, 1)
    )
    assert not hated["reason"].str.contains(r"Title [0-5]\b").any()
    if MODELS[name].predicts:
        assert all(toy.genre_of(item) != 0 for item in hated.filter(source=name)["item"])
    else:
        assert name not in set(hated["source"])
        assert "only dislikes" in caplog.text
        assert hated["item"].to_list() != loved["item"].to_list()


@personal_models
def test_a_dislike_among_plain_events_counts_against_the_neighbors(name):
    likes = ROWS.filter(pl.col("rating") >= 4).select("user", "item", "timestamp", event=pl.lit("like"))
    shared = [("i2", "like"), ("i3", "like"), ("i17", "like"), ("i18", "like"), ("i24", "like")]
    rows = [(user, item, 1_700_000_000, event) for user in ("plain", "critic") for item, event in shared]
    rows.append(("critic", "i1", 1_700_000_000, "dislike"))
    log = pl.concat([likes, pl.DataFrame(rows, likes.schema, orient="row")])
    recommender = fit(name, lm.read(log, items=toy.catalog()))
    neighbors = [item for item in closest_neighbors("i1") if item not in dict(shared)]
    plain, critic = (
        recommender.score(pl.DataFrame({"user": user, "item": neighbors}))["score"].to_numpy()
        for user in ("plain", "critic")
    )
    assert (critic <= plain + 1e-6).all()
    assert (critic < plain).any() or MODELS[name].predicts
