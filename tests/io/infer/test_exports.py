"""Tables as shops, trackers, databases and statistics programs write them."""

import json

import pandas as pd
import pytest

from likemind.errors import InputError
from likemind.io.reading import inspect, read

LONG = pd.DataFrame({"user": [1, 1, 2, 3], "item": ["a", "b", "c", "a"], "rating": [4, 1, 2, 5]})
RATINGS = {("1", "a"): 4, ("1", "b"): 1, ("2", "c"): 2, ("3", "a"): 5}
WIDE = LONG.pivot(index="user", columns="item", values="rating")


@pytest.mark.parametrize(
    "content",
    [
        LONG.assign(date_day=3, date_month=4, date_hour=5, date_minute=6, date_second=7, x=1, y=2).to_csv(),
        LONG.rename(columns={"item": "hotel_id"}).assign(rooms=1, service=2, location=3).to_csv(index=False),
        '"user" "item" "rating"\n'
        + "".join(f'"{n + 1}" {u} "{i}" {r}\n' for n, u, i, r in LONG.itertuples()),
        LONG.to_csv(index=False).replace("\n", "\n----,----,----\n", 1),
        LONG.to_csv(index=False) + "NULL,a,3\n\\N,b,3\n",
        "\n".join(json.dumps(row | {"user": {"$oid": row["user"]}}) for row in LONG.to_dict("records")),
        WIDE.assign(d=None).reset_index().to_csv(),
        WIDE.assign(age=[30, 41, 52]).to_csv(),
        LONG.pivot_table("rating", "user", "item", "sum", margins=True, margins_name="Grand Total").to_csv(),
    ],
    ids=["many numbers", "aspects", "R", "ruled", "nulls", "MongoDB", "index", "age", "totals"],
)
def test_what_a_program_adds_makes_no_difference(content, entries):
    assert entries(read(content.encode())) == RATINGS


def test_a_long_table_of_numbers_is_not_wide_even_with_one_row_a_user(entries):
    content = b"user_id,item_id,price,discount,shipping\n1,7,31,3,8\n2,9,12,0,5\n"
    assert entries(read(content)) == {("1", "7"): 1, ("2", "9"): 1}


@pytest.mark.parametrize("odd", ["Country", "Sex (2024)", "!!!", "Fake ID", "Anime", "Total"])
@pytest.mark.parametrize("corner", ["", "user"])
def test_a_wide_table_keeps_items_of_any_name(odd, corner):
    for items in ([odd, "b", "c", "d"], ["b", "c", "d", odd]):
        content = f"{corner},{','.join(items)}\nann,5,,3,1\nbob,,4,2,\ncy,1,2,,5\n"
        assert set(read(content.encode()).items.text) == set(items)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("user,line_item_id,product,quantity", "1,77,a,3"),
        ("user,product_id,variant_id,product_sku,quantity", "1,a,77,x,3"),
        ("user,restaurant,item_name,quantity", "1,Rosa,a,3"),
        ("user,track,label,times", "1,a,Sony,3"),
        ("user,item,issues_read", "1,a,3"),
    ],
)
def test_a_likelier_column_keeps_its_role(header, row, entries):
    assert entries(read(f"{header}\n{row}\n".encode(), feedback="amounts")) == {("1", "a"): 3}


def test_users_in_order_are_no_row_numbers_if_they_come_again():
    assert len(read("".join(f"{u},{i},4\n" for i in (1, 2) for u in range(1200)).encode()).users) == 1200


def test_partitions_of_no_role_are_no_columns(write, entries):
    for bucket in (1, 2, 3):
        path = write(f"user,item,created_at\n1,{bucket},5\n", f"d/date=2024-01-01/bucket={bucket}/a.csv")
    assert entries(read(path.parents[2])) == {("1", "1"): 1, ("1", "2"): 1, ("1", "3"): 1}


def test_a_wide_table_of_names_asks_whose_they_are(entries):
    content = WIDE.rename_axis("Name").to_csv().encode()
    with pytest.raises(InputError, match="user_col='Name' or item_col='Name'"):
        read(content)
    assert entries(read(content, user_col="Name")) == RATINGS
    assert entries(read(content, item_col="Name")) == {pair[::-1]: value for pair, value in RATINGS.items()}


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("discount", [0, 0.1, 0, 0.2]),
        ("add_to_cart_order", [1, 2, 1, 1]),
        ("is_gift", [0, 1, 0, 0]),
        ("added", [20240101, 20240102, 20240103, 20240104]),
    ],
)
def test_a_number_about_something_else_is_no_feedback(name, cells, entries):
    assert entries(read(LONG[["user", "item"]].assign(**{name: cells}))) == dict.fromkeys(RATINGS, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("user,item,returned\n1,a,0\n1,b,1\n", "'returned' of 0 and 1.*value_col="),
        ('user,item\n"[1, 2]",3\n"[4, 5]",6\n', "several users in one cell"),
        ("2024-01-01,1,7\n2024-01-02,2,7\n", "dates where the user should be"),
        (",0,1,2\n0,35,129,5\n1,36,129,4\n", "no clear user column"),
        ("".join(f"{n},{n % 7},{n % 11},4\n" for n in range(60)), "first column counts the rows"),
        ("user,item,rating\n1,a,4 of 5\n", "'rating' holds.*4 of 5"),
        ("SQLite format 3\0", "sqlite:///.*query="),
    ],
    ids=range(7),
)
def test_what_could_be_misread_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        read(content.encode())


def test_the_lines_of_a_shops_orders(entries):
    header = b"Name,Email,Lineitem quantity,Lineitem name,Lineitem sku\n"
    data = read(header + b"#1,a@x.test,2,Mug,M1\n#1,a@x.test,1,Cap,C1\n")
    assert entries(data) == {("a@x.test", "M1"): 2, ("a@x.test", "C1"): 1}
    assert set(data.catalog.table["title"]) == {"Mug", "Cap"}


def test_a_track_does_not_take_its_artists_name():
    data = read(b"user,track_id,artist_name,track_name\n1,7,Nina Simone,Sinnerman\n")
    assert data.catalog.table["title"].to_list() == ["Sinnerman"]


def test_a_trackers_names_for_events():
    weights = {"Product Viewed": 1, "Product Added": 3, "begin_checkout": 3, "Added to Wishlist": 2}
    weights |= {"Order Completed": 5, "Order Refunded": -5, "Product Removed": -3, "thumbs_down": 0}
    data = read(pd.DataFrame({"user": 1, "item": list("abcdefgh"), "event": list(weights)}))
    assert data.about.event_weights == {name.lower(): weight for name, weight in weights.items()}


def test_scores_that_are_often_negative_are_ratings_and_not_returns(entries):
    data = read(LONG.drop(columns="rating").assign(score=[-9.13, 7.4, -0.29, 3.81]))
    assert (data.scale.feedback, entries(data)["1", "a"]) == ("ratings", -9.13)


def test_money_and_a_databases_truth_values(entries):
    assert entries(read(b"user,item,amount\n1,a,$3.50\n1,b,$12\n")) == {("1", "a"): 3.5, ("1", "b"): 12}
    assert entries(read(b"user,item,is_recommended\n1,a,True\n1,b,False\n")) == {("1", "a"): 1, ("1", "b"): 0}
    assert entries(read(b"user,item,liked\n1,a,t\n1,b,f\n")) == {("1", "a"): 1, ("1", "b"): 0}


def test_a_browsers_dates():
    time = "Sat Jan {} 2024 10:00:00 GMT+0100 (Central European Standard Time)"
    report = inspect(f"user,item,date\n1,a,{time.format(13)}\n1,b,{time.format(20)}\n".encode())
    assert report["times"] == {"first": "2024-01-13T09:00:00", "last": "2024-01-20T09:00:00"}


def test_an_id_that_a_spreadsheet_rounded_is_kept_and_named(caplog):
    assert read(b"user,item\n1,a\n4.00638E+12,a\n").users.text.to_list() == ["1", "4.00638E+12"]
    assert "'4.00638E+12' in 'user'" in caplog.text


def test_the_folders_of_a_partitioned_table_are_columns(tmp_path, entries):
    rows = LONG.assign(date=["2024-01-01", "2024-02-01"] * 2, day=3)
    rows.to_parquet(tmp_path / "rows", partition_cols=["day", "date", "rating"])
    data = read(tmp_path / "rows")
    assert (entries(data), entries(data, "times")) == (RATINGS, entries(read(rows), "times"))


@pytest.mark.parametrize("genres", ['{Drama,"Science Fiction"}', "['Drama' 'Science Fiction']"])
def test_genres_as_postgresql_and_numpy_print_them(genres):
    items = pd.DataFrame({"id": ["a", "b"], "genres": [genres, "\\N"]}).to_csv(index=False).encode()
    assert read(LONG, items).catalog.genres.names == ["Drama", "Science Fiction"]


def test_a_shops_flags_are_no_genres():
    assert not read(LONG, b"id,name,in_stock,on_sale\na,Mug,1,0\nb,Cap,0,1\n").catalog.has("genres")
