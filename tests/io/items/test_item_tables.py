"""Item tables, and how they join the interactions."""

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from likemind.errors import InputError
from likemind.io.reading import inspect, read

RATINGS = b"user,item,rating\n1,10,4\n2,10,3\n1,20,5\n"
GENRES = [["Action", "Sci-Fi"], ["Drama"], None]


def catalog(data, column):
    return dict(zip(data.items.text, data.catalog.table[column].to_list(), strict=True))


@pytest.mark.parametrize(
    "items",
    [
        b"movieId,title,genres\n10,A (1999),Action|Sci-Fi\n20,B (2001),Drama\n"
        b"30,C (2003),(no genres listed)\n",
        b"Genre,Name,ID\nAction; Sci-Fi,A (1999),10.0\nDrama,B (2001),20.0\n,C (2003),30.0\n",
        b'id,title,category\n10,A (1999),"Action, Sci-Fi"\n20,B (2001),Drama\n30,C (2003),\n10,Again,Other\n',
        b'id;title;genres\n10;A (1999);["Action","Sci-Fi"]\n20;B (2001);[{"id":1,"name":"Drama"}]\n'
        b"30;C (2003);[]\n",
        b"id;title;genres\n10;A (1999);['Action', 'Sci-Fi']\n20;B (2001);['Drama']\n30;C (2003);[]\n",
        b"id,title,Action,Drama,Sci-Fi\n10,A (1999),1,0,1\n20,B (2001),0,1,0\n30,C (2003),0,0,0\n",
        b"10::A (1999)::Action|Sci-Fi\n20::B (2001)::Drama\n30::C (2003)::\n",
        b"10::A ::1999::Action|Sci-Fi\n20::B ::2001::Drama\n30::C ::2003::\n",
        pl.DataFrame({"id": [10, 20, 30], "title": ["A (1999)", "B (2001)", "C (2003)"], "genres": GENRES}),
        pd.DataFrame({"id": [10, 20, 30], "title": ["A (1999)", "B (2001)", "C (2003)"], "genres": GENRES}),
        pl.DataFrame({"id": [10, 20, 30], "title": ["A (1999)", "B (2001)", "C (2003)"], "genres": GENRES})
        .write_json()
        .encode(),
    ],
    ids=range(11),
)
def test_every_form_of_item_table_gives_the_same_catalog(items):
    data = read(RATINGS, items)
    assert catalog(data, "title") == {"10": "A (1999)", "20": "B (2001)", "30": "C (2003)"}
    assert list(catalog(data, "genres").values()) == GENRES
    assert (inspect(RATINGS, items)["items"], data.popularity.tolist()) == (2, [2, 1, 0])


def test_descriptions_links_images_and_tags():
    items = b"sku,overview,url,image_url,keywords\n10,Good,https://a.example,https://a.example/b.png,x;y\n"
    row = read(RATINGS, items).catalog.table.select("description", "link", "image", "tags").row(0)
    assert row == ("Good", "https://a.example", "https://a.example/b.png", ["x", "y"])


def test_titles_join_without_case_punctuation_and_trademark_signs():
    plays = b"user,item\n1,Zork II The Wizard\n1,C++\n1,C#\n1,Other\n"
    items = "id,name,genres\n1,ZORK™ II: The Wizard®,RPG\n2,C#,Sharp\n3,C++,Plus\n4,New,Cold\n".encode()
    assert catalog(read(plays, items), "genres") == {
        "Zork II The Wizard": ["RPG"], "C++": ["Plus"], "C#": ["Sharp"], "Other": None, "New": ["Cold"],
    }  # fmt: skip
    [match] = inspect(plays, items)["catalog"]
    assert (match["joined_on"], match["items"], match["share_of_interactions"]) == ("title", 3, 0.75)


@pytest.mark.parametrize(
    ("items", "message"), [(b"id,title\n7,A\n", "No item of"), (b"id,title\n20,Fly, The\n", "line 2")]
)
def test_a_wrong_item_table_is_refused(items, message):
    with pytest.raises(InputError, match=message):
        read(RATINGS, items)


def test_an_unrelated_table_that_lies_nearby_stops_nothing(write, caplog):
    write("movieId,title,genres\n7,A,Drama\n", "movies.csv")
    assert len(read(write(RATINGS, "ratings.csv")).items) == 2
    assert "Going on without" in caplog.text


def test_a_workbooks_sheets_hold_interactions_and_items(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "shop.xlsx") as book:
        pl.DataFrame({"sku": [10], "name": ["Mug"]}).write_excel(book, "Products")
        for user, year in enumerate(("2023", "2024")):
            pl.DataFrame({"customer": [user], "sku": [10]}).write_excel(book, year)
    data = read(tmp_path / "shop.xlsx")
    assert (data.users.text.to_list(), catalog(data, "title")) == (["0", "1"], {"10": "Mug"})


def test_titles_and_genres_among_the_interactions_are_used():
    data = read(b"user,sku,Description,genres\n1,a,Mug,Home|Gift\n2,a,Mug,Home|Gift\n3,a,damaged,\n1,b,,\n")
    assert catalog(data, "title") == {"a": "Mug", "b": None}
    assert catalog(data, "genres") == {"a": ["Home", "Gift"], "b": None}


def test_the_titles_of_reviews_are_not_the_items():
    assert not read(b"user_id,asin,title\n1,a,Great\n2,a,Awful\n3,a,Fine\n").catalog.has("title")


def test_steam_data_gets_built_in_genres_in_the_gaps_of_its_item_table():
    plays = b"user,item,hours\n1,Portal 2,3\n1,TERRARIA,40\n"
    alone = read(plays)
    assert (alone.about.domain, alone.about.model_labelled) == ("games", True)
    assert all(catalog(alone, "genres").values())
    both = read(plays, b"appid,name,genres\n620,Portal 2,Mine\n1,Unplayed,Other\n")
    assert catalog(both, "genres") == catalog(alone, "genres") | {"Portal 2": ["Mine"], "Unplayed": ["Other"]}
    assert catalog(both, "appid")["Portal 2"] == "620"
    assert not read(plays, b"title,genres\nPortal 2,A\nTerraria,B\n").about.model_labelled


def test_other_data_with_a_games_title_gets_no_built_in_genres():
    data = read(b"user,item,hours\n1,Rust,30\n1,Python,4\n1,Haskell,2\n1,Cobol,1\n")
    assert (data.about.domain, data.catalog.has("genres")) == ("items", False)
