"""A rule means what it does in SQL, and anything but a plain condition is refused with the cause."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import likemind as lm
from likemind.controls import MAX_RULE_LENGTH
from likemind.data.catalog import Catalog
from likemind.recommender.filters.rule_parser import MAX_NESTING
from likemind.recommender.filters.rules import meeting

ITEMS = pl.DataFrame(
    {
        "item": list("abcde"),
        "title": ["Star Maps", "star.bat", "Cup 50%", "Tea's Up", "Mug"],
        "genres": ["RPG|Indie", "Indie", "Puzzle", None, "RPG"],
        "price": [5.0, 19.99, 20.0, None, -1.5],
        "stock": [0, 3, None, 7, 2**60 + 1],
        "Brand Name": ["Acme", "acme", None, "O'Neil", "Acme"],
        "on_sale": [True, False, None, True, False],
        "released": [date(2020, 1, 1), date(2024, 3, 31), None, date(2024, 4, 1), date(1999, 1, 1)],
    }
)


@pytest.fixture(scope="module")
def shop():
    return lm.fit(pl.DataFrame({"user": list("vwxyz"), "item": list("abcde")}), "popular", items=ITEMS)


def met(shop, rule):
    return "".join(sorted(shop.recommend(history=[], where=rule)["item"]))


@pytest.mark.parametrize(
    ("rule", "items"),
    [
        ("PRICE < 20 and stock > 0", "be"),
        ("\"Brand Name\" IN ('Acme', 'O''Neil')", "ade"),
        (f"stock IN ({2**60}, 7)", "d"),
        ("stock IN (3.0, 0.5) OR price IN (5, 20)", "abc"),
        ("on_sale", "ad"),
        ("on_sale = 0", "be"),
        ("on_sale IS NOT TRUE", "bce"),
        ("released >= '2024-03-31'", "bd"),
        ("DATE '2024-03-31' > released", "ae"),
        ("released IN ('2020-01-01')", "a"),
        ("title LIKE 'Star%'", "a"),
        ("title ILIKE 'star.%'", "b"),
        ("title NOT LIKE '_u_%' AND title NOT LIKE '%s Up'", "ab"),
        ("'rpg' IN genres", "ae"),
        ("genres IN ('Puzzle', 'Indie')", "abc"),
        ("genres <> 'Indie'", "cde"),
        ("genres LIKE 'P%'", "c"),
        ("item > 'c' OR id = 'a'", "ade"),
        ("1 = 1", "abcde"),
        ("(" * MAX_NESTING + "price = 5" + ")" * MAX_NESTING, "a"),
        (" OR ".join(["stock=7"] * 350), "d"),
    ],
    ids=lambda value: value[:40],
)
def test_columns_of_every_type_can_be_compared(shop, rule, items):
    assert met(shop, rule) == items


COLUMNS = st.sampled_from(["price", "stock"])
NUMBERS = st.sampled_from(["0", "3", "-1.5", "20", "19.99", "7e0"])
NOT = st.sampled_from(["", "NOT "])
CONDITIONS = st.recursive(
    st.builds("{} {} {}".format, COLUMNS, st.sampled_from(["=", "<>", "!=", "<", ">="]), NUMBERS | COLUMNS)
    | st.builds("{} {}BETWEEN {} AND {}".format, COLUMNS, NOT, NUMBERS, NUMBERS)
    | st.builds("{} {}IN ({}, {})".format, COLUMNS, NOT, NUMBERS, NUMBERS)
    | st.builds("{} IS {}NULL".format, COLUMNS, NOT),
    lambda inner: (
        st.builds("{}({})".format, NOT, inner)
        | st.builds("{} {} {}{}".format, inner, st.sampled_from(["AND", "OR"]), NOT, inner)
    ),
    max_leaves=6,
)


@settings(max_examples=100)
@given(rule=CONDITIONS)
def test_logic_and_unknown_values_work_as_in_sqlite(shop, rule):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE items (item TEXT, price REAL, stock INTEGER)")
        database.executemany("INSERT INTO items VALUES (?, ?, ?)", ITEMS["item", "price", "stock"].rows())
        wanted = "".join(item for (item,) in database.execute(f"SELECT item FROM items WHERE {rule}"))
    assert met(shop, rule) == wanted


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("prize < 20", "no column 'prize'. The columns: .*price"),
        ('title = "Mug"', "no column 'Mug'.*single quotes"),
        ("price <", "not a valid condition near '<'"),
        ("price < 20 stock > 0", "not a valid condition near 'stock'"),
        ("title = 'Mug", "quote .* not closed"),
        ("price < '20'", "price is a number, but '20' is text"),
        ("title IN (1)", "title is text, but 1 is a number"),
        ("price", "must be compared"),
        ("price = NULL", "IS NULL"),
        ("price IN ()", "list of values"),
        ("price LIKE '1%'", "column of text"),
        ("genres > 'A'", "is a list"),
        ("released > 'last week'", "not a date"),
        ("lower(title) = 'mug'", "LOWER.* is not allowed"),
        ("price * 2 < 20", "not allowed"),
        ("item IN (SELECT item FROM other)", "may not hold a query"),
        ("price < 1; price > 2", "one condition"),
        ("(" * (MAX_NESTING + 1) + "on_sale" + ")" * (MAX_NESTING + 1), f"{MAX_NESTING} levels"),
        ("NOT " * 900 + "on_sale", f"{MAX_NESTING} levels"),
        ("x" * (MAX_RULE_LENGTH + 1), "4,000 characters at most"),
        ("  ", "not a valid condition"),
    ],
    ids=lambda value: value[:40],
)
@pytest.mark.parametrize("control", ["where", "promote"])
def test_a_bad_rule_is_refused_with_its_cause(shop, control, rule, cause):
    with pytest.raises(lm.InputError, match=f"{control}.*{cause}"):
        shop.recommend(history=[], **{control: rule})


def test_a_rule_is_worked_out_once_for_a_catalog_and_again_when_that_changes(shop):
    before = meeting(shop.data, "stock > 0", "where")
    assert meeting(shop.data, "stock > 0", "where") is before
    sold_out = Catalog(shop.data.catalog.table.with_columns(stock=0))
    assert met(replace(shop, data=shop.data.with_items(shop.data.items, sold_out)), "stock > 0") == ""
    assert met(shop, "stock > 0") == "bde"
