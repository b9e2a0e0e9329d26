"""Column roles, feedback types, repeats, times, and the rows that are set aside."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from likemind.errors import InputError
from likemind.io.pairs import read_pairs
from likemind.io.reading import inspect, read, read_test


def column(name, cells, separator=","):
    """A file in which one user has one item for each cell."""
    rows = [("user", "item", name), *(("1", f"i{at}", f'"{cell}"') for at, cell in enumerate(cells))]
    return "".join(separator.join(row) + "\n" for row in rows).encode()


@pytest.mark.parametrize(
    ("name", "values", "feedback", "unit"),
    [
        ("rating", [10, 73, 100], "ratings", ""),
        ("Stars", [1, 5], "ratings", "stars"),
        ("Playtime (hours)", [1, 2, 3], "amounts", "hours"),
        ("plays", [1, 2, 3], "amounts", "plays"),
        ("Quantity", [1, 2, 3], "amounts", "units"),
        ("weight", [1, 2, 300], "amounts", ""),
        ("value", [0.5, 4, 5], "ratings", ""),
        ("value", [0.2, 0.4, 1], "ratings", ""),
        ("bewertung", [1, 2, 5], "ratings", ""),
        ("value", [0.1, 2.3, 7.9], "amounts", ""),
        ("rating", [5, 5], "events", ""),
        ("UnitPrice", [1, 2, 3], "events", ""),
        ("timestamp", [1, 2, 3], "events", ""),
    ],
)
def test_feedback_is_told_by_name_or_else_by_values(name, values, feedback, unit):
    scale = read(column(name, values)).scale
    assert (scale.feedback, scale.unit) == (feedback, unit)


def test_options_overrule(entries):
    content = b"a,b,c,d\nx,1,2,30\ny,1,4,40\n"
    data = read(content, user_col="B", item_col="a", value_col="3", feedback="amounts")
    assert (data.scale.feedback, entries(data)) == ("amounts", {("1", "x"): 2, ("1", "y"): 4})
    assert read(column("rating", [1, 2]), value_col="none").scale.feedback == "events"
    assert entries(read(b"who,what\nann,pie\n", header="yes", user_col="1")) == {("ann", "pie"): 1}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"user_id,customer_id,item\n1,2,3\n", {}, "'user_id', 'customer_id'.*user_col="),
        (b"user,customer_id,item\n1,2,3\n", {}, "user_col="),
        (b"user,sku,product_id\n1,2,3\n", {}, "item_col="),
        (b"user,item,hours,rating\n1,2,3,4\n", {}, "value_col="),
        (b"a,b,c\n1,2,3\n4,5,6\n", {}, "no clear user column.*user_col="),
        (b"user,hours\n1,2\n", {}, "no clear item column"),
        (b"1 2 3 4 5 6 7\n2 3 4 5 6 7 8\n", {}, "no header"),
        (b"user,item\n1,2\n", {"user_col": "nope"}, "'nope' is not one of"),
        (b"user,item\n1,2\n", {"feedback": "ratings"}, "needs a column of values"),
        (b"user,item\n1,2\n", {"feedback": "stars"}, "one of ratings, amounts, events"),
        (b"user,item\n1,2\n", {"colour": 1}, "Unknown option"),
        (b"user,item,event\n1,2,view\n", {"event_weights": "view:2"}, "look like"),
        (b"user,item,event\n1,2,view\n", {"event_weights": "veiw=2"}, "veiw"),
        (b"user,item,quantity\n1,2,1\n1,2,-1\n", {}, "returns"),
        (column("date", ["01/02/2024", "03/04/2024"]), {}, "line 2: '01/02/2024'.*date_order='day-first'"),
        (column("date", ["soon", "later"]), {}, "line 2: cannot read 'soon'"),
        (column("hours", ["5", "1,234"]), {}, "line 3: '1,234'.*decimal="),
        (column("hours", ["5", "1.234"], ";"), {}, "decimal="),
        (b"user\titem\tqty\tprice\n1\ta\t1.200\t4,50\n1\tb\t3\t2\n", {}, "line 2: '1.200'.*decimal="),
        (column("hours", ["many", "few"]), {}, "no usable rows"),
        (b"user,item\n", {}, "no rows"),
        (b" \n", {}, "is empty"),
        (b"Dear Ann\nThis is not a table\nbut only a short letter\n", {}, "no header"),
        (b"id,user_id,order_id,rating\n1,2,3,4\n", {}, "no clear item column"),
        (b'{"ann": {"a": 5, "b": 3}, "bob": {"a": 1}}', {}, "no clear user column"),
        (pd.DataFrame(), {}, "no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "not a table"),
        (b"PAR1 cut short", {}, "Cannot read"),
        (b"\x1f\x8b\x08 cut short", {}, "Cannot read"),
        (b"PK\x03\x04 cut short", {}, "Cannot read"),
        (b'[{"user": 1, "item": ', {}, "not valid JSON"),
        ("no/such/file.csv", {}, "No such file"),
        (7, {}, "give a path or a table"),
    ],
)
def test_ambiguous_or_bad_input_gets_a_message_that_names_the_cause(content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1,234.5", "1,000"], {}, [1234.5, 1000]),
        (["1.234,5", "1.000"], {}, [1234.5, 1000]),
        (["1\xa0234,5", " 2 "], {}, [1234.5, 2]),
        (["1.234", "1.5E+3"], {}, [1.234, 1500]),
        (["1,234", "2"], {"decimal": "comma"}, [1.234, 2]),
        (["1,234", "2"], {"decimal": "point"}, [1234, 2]),
        (["1", "2"] * 600 + ["2,5"], {}, [1, 2] * 600 + [2.5]),
    ],
)
def test_numbers_as_people_write_them(cells, options, values, entries):
    found = entries(read(column("hours", cells), **options))
    assert [found["1", f"i{at}"] for at in range(len(cells))] == values


@pytest.mark.parametrize(
    ("cell", "other", "time"),
    [
        ("2024-01-31T18:30:05.123456789Z", "2020-01-01", "2024-01-31T18:30:05.123456789"),
        ("2024-01-31T18:30:05.123456789Z", "2020-01-01T00:00:00Z", "2024-01-31T18:30:05.123456789"),
        ("2024-01-31 18:30:05.5+00:00", "2020-01-01 00:00:00.25+00:00", "2024-01-31T18:30:05.5"),
        ("2024-01-31 18:30:05+01:00", "2020-01-01 00:00:00+01:00", "2024-01-31T17:30:05"),
        ("2024-01-31 T09:30", "2020-01-01", "2024-01-31T09:30"),
        ("2024-01-31T9:30", "18:30 2020-01-01", "2024-01-31T09:30"),
        ("2024-01-31 18:30:05-05:30", "2020-01-01 00:00:00+00:00", "2024-02-01T00:00:05"),
        ("02/01/2024 6:30 PM", "1/31/2020 12:00 AM", "2024-02-01T18:30"),
        ("02.01.24 12:05", "31.01.20 00:00", "2024-01-02T12:05"),
        ("31 Jan 2024", "March 3rd, 2020", "2024-01-31"),
        ("Wed Jan 31 18:30:05 +0100 2024", "2020/01/01", "2024-01-31T17:30:05"),
        ("20240131", "20200101", "2024-01-31"),
        ("45322.75", "44000", "2024-01-31T18:00"),
        ("1706725805.123456789", "1600000000", "2024-01-31T18:30:05.123456789"),
        ("1706725805123", "1600000000000", "2024-01-31T18:30:05.123"),
        ("1706725805123456789", "1706725805123456788", "2024-01-31T18:30:05.123456789"),
    ],
)
def test_times_keep_their_full_precision(cell, other, time, entries):
    found = entries(read(column("time", [cell, other])), "times")
    assert np.datetime64(found["1", "i0"], "ns") == np.datetime64(time)


def test_durations_are_hours_and_short_floats_keep_their_digits(entries):
    pairs = pd.DataFrame({"user": [1, 1], "item": ["a", "b"]})
    for values in (pd.to_timedelta([222, 60], unit="min"), np.float32([3.7, 1])):
        assert entries(read(pairs.assign(hours=values))) == pytest.approx(
            {("1", "a"): 3.7, ("1", "b"): 1}, 1e-12
        )


def test_date_order_settles_doubt_and_a_clock_column_joins_its_date(entries):
    content = b"user,item,date,time\n1,a,01/02/2024,18:30\n1,b,03/04/2024,09:00\n"
    for order, day in (("day-first", "2024-02-01"), ("month-first", "2024-01-02")):
        time = entries(read(content, date_order=order), "times")["1", "a"]
        assert np.datetime64(time, "ns") == np.datetime64(f"{day}T18:30")


def test_a_whole_timestamp_takes_no_clock_from_another_column(entries):
    content = b"user,item,time,timestamp\n1,a,2020-07-05 05:27:48,1593898068\n"
    content += b"1,b,2020-07-05 05:28:00,1593898080\n"
    assert entries(read(content), "times")["1", "a"] == 1593898068 * 10**9


def test_a_short_year_among_iso_times_does_not_wrap_round(entries):
    found = entries(read(column("time", ["2020-01-02 10:00:00", "17-03-21 10:00:00"])), "times")
    assert np.datetime64(found["1", "i1"], "ns") == np.datetime64("2021-03-17T10:00")


def test_constant_times_are_none_and_a_row_without_one_is_kept(entries, caplog):
    assert read(column("timestamp", [0, 0])).histories.times is None
    assert entries(read(column("timestamp", [5, "", 9])), "times")["1", "i1"] == 5 * 10**9
    assert "line 3" in caplog.text


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 2, st.integers(-3, 5), st.integers(1, 4)), min_size=1))
def test_the_latest_rating_counts_and_amounts_add_up(rows):
    rows = [(9, 9, 1, 0), *rows]
    latest, totals, returned, times = {}, {}, set(), {}
    for user, item, value, time in sorted(rows, key=lambda row: row[3]):
        pair = (str(user), str(item))
        latest[pair], totals[pair], times[pair] = value, totals.get(pair, 0) + value, time * 10**9
        returned |= {pair} if value < 0 else set()
    totals = {pair: total for pair, total in totals.items() if total > 0 or pair not in returned}
    table = pl.DataFrame(rows, ["user", "item", "value", "time"], orient="row")
    for feedback, expected in (("ratings", latest), ("amounts", totals)):
        data = read(table, feedback=feedback, scale=(-3, 5) if feedback == "ratings" else None)
        found = data.histories
        pairs = zip(data.users.text.gather(found.rows), data.items.text.gather(found.items), strict=True)
        assert sorted(zip(pairs, found.values, found.times, strict=True)) == sorted(
            (p, v, times[p]) for p, v in expected.items()
        )
        assert data.users.text.to_list() == list(dict.fromkeys(str(row[0]) for row in rows))


def test_event_types_have_weights_that_can_be_set(entries):
    content = b"visitorid,event,itemid,quantity\n1,view,a,\n1,Add to cart,a,1\n1,view,b,\n"
    content += b"2,purchase,a,2\n2,refund,a,2\n"
    assert entries(read(content)) == {("1", "a"): 4, ("1", "b"): 1}
    data = read(content, event_weights="view=0.5,add_to_cart=10,refund=0")
    assert entries(data) == {("1", "a"): 10.5, ("1", "b"): 0.5, ("2", "a"): 5}
    assert (data.scale.feedback, data.about.event_weights["view"]) == ("events", 0.5)


def test_return_events_cancel_quantities(entries):
    content = b"user,item,action,qty\n1,a,purchase,3\n1,a,return,1\n1,b,purchase,1\n1,b,return,-1\n"
    data = read(content)
    assert entries(data) == {("1", "a"): 2}
    assert data.items.text.gather(data.events.rejected.columns).to_list() == ["b"]


@pytest.mark.parametrize("header", ["", "user,game,behavior,value,zero\n"])
def test_steam_purchases_are_owned_but_unused(header, entries):
    rows = '1,"Zork",purchase,1.0,0\n1,"Zork",play,2.5,0\n1,"Zork",play,1.0,0\n1,"Zork Maps",purchase,1.0,0\n'
    data = read((header + rows).encode())
    assert entries(data) == {("1", "Zork"): 3.5, ("1", "Zork Maps"): 0}
    assert (data.scale.feedback, data.scale.unit, data.about.domain) == ("amounts", "hours", "games")
    assert data.unlisted.tolist() == [False, True]


def test_rows_set_aside_are_reported_with_the_files_own_lines(write, entries, caplog):
    lines = [
        "Export",
        "",
        "user,item,rating",
        '1,"two',
        'lines",4',
        ",a,3",
        "",
        "2,,3",
        "2,a,",
        "2,b,4 stars",
    ]
    path = write("\r\n".join([*lines, "2,c,inf", "2,Fly, The,3", "3", "3,a,1", "user,item,rating"]))
    report = inspect(path)
    assert {fault["reason"]: (fault["rows"], fault["lines"]) for fault in report["set_aside"]} == {
        "no user id": (1, [6]),
        "no item id": (2, [8, 13]),
        "no value": (1, [9]),
        "value is not a finite number": (2, [10, 11]),
        "malformed row": (1, [12]),
        "repeated header": (1, [15]),
    }
    assert (report["rows"], report["users"], report["items"], report["interactions"]) == (10, 2, 2, 2)
    assert [record.levelname for record in caplog.records if "Set aside 8 of 10" in record.message] == [
        "WARNING"
    ]
    assert json.loads(json.dumps(report, allow_nan=False)) == report


def test_a_broken_json_line_is_set_aside():
    report = inspect(b'{"user": 1, "item": 2}\n\n{"user": 1, "item": 3}\n{"user": 1, "it')
    assert [(fault["reason"], fault["lines"]) for fault in report["set_aside"]] == [("malformed row", [4])]


def test_the_histogram_counts_every_pair():
    bars = inspect(column("hours", [0, 0.5, 1000, *range(1, 20)]))["histogram"]
    assert {bar["value"]: bar["count"] for bar in bars if bar["count"]} == {
        "0": 1, "0.1 to 1": 1, "1 to 10": 9, "10 to 100": 10, "1000 to 10000": 1,
    }  # fmt: skip


def test_pairs_keep_their_order_and_repeats_and_lose_none():
    assert read_pairs(b"item,user\nb,2.0\n\na,1.0\nb,2.0\n").rows() == [("2", "b"), ("1", "a"), ("2", "b")]
    with pytest.raises(InputError, match="line 3"):
        read_pairs(b"user,item\n1,a\n2,\n")
    with pytest.raises(InputError, match="no clear item column"):
        read_pairs(b"user,score\n1,0.5\n")


def test_a_test_file_is_read_as_the_training_data_was(entries):
    train = read(column("rating", [1, 5]))
    assert read_test(column("rating", [5, 5]), train).scale == train.scale
    hits = read_test(b"user,item\n1,a\n", train)
    assert (hits.scale.feedback, hits.histories.liked.all()) == ("events", True)
    train = read(b"user,item,event\n1,a,view\n1,b,cart\n", event_weights={"view": 7})
    assert entries(read_test(b"user,item,event\n1,c,view\n", train)) == {("1", "c"): 7}
    train = read(b"1,a,purchase,1,0\n1,a,play,3,0\n")
    assert entries(read_test(b"1,b,purchase,1,0\n", train)) == {("1", "b"): 0}


@pytest.mark.parametrize(("trained", "tested"), [("rating", "hours"), ("hours", "rating")])
def test_a_test_file_of_the_other_kind_of_value_is_refused(trained, tested):
    with pytest.raises(InputError, match=f"column '{tested}', but the data has"):
        read_test(column(tested, [1, 5]), read(column(trained, [1, 5])))


def test_options_for_data_that_has_been_read_are_refused():
    with pytest.raises(InputError, match="read already"):
        read(read(b"user,item,score\n1,a,2\n2,b,5\n"), feedback="amounts")
