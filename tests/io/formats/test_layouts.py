"""Tables with one line a user or a basket, and wide ones without a header."""

import io
import json

import polars as pl
import pytest

from likemind.errors import InputError
from likemind.io.formats import quoting
from likemind.io.reading import inspect, read

BASKETS = [
    ["goat cheese", "figs", "leeks"],
    ["figs", "book"],
    ["leeks"],
    ["book", "game", "figs", "goat cheese"],
    ["game", "leeks"],
]
PAIRS = {(str(line), item): 1 for line, basket in enumerate(BASKETS, 1) for item in basket}
SEQUENCES = {"1": ["30", "12", "7"], "2": ["12"], "3": ["7", "41", "30", "9"], "4": ["9", "12"]}
USED = {(user, item): 1 for user, items in SEQUENCES.items() for item in items}


def text(rows, separator, width=0):
    return "".join(separator.join([*row, *[""] * (width - len(row))]) + "\n" for row in rows).encode()


def workbook(rows):
    file = io.BytesIO()
    padded = [[*row, *[None] * (5 - len(row))] for row in rows]
    pl.DataFrame(padded, dict.fromkeys("abcde", pl.String), orient="row").write_excel(
        file, include_header=False
    )
    return file.getvalue()


@pytest.mark.parametrize("layout", [None, "baskets"])
@pytest.mark.parametrize(
    "content",
    [
        text(BASKETS, ","),
        text(BASKETS, ";", 4),
        text(BASKETS, "\t"),
        json.dumps(BASKETS).encode(),
        workbook(BASKETS),
    ],
    ids=["commas", "padded", "tabs", "json", "xlsx"],
)
def test_one_basket_a_line(content, layout, entries):
    assert entries(read(content, layout=layout)) == PAIRS


@pytest.mark.parametrize(
    "above", [b"Till report,,\n,,\n", b"# Exported: 2024-04-21\n# By: Ann\n", b"sep=,\n"]
)
def test_titles_above_the_baskets_are_no_items(above):
    assert set(read(above + text(BASKETS, ",")).items.text) == {item for _, item in PAIRS}


def test_a_wide_table_may_name_its_users_last(entries):
    found = entries(read(b"Up,Heat,Big,Jaws,user\n4,,2,,ann\n,5,,1,bob\n"))
    assert found == {("ann", "Up"): 4, ("ann", "Big"): 2, ("bob", "Heat"): 5, ("bob", "Jaws"): 1}


def test_a_header_of_numbered_items_and_a_count_are_no_items():
    rows = [["Item(s)", "Item 1", "Item 2", "Item 3", "Item 4"], *([str(len(row)), *row] for row in BASKETS)]
    assert set(read(text(rows, ",", 5)).items.text) == {item for _, item in PAIRS}


@pytest.mark.parametrize("layout", [None, "user-lines"])
@pytest.mark.parametrize("separator", [" ", ",", "\t"])
def test_one_user_a_line_keeps_the_order_of_the_items(separator, layout, entries):
    data = read(text([[user, *items] for user, items in SEQUENCES.items()], separator), layout=layout)
    times = entries(data, "times")
    assert entries(data) == USED
    assert sorted(SEQUENCES["3"], key=lambda item: times["3", item]) == SEQUENCES["3"]


def test_sorted_items_tell_no_order():
    rows = [[user, *sorted(items, key=int)] for user, items in SEQUENCES.items()]
    assert read(text(rows, " ")).events.times is None


@pytest.mark.parametrize(
    "source",
    [
        pl.DataFrame({"user": list(SEQUENCES), "items": list(SEQUENCES.values())}),
        text([["user", "item_ids"], *([user, ",".join(items)] for user, items in SEQUENCES.items())], "\t"),
        text([[user, " ".join(items)] for user, items in SEQUENCES.items()], "\t"),
        json.dumps([{"user": user, "items": items} for user, items in SEQUENCES.items()]).encode(),
        json.dumps(SEQUENCES).encode(),
    ],
    ids=range(5),
)
def test_lists_of_items_in_one_cell(source, entries):
    assert entries(read(source)) == USED


def test_lines_of_numbers_that_may_be_either_name_the_option():
    content = text(SEQUENCES.values(), " ") + b"12 41\n"
    with pytest.raises(InputError, match=r"layout='baskets'.*layout='user-lines'"):
        read(content)
    assert inspect(content, layout="baskets")["interactions"] == 12


def test_a_long_table_with_faulty_rows_is_no_basket():
    rows = [
        *([f"u{user % 4}", f"i{user}", "4"] for user in range(20)),
        ["u1", "Fly", "The", "3"],
        ["u2", "i1"],
    ]
    assert inspect(text(rows, ","))["users"] == 4


@pytest.mark.parametrize(
    "content",
    [b"5,,3.5\n,4,1\n5,2,\n", b"1,5,,3.5\n2,,4,1\n3,5,2,\n", b"5,99,3.5\n99,4,1\n5,2,99\n"],
    ids=["bare", "labelled", "marked"],
)
def test_a_wide_table_without_a_header(content):
    report = inspect(content, layout="wide")
    assert (report["users"], report["items"], report["interactions"], report["scale"]["high"]) == (3, 3, 6, 5)


def test_a_table_of_truth_values_is_wide_if_the_caller_says_so(entries):
    content = b"figs,leeks\nTrue,False\nTrue,True\n"
    assert entries(read(content, layout="wide", header="yes")) == {
        ("2", "figs"): 1, ("3", "figs"): 1, ("3", "leeks"): 1,
    }  # fmt: skip


def test_the_long_layout_overrules_a_wide_look():
    content = b"user,a,b,c,d\n1,7,4,1,1\n2,8,2,1,1\n"
    assert inspect(content)["items"] == 4
    assert inspect(content, layout="long", item_col="a")["items"] == 2


@pytest.mark.parametrize("last", ['"two\nlines"', '12" vinyl'])
def test_quotes_are_checked_in_pieces_with_the_same_result(last, monkeypatch, entries):
    content = ("user,item\n" + '1,"a,\nb"\n2,"say ""hi"""\n' * 5 + f"3,{last}\n").encode()
    expected = entries(read(content))
    assert ("3", last.strip('"')) in expected
    for size in range(1, 24, 4):
        monkeypatch.setattr(quoting, "PIECE_BYTES", size)
        assert entries(read(content)) == expected


def test_brackets_within_json_strings_are_no_nesting():
    records = [{"user": 1, "item": '\\"[{' * 80}, {"user": 2, "item": "\\"}, {"user": 3, "item": "[" * 80}]
    assert set(read(json.dumps(records).encode()).items.text) == {record["item"] for record in records}
