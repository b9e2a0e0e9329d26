"""A person's own library finds its items."""

import json

import pandas as pd
import polars as pl
import pytest

from likemind.errors import InputError
from likemind.io.library import MAX_ITEMS, find_item, read_history
from likemind.io.reading import read

TITLES = {
    "1": "Matrix, The (1999)",
    "2": "Amélie (Fabuleux destin d'Amélie Poulain, Le) (2001)",
    "3": "Hamlet (1948)",
    "4": "Hamlet (1996)",
    "5": "1 (2013)",
    "6": "Fast & Furious (2009)",
}


@pytest.fixture(scope="module")
def films():
    return read(
        b"user,item,rating\na,1,1\na,4,5\nb,4,4\n",
        pl.DataFrame({"id": list(TITLES), "title": TITLES.values()}),
    )


@pytest.fixture(scope="module")
def games():
    return read(
        b"user,item,hours\n1,Portal 2,3\n1,Terraria,9\n2,Left 4 Dead 2,1\n", b"appid,name\n620,Portal 2\n"
    )


def held(source, data):
    library = read_history(source, data)
    assert len(library.histories) == 1
    assert library.histories.items.tolist() == sorted(set(library.histories.items))
    return dict(zip(data.items.text.gather(library.histories.items), library.histories.values, strict=True))


@pytest.mark.parametrize(
    ("name", "item"),
    [("The Matrix", "1"), ("matrix", "1"), ("the matrix (1999)", "1"), ("amelie", "2"),
     ("Hamlet (1948)", "3"), ("Hamlet", "4"), (1, "1"), ("1 (2013)", "5"), ("Fast and Furious", "6")],
)  # fmt: skip
def test_an_exact_id_wins_and_titles_match_loosely(name, item, films):
    assert films.items.text[find_item(films, name)] == item


@pytest.mark.parametrize(
    ("name", "near"), [("The Natrix", "Matrix, The"), ("Hamlet (2000)", "Hamlet"), ("Emelie", "Amélie")]
)
def test_what_does_not_match_is_listed_with_near_misses(name, near, films):
    assert read_history([name, "1", "!!!"], films).unmatched[name][0].startswith(near)
    with pytest.raises(InputError, match=f"Did you mean .{near}"):
        find_item(films, name)


@pytest.mark.parametrize(
    "source",
    [
        {"The Matrix": 2, 3: None},
        [("The Matrix", 5), ("1", 2), "Hamlet (1948)"],
        b"Title,My Rating\nThe Matrix,2\nHamlet (1948),\n",
        b"title;rating;date\nThe Matrix;2,0;2024-02-01\nThe Matrix;5;2024-01-01\n"
        b"Hamlet (1948);4;2024-01-01\n",
        b"Date,Name,Year,Rating\n2024-01-01,The Matrix,1999,2\n2024-01-01,Hamlet,1948,4\n",
        b"The Matrix,2\nHamlet (1948),4\n",
        b'{"The Matrix": 2, "Hamlet (1948)": 4}',
        b"user,movieId,rating\nme,1,2\nme,3,4\n",
        b"id,rating\n1,2\n3,4\n",
        pl.DataFrame({"title": ["The Matrix", "Hamlet (1948)"], "stars": [2, None]}),
        b"Book Id,ISBN,Title,My Rating,Year\n4,,The Matrix,2,1999\n6,,Hamlet,0,1948\n",
        b'[{"rating": 2, "movie": {"title": "The Matrix", "year": 1999}},'
        b' {"rating": 4, "movie": {"title": "Hamlet", "year": 1948}}]',
        b"movieId,title,rating\n1,Matrix,2\n3,Hamlet,4\n",
        b"movieId,title,rating\n1,Too long,2\n3,Ein Meisterwerk,4\n",
        pd.Series({"The Matrix": 2, "Hamlet (1948)": 4, "Amelie": None}),
        pd.Series({1: 2, 3: 4}, name="rating"),
        pd.Series({1: 2, 2: None, 3: 4}, name=17).rename_axis("film"),
        [[1.0, 2.0], [3.0, 4.0]],
    ],
    ids=range(18),
)
def test_every_form_of_history_gives_the_same(source, films):
    assert held(source, films) == {"1": 2, "3": 4}


@pytest.mark.parametrize("source", [b"Position,Name\n1,1\n2,Amelie\n", b"1\nAmelie\nAmelie\n"])
def test_a_number_among_titles_is_a_title(source, films):
    assert held(source, films) == {"5": 4, "2": 4}


def test_imdbs_ten_stars_and_seconds_are_converted(films, games):
    content = b"Const,Your Rating,Title,IMDb Rating\ntt1,10,The Matrix,8.7\ntt2,1,Amelie,8.3\n"
    assert held(content, films) == {"1": 5, "2": 1}
    assert held(b"game,seconds\nPortal 2,7200\n", games) == {"Portal 2": 2}


def test_a_series_of_numbers_is_items_only_where_that_is_clear(films):
    for items in (pd.Series([1, 3]), pd.Index([1, 3]), pd.Series([1, 3], [40, 7], name="movieId")):
        assert held(items, films) == {"1": 4, "3": 4}
    with pytest.raises(InputError, match="to_dict"):
        read_history(pd.Series({1: 2, 3: 4}), films)


def test_a_file_of_bare_titles(games, write):
    assert held(write("Portal 2\nleft 4 dead 2\n", "mine.txt"), games) == {"Portal 2": 3, "Left 4 Dead 2": 3}
    assert held([], games) == {}


def test_steams_owned_games_are_in_minutes(games):
    owned = [
        {"appid": 620, "playtime_forever": 90, "playtime_2weeks": 5},
        {"appid": 105600, "name": "Terraria™", "playtime_forever": 0},
    ]
    content = json.dumps({"response": {"game_count": 2, "games": owned}})
    assert (
        held(content.encode(), games) == held(json.loads(content), games) == {"Portal 2": 1.5, "Terraria": 0}
    )


def test_repeated_hours_add_up_and_purchases_add_none(games):
    assert held({"Portal 2": 1, "portal 2": 2}, games) == {"Portal 2": 3}
    content = b"game,behavior,hours\nPortal 2,purchase,1\nPortal 2,play,2\nTerraria,purchase,1\n"
    assert held(content, games) == {"Portal 2": 2, "Terraria": 0}


@pytest.mark.parametrize("value", [0, 5.5, float("nan"), float("inf"), "good", 10**400], ids=range(6))
def test_a_rating_off_the_scale_is_refused(value, films):
    with pytest.raises(InputError, match="'1' must be a rating from 1 to 5"):
        read_history({"1": value}, films)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"Portal 2": -1}, "negative"),
        (b"title,hours\nPortal 2,lots\n", "finite number"),
        (b"user,item\n1,a\n2,a\n", "several users"),
        (b"title,hours\nPortal 2,1\n,2\n", "line 3 names no item"),
        (b'{"response": {}}', "no rows"),
        (b"a\n" * (MAX_ITEMS + 1), "limit"),
        (b"title,rating\nPortal 2,1\n", "'rating', but the data has amounts"),
    ],
    ids=range(7),
)
def test_a_bad_history_is_refused(source, message, games):
    with pytest.raises(InputError, match=message):
        read_history(source, games)


def test_appids_that_the_data_cannot_know_are_refused_with_the_way_out():
    owned = {"response": {"games": [{"appid": 620, "playtime_forever": 90}]}}
    with pytest.raises(InputError, match="include_appinfo=1"):
        read_history(owned, read(b"user,item,hours\n1,Portal 2,3\n2,Terraria,9\n"))
    assert held(owned, read(b"user,item,hours\n1,620,3\n2,400,9\n")) == {"620": 1.5}
