import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import likemind as lm
from likemind.charts import wedges
from likemind.server.pages import covers, figures

GENRES = pl.DataFrame({"item": ["a", "b", "c"], "genres": ["RPG|Action", "RPG", None]})


def read(column, values, items=None):
    """One user with a value for each of the items a, b, c and so on."""
    names = [chr(ord("a") + at) for at in range(len(values))]
    return lm.read(pl.DataFrame({"user": "u", "item": names, column: values}), items=items)


def slices(data):
    history = data.histories
    weights = np.ones(len(history.items)) if data.scale.feedback == "ratings" else history.values
    return {one.label: one.value for one in figures.pie(data, history, weights, str).slices}


def test_hours_are_split_equally_among_genres_and_unmatched_games_get_their_own_slice():
    assert slices(read("hours", [10, 3, 7], GENRES)) == {"RPG": 8, "Action": 5, "Genre unknown": 7}


def test_without_genres_the_pie_is_by_item_and_small_slices_are_gathered():
    found = slices(read("hours", [100, 90, 80, 70, 60, 50, 40, 3, 2, 1]))
    assert list(found) == [*"abcdefg", "3 other items"]
    assert (found["a"], found["3 other items"]) == (100, 6)


def test_with_ratings_the_pie_shares_out_ratings():
    assert slices(read("rating", [5, 1, 4], GENRES)) == {"RPG": 1.5, "Action": 0.5, "Genre unknown": 1}
    assert {label[0]: size for label, size in slices(read("rating", [5, 1, 5])).items()} == {"5": 2, "1": 1}


def test_a_quarter_ends_at_three_o_clock_and_a_lone_slice_is_a_whole_circle():
    assert wedges([0.25, 0.75])[0].path.endswith(" 100.0 -0.0Z")
    assert wedges([1.0])[0].path.count("A") == 2


def test_a_rating_that_nobody_gave_an_item_keeps_its_bin():
    bins = figures.histogram(read("rating", [1, 2, 3, 4, 5]), np.array([5.0, 5.0, 2.0]))
    assert [(one.tick, one.size) for one in bins] == [("1", 0), ("2", 1), ("3", 0), ("4", 0), ("5", 2)]


def test_an_amount_on_an_edge_belongs_to_the_bin_above():
    bins = figures.histogram(read("hours", [0.5, 20]), np.array([0.5, 1, 2.9, 3, 20]))
    assert [(one.label, one.size) for one in bins] == [
        ("0.3 to under 1", 1),
        ("1 to under 3", 2),
        ("3 to under 10", 1),
        ("10 or more", 1),
    ]


@given(st.sampled_from(["hours", "rating"]), st.lists(st.floats(1e-9, 1e12), min_size=1, max_size=20))
def test_every_value_lands_in_one_of_a_few_bins(column, values):
    data = read(column, [1.0, 2.0, *values])
    bins = figures.histogram(data, data.histories.values)
    assert len(bins) <= 11
    assert sum(one.size for one in bins) == len(values) + 2


@pytest.mark.parametrize(
    "link", ["javascript:alert(1)", "data:text/html,x", "//host/x", " https://x", "http:x"]
)
def test_only_http_addresses_are_followed(link):
    assert covers.addresses(link, link, None) == (None, None)
    assert covers.addresses(link, None, "620").link == "https://store.steampowered.com/app/620/"
    assert covers.addresses(None, None, link) == (None, None)


@pytest.mark.parametrize(
    ("title", "initials"),
    [("The Elder Scrolls V", "ES"), ("Godfather, The (1972)", "G"), ("Item 51", "51"), ("???", "")],
)
def test_a_tile_bears_the_initials_that_matter(title, initials):
    assert covers.tile(title).initials == initials


@pytest.mark.parametrize(
    ("days", "period", "sizes"),
    [
        ([0, 1, 15], "week", [2, 0, 1]),
        ([0, 100, 101], "month", [1, 0, 0, 2]),
        ([0, 1500], "year", [1, 0, 0, 0, 1]),
    ],
)
def test_a_timeline_takes_the_shortest_periods_that_fit_and_keeps_empty_ones(days, period, sizes):
    times = (np.datetime64("2024-01-01", "ns") + np.array(days, "timedelta64[D]")).astype(np.int64)
    chart = figures.timeline("orders", times, times[0], times[-1])
    assert (chart.by, [one.size for one in chart.bins]) == (period, sizes)
