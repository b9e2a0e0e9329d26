from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import likemind as lm
from likemind.recommender.search import search

# From the most used down.
TITLES = [
    "Portal 2",
    "Counter-Strike",
    "Matrix, The (1999)",
    "Amélie (2001)",
    "Terraria",
    "Portal",
    "Teleporter",
    "Sid Meier's Civilization® V",
    "千と千尋の神隠し",
    "Half-Life",
    "???",
    "Monster Arena",
]
USERS = ["151603712", "1516", "Zoë", "a/b", "007", *(f"user {n}" for n in range(7))]


@pytest.fixture(scope="module")
def recommender():
    rows = [(user, title) for at, user in enumerate(USERS) for title in TITLES[: at + 1]]
    return lm.fit(pl.DataFrame(rows, ["user", "item"], orient="row"), "popular")


def titles(recommender, query, n=5):
    return [row["title"] for row in search(recommender, query, n)["items"]]


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("AMELIE", "Amélie (2001)"),
        ("térrâria", "Terraria"),
        ("the matrix", "Matrix, The (1999)"),
        ("matrix 1999", "Matrix, The (1999)"),
        ("strike count", "Counter-Strike"),
        ("halflife", "Half-Life"),
        ("meiers civ", "Sid Meier's Civilization® V"),
        ("神隠し", "千と千尋の神隠し"),
        ("???", "???"),
        ("teraria", "Terraria"),
        ("terar", "Terraria"),
        ("sivilisation", "Sid Meier's Civilization® V"),
        ("conter strkie", "Counter-Strike"),
    ],
)
def test_a_title_is_found_as_people_type_it(recommender, query, title):
    assert titles(recommender, query)[0] == title


def test_whole_titles_come_first_then_beginnings_by_popularity_then_parts(recommender):
    assert titles(recommender, "portal") == ["Portal", "Portal 2"]
    assert titles(recommender, "port") == ["Portal 2", "Portal", "Teleporter"]
    assert titles(recommender, "port", 2) == ["Portal 2", "Portal"]


@pytest.mark.parametrize(
    ("query", "users"),
    [("1516", ["1516", "151603712"]), ("zoe", ["Zoë"]), ("a/b", ["a/b"]), ("151603721", ["151603712"])],
)
def test_users_are_found_by_id(recommender, query, users):
    assert search(recommender, query, 5)["users"] == users


@pytest.mark.parametrize("query", ["", "  ", "qqqqqq", ".*", "x " * 5000])
def test_nothing_is_found_for_what_matches_nothing(recommender, query):
    assert search(recommender, query, 5) == {"users": [], "items": []}


def test_hidden_items_and_deleted_users_are_never_found(recommender):
    data = recommender.data
    hidden = np.array([title in ("Portal", "Terraria") for title in data.items.text])
    pruned = replace(recommender, erased_users=data.users.find(["1516", "Zoë"]), hidden=hidden)
    assert titles(pruned, "Portal") == ["Portal 2"]
    assert titles(pruned, "teraria") == []
    assert search(pruned, "1516", 5)["users"] == ["151603712"]
    assert search(pruned, "zoe", 5)["users"] == []


@given(st.text(max_size=30))
def test_any_text_gives_distinct_known_titles(recommender, query):
    found = titles(recommender, query, 3)
    assert len(set(found)) == len(found) <= 3
    assert set(found) <= set(TITLES)


def test_a_user_is_found_as_the_pages_name_them(recommender):
    assert search(recommender, "Player 151603712", 5)["users"][0] == "151603712"


@pytest.fixture(scope="module")
def described():
    items = pl.DataFrame(
        {
            "id": ["AB100", "300", "c", "d", "e"],
            "title": ["Night Ferry", "Quiz Show", "Iron Tide", "Farming Days", "300"],
            "genres": ["Drama", "Drama", "Sci-Fi", "Simulation", "Action"],
            "tags": [None, None, "co-op|farming", "co-op", None],
            "description": ["A crossing, far from farming country.", None, None, None, None],
        }
    )
    rows = [(user, item) for user in range(5) for item in items["id"][: user + 1]]
    return lm.fit(lm.read(pl.DataFrame(rows, ["user", "item"], orient="row"), items), "popular")


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("farming", ["Farming Days", "Iron Tide", "Night Ferry"]),
        ("co-op farming", ["Iron Tide", "Farming Days"]),
        ("scifi coop", ["Iron Tide"]),
        ("300", ["300", "Quiz Show"]),
        ("ab100", ["Night Ferry"]),
        ("ab10", ["Night Ferry"]),
    ],
)
def test_titles_come_before_ids_labels_and_descriptions(described, query, found):
    assert titles(described, query) == found
