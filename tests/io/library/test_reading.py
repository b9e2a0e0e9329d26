"""A person's own library finds its items."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from likemind.data.events import Kind
from likemind.errors import InputError
from likemind.io.library import MAX_ITEMS, Library, read_history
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
    assert films.items.text[films.titles.require(name)] == item


@pytest.mark.parametrize(
    ("name", "near"), [("The Natrix", "Matrix, The"), ("Hamlet (2000)", "Hamlet"), ("Emelie", "Amélie")]
)
def test_what_does_not_match_is_listed_with_near_misses(name, near, films):
    assert read_history([name, "1", "!!!"], films).unmatched[name][0].startswith(near)
    with pytest.raises(InputError, match=f"Did you mean .{near}"):
        films.titles.require(name)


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


@pytest.mark.parametrize(
    ("column", "value"), [("seconds", 7200), ("ms_played", 7_200_000), ("Playtime (min)", 120)]
)
def test_hours_are_put_in_any_unit_of_time_that_the_data_has(column, value):
    data = read(f"user,item,{column}\n1,Portal 2,300\n1,Terraria,9000\n".encode())
    assert held(b"game,hours\nPortal 2,2\n", data) == {"Portal 2": value}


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
        (b"title,hours\nPortal 2,lots\n", "line 2 cannot be read.*not a number"),
        (b"user,item\n1,a\n2,a\n", "several users"),
        (b"title,hours\n", "no rows"),
        (b"a\n" * (MAX_ITEMS + 1), "limit"),
    ],
    ids=range(5),
)
def test_a_bad_history_is_refused(source, message, games):
    with pytest.raises(InputError, match=message):
        read_history(source, games)


def test_appids_that_the_data_cannot_know_are_refused_with_the_way_out():
    owned = {"response": {"games": [{"appid": 620, "playtime_forever": 90}]}}
    with pytest.raises(InputError, match="include_appinfo=1"):
        read_history(owned, read(b"user,item,hours\n1,Portal 2,3\n2,Terraria,9\n"))
    assert held(owned, read(b"user,item,hours\n1,620,3\n2,400,9\n")) == {"620": 1.5}


def test_a_line_keeps_its_name_and_shows_only_a_value_that_was_given(games):
    library = read_history({"l4d2": 7, "Terraria": None, "Bortal 2": 1}, games)
    guess, bare, miss = library.lines
    assert (guess.name, guess.value, games.items.text[guess.item]) == ("l4d2", 7, "Left 4 Dead 2")
    assert (guess.guessed, bare.guessed) == (True, False)
    assert bare.value is None
    assert np.isnan(library.events.stated).sum() == 1
    assert miss.item is None
    assert games.items.text[miss.suggestions[0]] == "Portal 2"
    assert Library.of(library.lines, games).histories.values.tolist() == library.histories.values.tolist()


@pytest.mark.parametrize(
    ("cell", "hours"),
    [("22h", 22), ("60 hours", 60), ("1h 30m", 1.5), ("90 min", 1.5), ("2:15", 2.25), ("100+", 100),
     ('"1,234.5 hrs on record"', 1234.5), ("1.5 Hrs", 1.5)],
)  # fmt: skip
def test_hours_are_read_with_their_units(cell, hours, games):
    content = f"Game,Hours\nPortal 2,{cell}\nTerraria,5\n"
    assert held(content.encode(), games) == {"Portal 2": hours, "Terraria": 5}


@pytest.mark.parametrize(
    "content",
    ["Title,Rating\nAmelie,8/10\n", "Title,Rating (out of 10)\nAmelie,8\n", "Title,Mine\nAmelie,★★★★☆\n"],
)
def test_ratings_are_read_with_their_scales(content, films):
    assert held(content.encode(), films) == {"2": 4}


def test_a_line_that_cannot_be_read_is_shown_and_the_rest_used(games):
    content = b"Game,Hours\nPortal 2,lots\nTerraria,1,200\n,4\nLeft 4 Dead 2,-3\nTerraria,9\n"
    library = read_history(content, games)
    assert [unread.line for unread in library.unread] == [2, 3, 4, 5]
    assert library.unread[0][1:] == ("Portal 2, lots", "Its value is not a number.")
    assert held(content, games) == {"Terraria": 9}


@pytest.mark.parametrize("header", ["Game,Hours\n", ""])
def test_a_title_may_hold_commas_without_quotes(header, games):
    content = f"{header}Portal 2,1\nPapers, Please,12\nTerraria,2\nWarhammer 40,000 Dawn of War,55\n"
    lines = read_history(content.encode(), games).lines
    assert [line[:2] for line in lines[1::2]] == [
        ("Papers, Please", 12),
        ("Warhammer 40,000 Dawn of War", 55),
    ]


def test_a_column_in_doubt_is_read_and_asked_about(games):
    content = b"Title,Time,Sessions\nPortal 2,22,3\nTerraria,600,80\n"
    question = read_history(content, games).question
    assert [choice.label for choice in question.choices] == ["Time", "Sessions", "None"]
    assert held(content, games) == {"Portal 2": 22, "Terraria": 600}
    answered = [read_history(content, games, **choice.options) for choice in question.choices]
    assert [library.lines[0].value for library in answered] == [22, 3, None]
    assert not any(library.question for library in answered)


def test_ratings_on_another_scale_are_converted_and_asked_about(films):
    content = b"Title,Rating\nAmelie,8\nThe Matrix,4\n"
    assert held(content, films) == {"2": 4, "1": 2}
    choices = {choice.label: choice.options for choice in read_history(content, films).question.choices}
    assert [line.value for line in read_history(content, films, **choices["Out of 100"]).lines] == [1, 1]


def test_one_stray_rating_does_not_change_the_scale(films):
    content = b"Title,Rating\n" + b"Amelie,4\n" * 2 + b"The Matrix,44\n"
    assert held(content, films) == {"2": 4}
    assert "from 1 to 5, not 44" in read_history(content, films).unread[0].cause


@pytest.mark.parametrize(
    "content",
    [
        "Game, Hours, Rating\nPortal 2, 22, 10\nTerraria, 600, 2\n",
        "Game,Rating\nPortal 2,5\nTerraria,1\n",
        "Game,Liked\nPortal 2,yes\nTerraria,no\n",
        "Game,Event\nPortal 2,like\nTerraria,dislike\n",
    ],
)
def test_a_dislike_is_a_dislike_where_the_data_has_hours(content, games):
    histories = read_history(content.encode(), games).histories
    assert games.items.text.gather(histories.items[histories.disliked]).to_list() == ["Terraria"]
    assert games.items.text.gather(histories.items[histories.liked]).to_list() == ["Portal 2"]


def test_hours_never_pass_for_stars(films):
    library = read_history(b"Title,Hours\nAmelie,2\n", films)
    assert library.lines[0][1:3] == (None, Kind.LIKE)
    assert "no hours" in library.notices[0]


def test_a_status_column_tells_wishes_from_use(games):
    content = b"Game,Hours,Status\nPortal 2,4,Playing\nTerraria,,Wishlist\nLeft 4 Dead 2,1,Dropped\n"
    assert [line.kind for line in read_history(content, games).lines] == [Kind.USE, Kind.VIEW, Kind.DISMISS]
    assert held(content, games) == {"Portal 2": 4}


def test_a_number_in_a_column_of_titles_is_never_an_id(films):
    assert list(read_history(b"Title\n4\nAmelie\n", films).unmatched) == ["4"]


def test_columns_with_unknown_names_are_told_by_their_cells(games):
    content = "Kauf;Wo;Spiel;Stunden\n01.02.2024;Steam;Portal 2;1,5\n13.02.2024;Laden;Terraria;3\n"
    assert held(content.encode(), games) == {"Portal 2": 1.5, "Terraria": 3}


def test_an_option_that_cannot_apply_is_refused(games):
    with pytest.raises(InputError, match="layout= is for a log"):
        read_history(b"Game\nTerraria\n", games, layout="wide")
    with pytest.raises(InputError, match="'value_col' is for a file"):
        read_history(["Terraria"], games, value_col="hours")


@pytest.mark.parametrize(
    "content",
    [
        "Portal 2 - 22 hours\nLeft 4 Dead 2: 90 min\n",
        "1. Portal 2 (22h)\n2. l4d2 (1.5h)\n",
        "Name,Game,Hours\n,Portal 2,22\n,Left 4 Dead 2,1.5\n,Total,23.5\n",
        "Portal 2\t22\r\nLeft 4 Dead 2\t1.5\r\n",
    ],
)
def test_a_list_is_read_as_people_jot_it_down(content, games):
    assert held(content.encode(), games) == {"Portal 2": 22, "Left 4 Dead 2": 1.5}
    assert not read_history(content.encode(), games).unmatched


def test_a_mark_for_no_value_keeps_the_item(games):
    lines = read_history(b"Game,Hours\nPortal 2,n/a\nTerraria,4\n", games).lines
    assert [line.value for line in lines] == [None, 4]


@pytest.mark.parametrize(
    ("content", "field"),
    [('Game,Hours\nTerraria,"1,234"\n', "value"), ("Game,Date\nTerraria,1/2/23\n", "time")],
)
def test_a_cell_with_two_readings_is_a_question_and_not_an_error(content, field, games):
    library = read_history(content.encode(), games)
    taken, other = (
        read_history(content.encode(), games, **choice.options) for choice in library.question.choices
    )
    assert (
        getattr(library.lines[0], field) == getattr(taken.lines[0], field) != getattr(other.lines[0], field)
    )


def test_a_shoppers_events_and_returns_mean_what_they_do_in_the_log():
    shop = read(b"customer,sku,event\n1,a,view\n1,b,purchase\n2,c,cart\n2,a,purchase\n")
    library = read_history(b"sku,event\na,view\nb,purchase\nc,impression\n", shop)
    assert held(b"sku,event\na,view\nb,purchase\nc,impression\n", shop) == {"a": 1, "b": 5}
    assert shop.items.text.gather(library.events.had.columns).to_list() == ["b"]
    units = read(b"customer,sku,quantity\n1,a,2\n1,b,7\n")
    assert held(b"sku,quantity\na,2\nb,3\nb,-3\n", units) == {"a": 2}
