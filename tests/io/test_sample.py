"""The built-in catalog and the players simulated from it."""

from importlib.resources import files

import numpy as np
import polars as pl
import pytest

from likemind.data.dataset import About
from likemind.io.sample import sample

GAMES = pl.read_csv(files("likemind.io.known").joinpath("steam_games.csv").read_bytes())
PLAIN_TITLE = pl.col("title").str.to_lowercase().str.replace_all(r"\(tm\)|\(r\)|[\W_]", "")


@pytest.fixture(scope="module", params=[0, 1, 2])
def data(request):
    return sample(request.param)


def hours_of(data):
    return data.histories.matrix(data.histories.values, np.float64).toarray()


def entries(data):
    rows = data.histories
    return rows.rows.tolist(), data.items.take(rows.items).text.to_list(), rows.values.tolist()


def test_a_seed_repeats_its_sample_and_another_does_not():
    assert entries(sample(7)) == entries(sample(7))
    assert entries(sample(7)) != entries(sample(8))


@pytest.mark.parametrize(("seed", "players"), [(0, 1), (-1, 20), (2**70, 300)])
def test_any_seed_gives_numbered_players_who_have_all_played(seed, players):
    data = sample(seed, players)
    assert data.users.text.to_list() == [str(number + 1) for number in range(players)]
    assert (hours_of(data).sum(axis=1) > 0).all()


def test_the_sample_says_what_it_is(data):
    assert data.about == About("Sample players", "games", simulated=True, model_labelled=True)
    assert (data.scale.feedback, data.scale.unit, data.histories.times) == ("amounts", "hours", None)


def test_items_are_the_catalog_titles_with_their_own_genres(data):
    genres = data.catalog.table["genres"].list.join("|")
    assert data.items.text.equals(data.catalog.table["title"])
    assert dict(zip(data.items.text, genres, strict=True)) == dict(GAMES.select("title", "genres").rows())


def test_libraries_run_from_one_game_to_over_a_hundred(data):
    sizes = data.histories.lengths
    assert sizes.min() == 1
    assert sizes.max() > 100
    assert sizes[0] >= 20


def test_hours_are_skewed_tenths_and_some_games_are_unplayed(data):
    hours = data.histories.values
    assert np.array_equal(hours, hours.round(1))
    assert hours.mean() > 1.5 * np.median(hours)
    assert 0.05 < np.mean(hours == 0) < 0.3


def test_famous_games_are_the_popular_ones(data):
    famous = data.items.find(["Dota 2", "Portal 2", "The Elder Scrolls V: Skyrim", "Terraria"])
    assert (data.popularity[famous] > 5 * np.median(data.popularity)).all()


def test_players_of_one_total_war_play_another_more_than_other_strategy_games(data):
    titles = ["Empire: Total War", "Total War: Shogun 2", "XCOM: Enemy Unknown"]
    empire, shogun, xcom = (hours_of(data)[:, data.items.find(titles)] > 0).T
    assert shogun[empire].mean() > 1.3 * xcom[empire].mean()


def test_players_spend_longer_on_the_genres_that_they_buy(data):
    rows, genres = data.histories.keep(data.histories.used), data.catalog.genres.matrix.toarray()
    shares = rows.matrix(1 / rows.lengths[rows.rows]) @ genres
    leaning = ((shares - shares.mean(axis=0))[rows.rows] * genres[rows.items]).sum(axis=1)
    assert np.corrcoef(leaning, rows.ratings)[0, 1] > 0.2


def test_most_players_share_five_games_with_ten_others(data):
    played = (hours_of(data) > 0).astype(np.float32)
    others = (played @ played.T >= 5).sum(axis=1) - 1
    assert np.mean(others >= 10) > 0.6


def test_a_personalized_model_clearly_beats_most_played(data):
    played = hours_of(data) > 0
    hidden = played & (np.random.default_rng(0).random(played.shape) < 0.2)
    train = (played & ~hidden).astype(np.float64)
    inverse = np.linalg.inv(train.T @ train + 50 * np.eye(len(data.items)))

    def hits(scores):
        top = np.argsort(np.where(train, np.inf, -scores), axis=1)[:, :10]
        return np.take_along_axis(hidden, top, axis=1).sum()

    assert hits(train @ (-inverse / np.diag(inverse))) > 1.3 * hits(train.sum(axis=0))


def test_catalog_titles_are_in_order_and_differ_beyond_case_and_punctuation():
    assert GAMES["title"].str.to_lowercase().is_sorted()
    assert GAMES.filter(PLAIN_TITLE.is_duplicated())["title"].to_list() == []


def test_every_game_has_one_to_three_genres_and_a_reach():
    assert set(GAMES["genres"].str.split("|").list.len()) == {1, 2, 3}
    assert set(GAMES["reach"]) == {1, 2, 3}


def test_catalog_covers_nine_tenths_of_the_real_hours(real_data):
    columns = ["user", "title", "behavior", "hours", "zero"]
    rows = pl.read_csv(real_data / "steam" / "steam-200k.csv", has_header=False, new_columns=columns)
    plays = rows.filter(behavior="play")
    covered = plays.join(GAMES, on=PLAIN_TITLE, how="semi")
    assert covered["hours"].sum() >= 0.9 * plays["hours"].sum()
