"""A name finds its item as people type it, and a guess is known for one."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import likemind as lm
from likemind.data.catalog import Catalog
from likemind.data.ids import Ids
from likemind.data.titles import Resolver
from likemind.errors import InputError

# From the most used down. An item's id is 100 more than its place.
TITLES = [
    "Counter-Strike: Global Offensive",
    "The Elder Scrolls V: Skyrim",
    "Sid Meier's Civilization® V",
    "Grand Theft Auto V",
    "Grand Theft Auto: Vice City",
    "Left 4 Dead 2",
    "Left 4 Dead",
    "The Witcher 3: Wild Hunt",
    "Total War: SHOGUN 2",
    "Fallout 3 - Game of the Year Edition",
    "Borderlands 2",
    "Football Manager 2015",
    "Matrix, The (1999)",
    "Matrix Reloaded, The (2003)",
    "Godfather, The (1972)",
    "Godfather: Part II, The (1974)",
    "Seven (a.k.a. Se7en) (1995)",
    "Life Is Beautiful (Vita è bella, La) (1997)",
    "Ocean's Eleven (2001)",
    "Ocean's Eleven (a.k.a. Ocean's 11) (1960)",
    "Forrest Gump (1994)",
    "Forest of the Gods (2005)",
    "Hamlet (1996)",
    "Hamlet (1948)",
    "101 (2007)",
    "My Favorite Martian (1999)",
    "C",
    "Mug (red)",
]


def resolver_of(titles, ids=None, n_used=None, **columns):
    ids = Ids(pl.Series(ids or [str(100 + place) for place in range(len(titles))], dtype=pl.String))
    table = Catalog.blank(len(titles)).table.with_columns(title=pl.Series(titles, dtype=pl.String), **columns)
    return Resolver.of(ids, table, len(titles) if n_used is None else n_used)


@pytest.fixture(scope="module")
def titles():
    links = [f"https://www.imdb.com/title/tt{place:07}/" for place in range(len(TITLES))]
    return resolver_of(TITLES, link=pl.Series(links))


def meant(titles, name, **options):
    (item,), (guessed,) = titles.match([name], **options)
    return (titles.label(item), guessed) if item >= 0 else None


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("counter strike global offensive", "Counter-Strike: Global Offensive"),
        ("The Matrix", "Matrix, The (1999)"),
        ("se7en", "Seven (a.k.a. Se7en) (1995)"),
        ("la vita e bella", "Life Is Beautiful (Vita è bella, La) (1997)"),
        ("Hamlet (1948)", "Hamlet (1948)"),
        ("tt0000012", "Matrix, The (1999)"),
        ("https://m.imdb.com/title/tt0000012/?ref_=nv", "Matrix, The (1999)"),
        (" 101 ", "The Elder Scrolls V: Skyrim"),
    ],
)
def test_a_certain_match_is_the_same_for_a_write(titles, name, title):
    assert meant(titles, name) == meant(titles, name, guess=False) == (title, False)


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("csgo", "Counter-Strike: Global Offensive"),
        ("CS:GO", "Counter-Strike: Global Offensive"),
        ("skyrim", "The Elder Scrolls V: Skyrim"),
        ("Skyrim Special Edition", "The Elder Scrolls V: Skyrim"),
        ("civ 5", "Sid Meier's Civilization® V"),
        ("G.T.A. five", "Grand Theft Auto V"),
        ("gtav", "Grand Theft Auto V"),
        ("gta vc", "Grand Theft Auto: Vice City"),
        ("l4d2", "Left 4 Dead 2"),
        ("left for dead", "Left 4 Dead"),
        ("left 4 dead 1", "Left 4 Dead"),
        ("witcher iii", "The Witcher 3: Wild Hunt"),
        ("shogun 2 total war", "Total War: SHOGUN 2"),
        ("fallout 3", "Fallout 3 - Game of the Year Edition"),
        ("bl2", "Borderlands 2"),
        ("Bordelrands 2", "Borderlands 2"),
        ("fm15", "Football Manager 2015"),
        ("matrix", "Matrix, The (1999)"),
        ("matrix 2", "Matrix Reloaded, The (2003)"),
        ("godfather 2", "Godfather: Part II, The (1974)"),
        ("The Godfather (1973)", "Godfather, The (1972)"),
        ("Das Leben ist schön (La vita è bella) (1997)", "Life Is Beautiful (Vita è bella, La) (1997)"),
        ("oceans 11", "Ocean's Eleven (2001)"),
        ("forest gump", "Forrest Gump (1994)"),
        ("hamlet", "Hamlet (1996)"),
        ("hamlet 1948", "Hamlet (1948)"),
        ("Mug", "Mug (red)"),
    ],
)
def test_a_guess_is_marked_and_never_serves_a_write(titles, name, title):
    assert meant(titles, name) == (title, True)
    assert meant(titles, name, guess=False) is None


@pytest.mark.parametrize(
    "name",
    ["Left 4 Dead 3", "gta 6", "Borderlands 3", "Football Manager 2024", "Hamlet (2000)", "Godfather 4",
     "The Martian", "Mug (blue) XL", "C++", "C#", "bord", "tt9999999", "", "???", "x " * 500],
)  # fmt: skip
def test_another_part_year_or_title_is_not_guessed(titles, name):
    assert meant(titles, name) is None


def test_only_a_well_known_title_is_found_by_its_initials():
    fillers = [f"Filler {number}" for number in range(2000)]
    assert meant(resolver_of(["Kerbal Space Program", *fillers]), "ksp")
    assert not meant(resolver_of([*fillers, "Kerbal Space Program"]), "ksp")


def test_a_number_is_an_id_for_a_program_and_a_title_for_a_person(titles):
    assert meant(titles, "101")[0] == meant(titles, 101, titles_first=True)[0] == TITLES[1]
    assert meant(titles, "101", titles_first=True)[0] == "101 (2007)"
    assert meant(titles, "102", titles_first=True)[0] == TITLES[2]


def test_codes_match_in_another_case_only_as_a_guess_and_are_never_shortened():
    shop = resolver_of(["Lantern", None, "Twin"], ids=["85123A", "sku-12", "85123a"], n_used=2)
    assert meant(shop, "SKU-12") == ("sku-12", True)
    assert meant(shop, "SKU-12", guess=False) is meant(shop, "sku") is meant(shop, "sku-13") is None
    assert meant(shop, "85123a")[0] == "Twin"
    assert meant(shop, "85123a", titles_first=True)[0] == "Lantern"


def test_a_hidden_item_is_never_guessed_suggested_or_found(titles):
    hidden = np.array([title == "Borderlands 2" for title in TITLES])
    item = TITLES.index("Borderlands 2")
    assert meant(titles, "bl2", hidden=hidden) is None
    assert item in titles.suggest("Borderlands 3")
    assert item not in titles.suggest("Borderlands 3", hidden=hidden)
    assert titles.search("Borderlands 2", 5, hidden=hidden) == []
    with pytest.raises(InputError, match=r"no item 'Borderlands 3'\.$"):
        titles.require("Borderlands 3", hidden=hidden)


def test_an_id_builds_no_index():
    titles = resolver_of(TITLES)
    assert titles.require("105") == 5
    assert "names" not in vars(titles._index.segments[0])


@given(st.text(max_size=40))
def test_any_text_gives_an_item_or_none(titles, name):
    assert -1 <= titles.match([name]).items[0] < len(TITLES)
    assert len(set(titles.suggest(name))) == len(titles.suggest(name)) <= 3


@pytest.mark.parametrize("start", [0, 10])
def test_a_catalog_that_is_written_to_answers_as_one_read_whole(monkeypatch, start):
    monkeypatch.setattr("likemind.data.titles.index.MERGED_ITEMS", 5)
    written = resolver_of(["Old name"] * start, n_used=len(TITLES))
    written.build()
    for stop in range(start, len(TITLES) + 1, 2):
        whole = resolver_of(TITLES[:stop], n_used=len(TITLES))
        written = written.revised(whole._ids, whole._catalog)
    names = ["old name", "csgo", "civ 5", "hamlet", "Bordelrands 2", "the matrix", "mug"]
    assert written.match(names).items.tolist() == whole.match(names).items.tolist()
    assert [written.search(name, 5) for name in names] == [whole.search(name, 5) for name in names]


def test_a_write_indexes_only_what_it_changed():
    data = lm.read(b"user,item\n1,a\n2,b\n", b"id,title\na,Salt Road\nb,Iron Tide\n")
    data.titles.build()
    renamed = Catalog(data.catalog.table.with_columns(title=pl.Series(["Salt Road", "Night Ferry"])))
    after = data.with_items(data.items, renamed).titles
    first, second = after._index.segments
    assert first is data.titles._index.segments[0]
    assert vars(second)["names"].height == 1
    assert after.match(["night ferry", "iron tide"]).items.tolist() == [1, -1]


def test_a_written_list_property_is_found_at_once():
    data = lm.read(b"user,item\n1,a\n2,b\n", b"id,title\na,Salt Road\nb,Iron Tide\n")
    data.titles.build()
    for colors, found in (([None, ["teal"]], [1]), ([["teal"], ["red"]], [0])):
        written = Catalog(data.catalog.table.with_columns(colors=pl.Series(colors)))
        data = data.with_items(data.items, written, np.array([0, 1]))
        assert data.titles.search("teal", 5) == found
