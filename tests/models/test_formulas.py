"""The list models agree with their formulas, worked out densely."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import polars as pl
import pytest
from scipy.linalg import lapack

import likemind as lm
from likemind.data.cells import Cells
from likemind.data.queries import Queries
from likemind.models.core import gram, neighbors
from likemind.models.related.text_index import TextIndex
from tests import toy


@pytest.fixture(scope="module")
def data():
    return lm.read(toy.ratings())


def scores_and_votes(model, data):
    """Every score, the votes that the model learned from, and the votes of the same users as queries."""
    model = model.resolve_defaults(data)
    cells = Cells.repeated(np.arange(len(data.items)), len(data.users))
    scores = model.score(model.fit(data), Queries.of_users(data.events)).at(cells)
    asked = data.histories.matrix(model.votes(data.events)).toarray().astype(np.float64)
    return scores.reshape(len(data.users), -1), np.maximum(asked, 0), asked


def pruned(weights, k):
    np.fill_diagonal(weights, 0)
    return weights * (weights >= np.sort(weights, axis=1)[:, [-k]])


def test_ease(data):
    scores, votes, asked = scores_and_votes(lm.EASE(regularization=9, dropout=0.5, user_spread=1), data)
    lengths = (votes > 0).sum(axis=1, keepdims=True)
    pairs = votes.T @ (votes * np.exp(np.average(np.log(lengths), weights=lengths)) / lengths)
    precision = np.linalg.inv(pairs + np.diag(9 + 0.5 * pairs.diagonal()))
    dislikes, users = (asked < 0).sum(axis=0), (asked != 0).sum(axis=0)
    approval = 1 - (dislikes + 10 * dislikes.sum() / users.sum()) / (users + 10)
    np.testing.assert_allclose(
        scores, asked @ (np.eye(len(pairs)) - precision / precision.diagonal()) * approval**0.5, atol=1e-5
    )


def test_compact_ease_is_within_half_a_step_of_each_weight(data):
    exact, compact = (lm.fit(data, lm.EASE(compact=compact, items=25)) for compact in (False, True))
    assert compact.ranker.arrays["weights"].itemsize == 1
    half_steps = np.abs(exact.ranker.arrays["weights"]).max(axis=1) / 254
    scores, _, asked = scores_and_votes(exact.model, data)
    errors = np.abs(scores_and_votes(compact.model, data)[0] - scores)
    assert (errors <= (np.abs(asked[:, :25]) @ half_steps)[:, None] + 1e-6).all()
    both = exact.item_weights(None).join(compact.item_weights(None), on=["item", "other"])
    np.testing.assert_allclose(both["weight_right"], both["weight"], atol=1.001 * half_steps.max())


@pytest.mark.parametrize(("shared", "lone"), [(30, 0), (30, 1), (30, 700), (0, 700), (0, 1)])
def test_items_with_one_user_are_inverted_as_any_other(shared, lone):
    random = np.random.default_rng(0)
    votes = random.random((400, shared + lone), np.float32) * (np.arange(shared + lone) < shared)
    owners = (400 * random.random(lone) ** 2).astype(int)
    votes[owners, shared + np.arange(lone)] = random.choice([0, 0.3, 1, 2], lone)
    pairs, penalties = votes.T @ votes, 1 + random.random(shared + lone, np.float32)
    expected, found = np.linalg.inv(pairs.astype(np.float64) + np.diag(penalties)), np.tril(pairs)
    gram.invert(found, penalties, np.count_nonzero(votes, axis=0))
    np.testing.assert_allclose(np.tril(found), np.tril(expected), atol=1e-5)


@pytest.mark.parametrize("size", [gram.TILE + 1, 3 * gram.TILE - 7])
def test_the_inverse_in_tiles_is_as_exact_as_lapacks(size):
    votes = np.random.default_rng(0).random((400, size), np.float32)
    pairs = votes.T @ votes
    expected = np.linalg.inv(pairs.astype(np.float64) + np.eye(size))
    by_lapack = lapack.spotri(
        lapack.spotrf(pairs + np.eye(size, dtype=np.float32), lower=True)[0], lower=True
    )[0]
    found = np.tril(pairs)
    gram.invert(found, np.ones(size, np.float32), np.full(size, 400))
    assert np.abs(np.tril(found - expected)).max() < 3 * np.abs(np.tril(by_lapack - expected)).max()


def test_item_knn_is_the_pruned_cosine(data):
    scores, votes, asked = scores_and_votes(lm.ItemKNN(k=7, shrinkage=0, popularity_penalty=0.5), data)
    unit = votes / np.linalg.norm(votes, axis=0)
    np.testing.assert_allclose(scores, asked @ pruned(unit.T @ unit, 7), atol=1e-5)


def test_graph_is_a_random_walk(data):
    scores, votes, asked = scores_and_votes(
        lm.Graph(k=9, popularity_penalty=0.4, item_spread=1, user_spread=1), data
    )
    walk = (votes / votes.sum(axis=0)).T @ (votes / votes.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(scores, asked @ pruned(walk / votes.sum(axis=0) ** 0.4, 9), atol=1e-5)


@pytest.mark.parametrize("exact", [True, False])
def test_user_knn(data, exact):
    scores, votes, asked = scores_and_votes(lm.UserKNN(k=6, sharpness=2, exact=exact), data)
    lengths = np.linalg.norm(votes, axis=1, keepdims=True)
    is_neighbor = pruned(votes @ votes.T / lengths / lengths.T, 6) > 0
    cosines = np.maximum(asked @ votes.T / lengths / lengths.T, 0) * is_neighbor
    np.testing.assert_allclose(scores, lengths * cosines**2 @ votes, atol=1e-4)


@pytest.mark.parametrize("exact", [True, False])
def test_users_of_one_item_get_the_same_neighbors_together_as_alone(exact):
    players = lm.sample(players=150)
    users = players.events.rows
    is_kept = (np.diff(users, prepend=-1) > 0) | (users % 2 == 0)
    data = replace(players, events=players.events.keep(is_kept))
    assert (data.histories.lengths == 1).sum() > 70
    recommender = lm.fit(data, lm.UserKNN(k=10, exact=exact))
    alone = pl.concat(recommender.recommend(user, 3) for user in data.users.text)
    toy.assert_same_lists(recommender.recommend(n=3), alone)


def test_approximate_pearson_is_exact_while_no_list_is_capped(data):
    toy.assert_same_lists(*(lm.fit(data, lm.UserPearson(exact=exact)).recommend() for exact in (True, False)))


def test_the_approximate_search_needs_no_room_for_more_neighbors_than_there_are_users(data):
    fitted = lm.fit(data, lm.UserKNN(k=200_000, exact=False)).ranker
    assert fitted.model.neighbors(fitted.arrays, Queries.of_users(data.events))[0].numbers.shape[1] <= len(
        data.users
    )


def test_large_data_is_searched_approximately_and_says_so(data, monkeypatch, caplog):
    monkeypatch.setattr(neighbors, "EXACT_OVERLAPS", 1000)
    monkeypatch.setattr(neighbors, "EXACT_USERS", 100)
    monkeypatch.setattr(neighbors, "SAMPLED_USERS", (15, 15))
    with caplog.at_level("INFO", "likemind"):
        recommender = lm.fit(data, lm.UserKNN(k=10))
    assert "approximately" in caplog.text
    assert recommender.ranker.arrays["item_users"].nnz < len(data.histories.items) * 0.6
    best = recommender.recommend(n=1)
    assert (
        np.mean([int(user[1:]) % 4 == toy.genre_of(item) for user, item in best["user", "item"].rows()])
        > 0.95
    )


def test_spectral(data):
    scores, votes, asked = scores_and_votes(lm.Spectral(factors=4), data)
    degrees = np.sqrt(votes.sum(axis=0))
    vectors = np.linalg.svd(votes / np.sqrt(votes.sum(axis=1, keepdims=True)) / degrees)[2][:4]
    np.testing.assert_allclose(scores, asked / degrees @ vectors.T @ vectors * degrees, atol=2e-3)


def test_als_solves_for_a_user_with_dislikes_aiming_at_minus_one(data):
    model = lm.ALS(factors=6, confidence=3, regularization=2).resolve_defaults(data)
    scores, _, asked = scores_and_votes(model, data)
    factors = model.fit(data)["item_factors"].astype(np.float64)
    for row, votes in zip(scores, asked, strict=True):
        system = factors.T @ ((1 + 3 * np.abs(votes))[:, None] * factors) + 2 * np.eye(6)
        user = np.linalg.solve(system, factors.T @ (3 * votes + (votes > 0)))
        np.testing.assert_allclose(row, factors @ user, atol=1e-3)


def test_als_with_more_factors_than_users_and_no_penalty_fits_the_data_exactly():
    data = lm.read(pl.DataFrame({"user": [1, 1, 2, 2, 3], "item": [1, 2, 2, 3, 1]}))
    scores, votes, _ = scores_and_votes(lm.ALS(factors=64, regularization=1e-4, iterations=100), data)
    np.testing.assert_allclose(scores, votes > 0, atol=0.01)


def test_als_refits_from_its_earlier_factors_under_new_item_numbers():
    rows = toy.ratings(users=400)
    earlier = lm.read(rows.filter(pl.col("item") != "i3").head(5000))
    later = lm.read(rows)
    fitted = lm.fit(earlier, lm.ALS(factors=4, iterations=3)).ranker
    kept = fitted.arrays["item_factors"].copy()
    converged = fitted.model.with_params(iterations=40)
    cells = Cells.repeated(np.arange(len(later.items)), len(later.users))

    def error(arrays):
        scores = [
            converged.score(one, Queries.of_users(later.events)).at(cells)
            for one in (arrays, converged.fit(later))
        ]
        return np.abs(scores[0] - scores[1]).mean()

    one_cold_pass = fitted.model.with_params(iterations=1).fit(later)
    assert error(fitted.refit(later, earlier).arrays) < error(one_cold_pass) / 4
    assert np.array_equal(fitted.arrays["item_factors"], kept)


def test_content():
    data = toy.dataset()
    scores, _, asked = scores_and_votes(lm.Content(borrowing=0), data)
    vectors = TextIndex.of(data.catalog).vectors.rows.toarray()
    np.testing.assert_allclose(scores, asked @ vectors @ vectors.T, atol=1e-4)

    arrays = lm.fit(data, "content").ranker.arrays
    borrowed = (arrays["links"] @ arrays["lenders"].T).toarray()
    with_borrowing, _, _ = scores_and_votes(lm.Content(), data)
    np.testing.assert_allclose(with_borrowing - scores, asked @ borrowed, atol=1e-4)
    assert borrowed.any()


@pytest.mark.parametrize("backward", [0, 0.5])
def test_sequence_links_what_came_within_the_window(backward):
    items = ["a", "b", "c", "d", "e", "a", "b"]
    rows = pl.DataFrame(
        {"user": [1] * 5 + [2] * 2, "item": items, "time": 10**9 + np.array([0, 1, 2, 3, 4, 9, 9])}
    )
    weights = lm.fit(rows, lm.Sequence(window=2, backward=backward, popularity_penalty=0)).item_weights(None)
    expected = {}
    for (first, source), (second, target) in permutations(enumerate("abcde"), 2):
        if abs(second - first) <= 2:
            together = {source, target} == {"a", "b"}  # at one moment, for the second user
            strength = (1 if second > first else backward) / (1 + abs(second - first)) ** 0.5 + together
            if strength:
                expected[source, target] = strength / (items.count(source) + 5)
    assert {(item, other): weight for item, other, weight in weights.rows()} == pytest.approx(expected)


def test_sequence_follows_order_not_item_numbers():
    random = np.random.default_rng(0)
    ring = random.permutation(40)
    rows = [(user, ring[(user + step) % 40], 10**9 + step) for user in range(80) for step in range(6)]
    recommender = lm.fit(pl.DataFrame(rows, ["user", "item", "timestamp"], orient="row"), "sequence")
    assert recommender.recommend(n=1)["item"].to_list() == [ring[(user + 6) % 40] for user in range(80)]


def test_times_a_nanosecond_apart_keep_their_order():
    times = pl.Series([1_700_000_000_000_000_000 + step for step in (2, 0, 1, 1)]).cast(pl.Datetime("ns"))
    data = lm.read(pl.DataFrame({"user": "u", "item": list("abcd"), "time": times}))
    assert data.histories.ages.tolist() == [0, 3, 1.5, 1.5]


def test_bayes_mf_recovers_planted_factors():
    random = np.random.default_rng(0)
    truth = 20 + random.standard_normal((200, 2)) @ random.standard_normal((2, 60))
    users, items = np.indices(truth.shape).reshape(2, -1)
    rows = pl.DataFrame(
        {"user": users, "item": items, "rating": truth.ravel() + random.normal(0, 0.3, truth.size)}
    )
    train = random.random(truth.size) < 0.4
    predictions = lm.fit(lm.read(rows.filter(train), feedback="ratings"), "bayes-mf").predict(
        rows.filter(~train)
    )
    assert np.std(predictions["prediction"].to_numpy() - truth.ravel()[~train]) < 0.2


@pytest.mark.parametrize(
    ("model", "missing"), [("sequence", "times"), ("content", "items="), ("content-ridge", "genres")]
)
def test_a_model_names_what_the_data_lacks(model, missing):
    with pytest.raises(lm.InputError, match=missing):
        lm.fit(toy.ratings().drop("timestamp"), model)
