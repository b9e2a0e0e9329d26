"""One stray value, date or id does not change what the other rows mean."""

import numpy as np
import polars as pl
import pytest

from likemind.errors import InputError
from likemind.io.infer import ratings
from likemind.io.reading import inspect, read, read_test

DAY = 86_400
JANUARY_2020 = 1_577_836_800


def log(values, name="rating", **columns):
    """One row for each value, by 50 users, with no pair twice."""
    rows = np.arange(len(values))
    return pl.DataFrame(
        {"user": rows % 50 + 1, "item": rows // 50 + 1, name: values, **columns}, strict=False
    )


def stars(count=3000, levels=(1, 2, 3, 4, 5)):
    chances = np.linspace(1, 4, len(levels))
    return np.random.default_rng(0).choice(levels, count, p=chances / chances.sum()).tolist()


def ends(data):
    return data.scale.low, data.scale.high


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("strays", [[99], [10], [6], [0], [-1], [-5], [1e9], [45, 99, -999]])
def test_stray_ratings_are_set_aside_and_reported(strays, header):
    content = log([*stars(), *strays]).write_csv(include_header=header).encode()
    report = inspect(content)
    assert (report["feedback"], report["scale"]["low"], report["scale"]["high"]) == ("ratings", 1, 5)
    [group] = report["set_aside"]
    assert (group["reason"], group["lines"][0]) == ("rating off the scale", 3001 + header)
    assert (group["rows"], report["interactions"]) == (len(strays), 3000)


def test_a_stray_is_found_where_only_a_sample_is_counted(monkeypatch):
    monkeypatch.setattr(ratings, "SAMPLE_VALUES", 300)
    for place in (0, 1):
        values = stars()
        values[place] = 99
        assert ends(read(log(values))) == (1, 5)


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        (stars(levels=np.arange(1, 11) / 2), (0.5, 5)),
        (stars(levels=range(6)), (0, 5)),
        (stars(levels=np.arange(6) / 5), (0, 1)),
        (stars(levels=range(-2, 3)), (-2, 2)),
        ([1] * 500 + [-1] * 4, (-1, 1)),
        ([0] * 900 + [1] * 100, (0, 1)),
        ([*stars(levels=range(5, 11)), 1], (1, 10)),
        ([*stars(levels=range(40, 91)), 3, 100], (3, 100)),
        ([3, 4, 9], (3, 9)),
        (stars(levels=(4, 5)), (1, 5)),
    ],
    ids=range(10),
)
def test_real_scales_keep_their_rare_ends(values, scale):
    report = inspect(log(values))
    assert ((report["scale"]["low"], report["scale"]["high"]), report["set_aside"]) == (scale, [])


@pytest.mark.parametrize("mark", [0, -1])
def test_a_mark_for_not_rated_is_had_but_no_rating(mark, caplog):
    rows = log([*stars(1000, range(1, 11)), *[mark] * 1500])
    data = read(rows)
    assert (ends(data), len(data.histories.items), len(data.events.had.columns)) == ((1, 10), 1000, 2500)
    assert f"scale='{mark}-10'" in caplog.text
    assert read(rows, scale=f"{mark}-10").histories.disliked.sum() >= 1500
    assert not len(read_test(log([mark, mark, 9]), data).histories.values[1:])


def test_one_odd_value_changes_no_kind_of_feedback():
    assert read(log([1] * 200 + [99])).scale.feedback == "events"
    assert read(log([*stars(200), 3.7], "value")).scale.feedback == "ratings"
    assert read(log(np.random.default_rng(0).uniform(0, 9, 20_000), "value")).scale.feedback == "amounts"


def test_zeros_under_only_high_ratings_are_marks():
    assert inspect(log([0] * 20 + stars(200, (3, 4, 5))))["unrated"] == 20


def test_a_common_99_is_a_gap():
    report = inspect(log([*stars(200), *[99] * 400], "value"))
    assert (report["feedback"], report["scale"]["high"], report["interactions"]) == ("ratings", 5, 200)


def test_counts_with_a_long_tail_stay_amounts():
    data = read(log([1] * 60 + [2] * 20 + [3] * 8 + [4, 5, 300], "value"))
    assert (data.scale.feedback, data.scale.high) == ("amounts", 300)


def test_a_stated_scale_holds_whatever_the_values_show():
    data = read(log([3, 4, 5, 12], "value"), scale=(1, 10))
    assert (data.scale.feedback, ends(data), len(data.histories.items)) == ("ratings", (1, 10), 3)
    for options in ({"scale": "5-1"}, {"scale": "five"}, {"scale": "1-5", "feedback": "amounts"}):
        with pytest.raises(InputError, match="scale="):
            read(log([3, 4]), **options)


@pytest.mark.parametrize("count", [3, 300])
@pytest.mark.parametrize(
    ("layout", "stray"),
    [
        ("%Y-%m-%d", "2100-01-01"),
        ("%Y-%m-%d %H:%M:%S", "1970-01-01 00:00:00"),
        ("%d %b %Y", "1 Jan 1900"),
        ("%Y%m%d", "21000101"),
        ("%Y%m%d", "0"),
        ("%s", "4102444800"),
        ("%s", "0"),
        ("%s", "1577836800000"),
    ],
)
def test_a_stray_date_leaves_the_calendar_as_it_is(layout, stray, count, caplog):
    dates = pl.from_epoch(pl.Series(JANUARY_2020 + DAY * np.arange(count))).dt.to_string(layout).to_list()
    clean = inspect(log(dates, "date"))
    report = inspect(log([*dates, stray], "date"))
    assert (report["times"], report["interactions"]) == (clean["times"], count + 1)
    assert f"line {count + 1}" in caplog.text


def test_dates_under_an_unknown_name_among_many_columns_are_named(caplog):
    assert read(log(stars(10), seen_last="2024-01-01", shop="a")).events.times is None
    assert "time_col='seen_last'" in caplog.text


def test_a_slow_beginning_and_a_closed_season_are_no_strays(caplog):
    days = [0, 170, 300, *range(400, 1000), *range(1300, 2000)]
    times = read(log([JANUARY_2020 + DAY * day for day in days], "timestamp")).events.times
    assert (len(np.unique(times)), caplog.text.count("far from")) == (len(days), 0)


def sales(users, items=None):
    items = items or [f"p{row % 7}" for row in range(len(users))]
    return pl.DataFrame({"customer": users, "product": items, "quantity": 1 + np.arange(len(users)) % 2})


CUSTOMERS = [str(101 + row // 3) for row in range(60)]


@pytest.mark.parametrize(
    ("placeholder", "count"), [("0", 40), ("NA", 2), ("guest", 5), ("(not set)", 1), ("-1", 3), ("99999", 40)]
)
def test_a_placeholder_is_no_customer_unless_the_caller_says_so(placeholder, count):
    rows = sales([*CUSTOMERS, *[placeholder] * count])
    data = read(rows)
    assert (len(data.users), len(data.anonymous.items)) == (20, count)
    assert placeholder in read(rows, placeholders="none").users.text


@pytest.mark.parametrize(
    "users",
    [
        [str(row // 3) for row in range(60)],
        [*CUSTOMERS, "0", "0"],
        ["ann", "bob", "cy", "NA", "Nan", "guest", "None"] * 3,
        ["007", "12", "NA"],
    ],
    ids=range(4),
)
def test_a_real_id_that_looks_like_a_placeholder_stays(users):
    assert set(read(sales(users)).users.text) == set(users)


def test_a_keen_rater_numbered_0_and_a_film_called_unknown_stay():
    users = [0] * 40 + list(range(1, 21))
    films = ["Unknown", "None", *(f"Film {number}" for number in range(58))]
    report = inspect(pl.DataFrame({"user": users, "title": films, "rating": stars(60)}))
    assert (report["users"], report["items"]) == (21, 60)


def test_the_caller_can_name_a_placeholder():
    data = read(sales(CUSTOMERS), placeholders="101")
    assert (len(data.users), len(data.anonymous.items)) == (19, 3)


def test_a_placeholder_is_no_item():
    report = inspect(sales(CUSTOMERS, ["(not set)", "a", "b"] * 20))
    assert (report["items"], report["set_aside"][0]["rows"]) == (2, 20)


def test_accents_match_however_they_were_typed():
    data = read({"user": ["Jos\u00e9", "Jose\u0301"], "item": ["a", "b"]})
    assert (len(data.users), data.users.find(["Jose\u0301"]).tolist()) == (1, [0])
    assert data.users.find(pl.Series(["Jose\u0301", "other"] * 600))[:2].tolist() == [0, -1]


@pytest.mark.parametrize(
    ("columns", "options", "feedback"),
    [
        ({"dwell": np.arange(100) * 37}, {}, "amounts"),
        ({"dwell": np.arange(100) * 37, "date": "2024-01-01"}, {}, "events"),
        ({"dwell": np.arange(100) * 37, "date": "2024-01-01"}, {"feedback": "amounts"}, "amounts"),
        ({"nota": stars(100), "date": "2024-01-01"}, {}, "ratings"),
        ({"size": np.arange(100) // 50 * 2 + 3, "date": "2024-01-01"}, {}, "events"),
        ({"aisle": stars(100), "order_id": np.arange(100) % 50}, {}, "events"),
    ],
    ids=range(6),
)
def test_numbers_of_unknown_meaning_count_only_alone_or_as_plain_ratings(columns, options, feedback, caplog):
    rows = log([None] * 100, "blank", **columns)
    assert read(rows, **options).scale.feedback == feedback
    assert (f"value_col='{next(iter(columns))}'" in caplog.text) == (feedback == "events")


@pytest.mark.parametrize("stray", ["paly", "refund"])
def test_one_stray_event_type_leaves_plays_as_hours(stray):
    rows = "".join(f"{user},Braid,purchase,1\n{user},Braid,play,{user}\n" for user in range(1, 21))
    report = inspect(f"user,game,event,value\n{rows}1,Limbo,{stray},1\n".encode())
    assert (report["scale"], report["set_aside"][0]["lines"]) == (
        {"low": 1, "high": 20, "unit": "hours"},
        [42],
    )


def test_one_misspelled_purchase_leaves_quantities_as_amounts():
    rows = "".join(f"{user},mug,purchase,{user}\n" for user in range(1, 21))
    scale = read(f"user,item,event,quantity\n{rows}1,cap,purchse,2\n".encode()).scale
    assert (scale.feedback, scale.high) == ("amounts", 20)
