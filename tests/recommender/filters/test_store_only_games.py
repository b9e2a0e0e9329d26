"""A game that only the store's list has is in the catalog, but stays out of the way."""

import polars as pl
import pytest

import likemind as lm

PLAYED = ["Portal 2", "Terraria", "Dota 2", "Batman Arkham City GOTY", "Left 4 Dead 2"]
STORE = {
    "Portal 2": "Puzzle",
    "Terraria": "Sandbox",
    "Dota 2": "Strategy",
    "Stardew Valley": "Sandbox",
    "Batman: Arkham City - Game of the Year Edition": "Action",
    "Lords 4 Dark 2": "Puzzle",
}


@pytest.fixture(scope="module")
def data():
    rows = [
        (user, game, "play", user + 2.0**at) for user in range(5) for at, game in enumerate(PLAYED[user:])
    ]
    plays = pl.DataFrame(rows, ["user", "game", "behavior", "hours"], orient="row")
    return lm.read(
        plays, pl.DataFrame({"appid": range(len(STORE)), "name": list(STORE), "genres": STORE.values()})
    )


def test_it_resolves_and_has_genres_but_a_played_game_wins_a_guess(data):
    names = ["stardew valley", "l4d2", "Batman: Arkham City - Game of the Year Edition"]
    items = data.titles.match(names).items
    assert data.items.text.gather(items).to_list() == ["Stardew Valley", PLAYED[4], PLAYED[3]]
    assert data.catalog.table["genres"][int(items[0])].to_list() == ["Sandbox"]


@pytest.mark.parametrize("model", ["ease", "content"])
def test_it_is_listed_only_when_asked_for(data, model, tmp_path):
    lm.fit(data, model).save(tmp_path / "model")
    recommender = lm.load(tmp_path / "model")
    assert set(recommender.recommend(history=["Terraria"], n=20)["item"]) == set(PLAYED) - {"Terraria"}
    assert recommender.recommend(history=["Terraria"], only_new=True)["item"][0] == "Stardew Valley"
    assert recommender.recommend(history=["Terraria"], allow=["stardew valley"]).height == 1


def test_it_does_not_widen_the_model(data):
    assert lm.fit(data, "ease").ranker.arrays["weights"].shape == (len(PLAYED), len(PLAYED))
