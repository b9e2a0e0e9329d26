"""The exports of IMDb, Letterboxd, Goodreads, Playnite, Spotify and Steam mean what they mean there."""

import io
import json
import zipfile

import numpy as np
import polars as pl
import pytest

import likemind as lm
from likemind.data.events import Kind
from likemind.errors import InputError
from likemind.io.library import read_history
from likemind.io.sources import Upload

TITLES = ["Salt Road (1990)", "Night Ferry (1991)", "Glass Field (1992)", "Iron Tide (1993)"]
LETTERBOXD = "Date,Name,Year,Letterboxd URI"


def rated(low, high):
    log = pl.DataFrame({"user": "u", "item": [1, 2, 3, 4], "rating": [low, high, high, high]})
    links = [f"https://www.imdb.com/title/tt000000{item}/" for item in range(1, 5)]
    return lm.read(log, pl.DataFrame({"id": [1, 2, 3, 4], "title": TITLES, "link": links}))


def counted(unit, names):
    return lm.read(pl.DataFrame({"user": "u", "item": names, unit: range(1, len(names) + 1)}))


def said(source, data):
    library = read_history(source.encode() if isinstance(source, str) else source, data)
    return [(data.titles.label(line.item), line.value, line.kind) for line in library.lines]


def listable(library):
    barred = {*library.events.had.columns, *library.events.rejected.columns}
    return {library.data.titles.label(item) for item in range(4) if item not in barred}


@pytest.mark.parametrize(("low", "high", "values"), [(1, 10, [10, 7, 1]), (1, 5, [5, 3.5, 1])])
def test_letterboxds_stars_are_put_on_the_datas_scale(low, high, values):
    rows = ["Salt Road,1990,u,5", "Night Ferry,1991,u,3.5", "Glass Field,1992,u,0.5"]
    content = "\n2024-01-05,".join([f"{LETTERBOXD},Rating", *rows])
    assert [value for _, value, _ in said(content, rated(low, high))] == values


def test_watched_films_steer_the_list_but_show_no_rating():
    library = read_history(f"{LETTERBOXD}\n2024-01-05,Salt Road,1990,u\n".encode(), rated(1, 5))
    assert (library.lines[0].value, library.lines[0].kind) == (None, Kind.OWN)
    assert library.histories.liked.all()
    assert np.isnan(library.events.stated).all()


def test_a_watched_film_is_not_called_liked():
    log = pl.DataFrame(
        {"user": [1, 1, 2, 2, 3], "movie": TITLES[:2] * 2 + TITLES[2:3], "rating": [5, 4, 4, 5, 1]}
    )
    rec = lm.fit(log, "item-knn")
    watched = f"{LETTERBOXD}\n2024-01-05,Salt Road,1990,u\n".encode()
    assert rec.recommend(history=watched, explain=True)["reason"][0] == f"Because you watched {TITLES[0]}"
    assert rec.recommend(history=TITLES[:1], explain=True)["reason"][0] == f"Because you like {TITLES[0]}"


@pytest.mark.parametrize(
    "name", ["watchlist.csv", "watchlist (1).csv", "watchlist-ada-2024-01-05-12-00-utc.csv"]
)
def test_a_watchlist_alone_is_not_watched(name, write):
    content = f"{LETTERBOXD}\n2024-01-05,Salt Road,1990,u\n".encode()
    for source in (write(content, name), Upload(name, content)):
        library = read_history(source, rated(1, 5))
        assert (listable(library), len(library.histories.items)) == (set(TITLES), 0)
        assert "wish list" in library.notices[0]


def test_a_file_that_may_be_either_says_how_it_was_taken():
    content = f"{LETTERBOXD}\n2024-01-05,Salt Road,1990,u\n".encode()
    assert "watchlist" in read_history(content, rated(1, 5)).notices[0]
    assert not read_history(Upload("watched.csv", content), rated(1, 5)).notices


def test_a_letterboxd_list_has_its_films_under_a_second_header():
    content = (
        "Letterboxd list export v7\nDate,Name,Tags,URL,Description\n2024-01-01,Best,,u,\n\n"
        "Position,Name,Year,URL,Description\n1,Iron Tide,1993,u,\n2,Salt Road,1990,u,\n"
    )
    assert said(content, rated(1, 5)) == [(TITLES[3], None, Kind.LIKE), (TITLES[0], None, Kind.LIKE)]


def test_letterboxds_archive_gives_each_film_once():
    files = {
        "diary.csv": f"{LETTERBOXD},Rating,Watched Date\n2024-03-01,Salt Road,1990,u,2,2024-03-01\n",
        "profile.csv": "Date Joined,Username\n2020-01-01,ada\n",
        "ratings.csv": f"{LETTERBOXD},Rating\n2024-01-05,Salt Road,1990,u,4.5\n",
        "watched.csv": f"{LETTERBOXD}\n2024-01-05,Salt Road,1990,u\n2024-01-06,Night Ferry,1991,u\n",
        "watchlist.csv": f"{LETTERBOXD}\n2024-01-05,Glass Field,1992,u\n",
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    data = rated(1, 5)
    assert said(packed.getvalue(), data) == [
        (TITLES[0], 4.5, Kind.USE),
        (TITLES[1], None, Kind.OWN),
        (TITLES[2], None, Kind.VIEW),
    ]
    library = read_history(packed.getvalue(), data)
    assert library.histories.values.tolist() == [4.5]
    assert listable(library) == set(TITLES[2:])


def test_imdbs_ids_win_over_titles_and_an_original_title_is_tried():
    content = (
        "Const,Your Rating,Title,Original Title,IMDb Rating,Year\n"
        "tt0000002,8,La traversée,,7.1,1991\ntt0009999,3,Das Feld,Glass Field,6.5,1992\n"
    )
    assert said(content, rated(1, 5)) == [(TITLES[1], 4, Kind.USE), (TITLES[2], 1.5, Kind.USE)]


def test_goodreads_shelves_are_not_likes():
    rows = [
        '4,"Salt Road (Roads, #1)",4,4.1,read',
        "3,Night Ferry,0,4.1,read",
        "2,Glass Field,0,4.1,to-read",
        "1,Iron Tide,0,4.1,did-not-finish",
    ]
    content = "\n".join(["Book Id,Title,My Rating,Average Rating,Exclusive Shelf", *rows])
    library = read_history(content.encode(), rated(0, 10))
    assert [line.kind for line in library.lines] == [Kind.USE, Kind.OWN, Kind.VIEW, Kind.DISMISS]
    assert library.histories.values.tolist() == [8]
    assert listable(library) == {TITLES[2]}


def test_goodreads_isbns_find_books_whose_ids_they_are():
    content = 'Title,ISBN,My Rating,Exclusive Shelf\nAny,"=""0100000002""",5,read\n'
    assert said(content, counted("plays", ["0100000001", "0100000002"])) == [("0100000002", None, Kind.LIKE)]


@pytest.mark.parametrize(
    ("unit", "names", "totals"),
    [
        ("plays", ["Oak", "Elm"], [2, 1]),
        ("plays", ["One", "Two"], [1, 2]),
        ("minutes", ["Oak", "Elm"], [4, 2]),
    ],
)
def test_a_row_of_spotifys_history_is_one_play(unit, names, totals):
    plays = [("Oak", "One"), ("Oak", "Two"), ("Elm", "Two")]
    history = [{"artistName": artist, "trackName": track, "msPlayed": 120_000} for artist, track in plays]
    data = counted(unit, names)
    histories = read_history(json.dumps(history).encode(), data).histories
    assert dict(zip(data.items.text.gather(histories.items), histories.values, strict=True)) == dict(
        zip(names, totals, strict=True)
    )


@pytest.mark.parametrize("preamble", ["", "#TYPE Selected.Playnite.SDK.Models.Game\n"])
def test_playnites_playtime_is_in_seconds(preamble):
    export = '"Name","Source","ReleaseDate","Playtime","IsInstalled"\n"Portal 2","Steam",,"5400","True"\n'
    lines = said(preamble + export + '"Braid","GOG",,"0","False"\n', counted("hours", ["Portal 2", "Braid"]))
    assert [line[:2] for line in lines] == [("Portal 2", 1.5), ("Braid", 0)]


def test_times_with_no_unit_are_refused_where_they_cannot_be_hours():
    data = counted("hours", ["Portal 2", "Braid", "Limbo"])
    rows = "\nPortal 2,360000\nBraid,{}\nLimbo,900\n"
    with pytest.raises(InputError, match=r"'Playtime' names no unit.*too large for hours"):
        said("Name,Playtime" + rows.format(18000), data)
    assert [line[1] for line in said("Name,Playtime (seconds)" + rows.format(18000), data)] == [100, 5, 0.25]
    assert [line[1] for line in said("Name,Playtime" + rows.format(5), data)] == [360000, 5, 900]


def test_a_private_steam_profile_is_explained(write):
    for source in ({"response": {}}, b'{"response": {}}', write('{"response": {}}'.encode("utf-16"))):
        with pytest.raises(InputError, match=r"This profile is private.*Privacy Settings"):
            read_history(source, counted("hours", ["Portal 2", "Braid"]))


def test_private_playtime_is_not_shown_as_no_hours():
    answer = {"response": {"games": [{"appid": 620, "name": "Portal 2", "playtime_forever": 0}]}}
    library = read_history(answer, counted("hours", ["Portal 2", "Braid"]))
    assert library.lines[0].value is None
    assert library.histories.liked.all()
