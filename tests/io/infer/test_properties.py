"""The catalog keeps every column of an item table, typed, and a shop's log gives prices."""

from datetime import date, datetime

import polars as pl
import pytest

from likemind.io.reading import read

LOG = {"user": [1] * 5, "item": list("abcde")}


def column(cells, name="x"):
    items = pl.DataFrame({"id": list("abcde"), "title": "T", name: cells}, strict=False)
    return read(LOG, items.write_csv().encode()).catalog.table[:, -1]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["3", "0", "", "1,200", "-2"], [3, 0, None, 1200, -2]),
        (["$9.50", "£1,200.00", "3 EUR", "n/a", "(4.25)"], [9.5, 1200.0, 3.0, None, -4.25]),
        (["9,50 €", "1.200,00", "3", "4", "on request"], [9.5, 1200.0, 3.0, 4.0, None]),
        (["2.5", "#DIV/0!", "about 3", "4", "1"], [2.5, None, None, 4.0, 1.0]),
        (["yes", "No", "TRUE", "false", ""], [True, False, True, False, None]),
        (["2024-01-31", "31 Jan 2024", "", "", ""], [date(2024, 1, 31)] * 2 + [None] * 3),
        (["2024-01-31 18:30"] * 5, [datetime(2024, 1, 31, 18, 30)] * 5),
        (["a;b", "a", "", "b; c", "c"], [["a", "b"], ["a"], None, ["b", "c"], ["c"]]),
        (['["a", "b"]', "[]", "", "", ""], [["a", "b"], [], None, None, None]),
        (["01234", "90210", "", "", ""], ["01234", "90210", None, None, None]),
        (["F", "M", "F", "F", "F"], ["F", "M", "F", "F", "F"]),
        (["Acme, Inc.", "None", "7", "x", "y"], ["Acme, Inc.", "None", "7", "x", "y"]),
    ],
)
def test_cells_get_the_type_that_people_meant(cells, values):
    found = column(cells).to_list()
    assert (found, list(map(type, found))) == (values, list(map(type, values)))


def test_another_column_tells_which_mark_parts_the_thousands():
    items = b"id\tprice\tstock\na\t4,50\t1.500\nb\t2\t3\n"
    assert read(LOG, items).catalog.table["stock"].to_list()[:2] == [1500, 3]


def test_names_stay_as_written_and_clash_with_nothing():
    items = b"item,id,title,category,Unit Price,size,Size\na,7,Mug,Home,2.5,S,M\nnew,8,Cap,Wear,3,M,L\n"
    catalog = read(LOG, items).catalog
    assert catalog.properties == ["id_2", "category", "Unit Price", "size", "Size_2"]
    assert catalog.table["Unit Price"].to_list() == [2.5, None, None, None, None, 3]
    assert catalog.padded(8).shape == (8, catalog.table.width)


def test_a_shops_log_gives_the_latest_price_unless_the_item_table_has_one():
    log = b"user,item,date,UnitPrice\n1,a,2024-02-01,3.5\n2,a,2024-01-01,3\n"
    log += b"3,a,2024-03-01,0\n1,b,2024-01-01,9\n2,b,2024-04-01,inf\n"
    assert read(log).catalog.table["price"].to_list() == [3.5, 9]
    assert read(log, b"id,title,Price\nb,Cap,8\n").catalog.table["Price"].to_list() == [3.5, 8]


def test_a_spreadsheets_day_numbers_are_dates_where_the_name_says_so():
    assert column(["45322"] * 5, "Release date")[0] == date(2024, 1, 31)
    assert column(["45322"] * 5, "stock")[0] == 45322


def test_a_row_of_totals_is_no_item_and_hard_spaces_are_spaces():
    data = read(LOG, "id,title,stock\na,Tea\xa0mug,3\nb,Cap,4\nTotal,,7\n".encode())
    assert (len(data.items), data.catalog.table["title"][0]) == (5, "Tea mug")


@pytest.mark.parametrize("key", ["title", "id"])
def test_stock_is_a_property_and_never_the_id_or_title(key):
    catalog = read(LOG, {key: list("abcde"), "stock": [0, 1, 1, 2, 0]}).catalog
    assert catalog.table["stock"].to_list() == [0, 1, 1, 2, 0]
