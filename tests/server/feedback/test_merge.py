"""Feedback is more events, and live answers and refits add it to the data alike."""

import time

import polars as pl
import pytest

import likemind as lm
from likemind.data.entries import DAY
from likemind.server.feedback.absorbed import Absorbed
from likemind.server.feedback.live import LiveHistories, LiveUser
from likemind.server.feedback.merge import BaseData, has_a_purchase
from likemind.server.feedback.records import Feedback, ItemChange

HOUR = DAY // 24
NOW = time.time_ns() // DAY * DAY - 14 * HOUR  # ten in the morning, yesterday
OTHERS = [("bob", "mug", 1), ("bob", "pot", 2), ("cy", "pot", 3), ("cy", "jug", 7)]


def read(column, rows, timed=False, **options):
    """Ada's rows, each an item, a value and perhaps a time, beside those of two other users."""
    others = [(*row, NOW - (9 + place) * DAY)[: 3 + timed] for place, row in enumerate(OTHERS)]
    if column == "event":
        others = [(user, item, "purchase" if n > 1 else "view", *rest) for user, item, n, *rest in others]
    table = [*others, *(("ada", *row) for row in rows)]
    return lm.read(
        pl.DataFrame(table, ["user", "item", column, "time"][: 3 + timed], orient="row"), **options
    )


def posted(data, *rows):
    """Ada's feedback as it would be stored while this data is served."""
    base = BaseData(data)
    feedback = base.with_amounts_held([Feedback("ada", *row) for row in rows], base.meaning(False))
    return [row._replace(position=time.time_ns() // 1000 + place) for place, row in enumerate(feedback)]


def outcome(data, feedback):
    """Ada's values, own items and rejected items, on which the live merge and a refit must agree."""

    def describe(events, items):
        values = dict(zip(items.text[events.histories.items], events.histories.values.round(6), strict=True))
        return values, set(items.text[events.had.columns]), set(items.text[events.rejected.columns])

    base = BaseData(data)
    users = {"ada": LiveUser(tuple(feedback))}
    live = LiveHistories(
        data, data.items.find(data.items.text), users, base.meaning(has_a_purchase(feedback))
    )
    now = describe(live.of_users(data, "ada").queries.events, data.items)
    merged = base.plus(feedback)
    assert describe(merged.events.take(merged.users.find(["ada"])), merged.items) == now
    return now


@pytest.mark.parametrize(
    ("column", "before", "rows", "after", "total"),
    [
        ("hours", [], [30], [30], 30),
        ("hours", [10], [30], [10], 40),
        ("hours", [10], [30], [40], 40),  # a running total
        ("hours", [10], [30], [10, 30], 40),
        ("hours", [10], [30, 5], [40], 45),  # the export lags
        ("hours", [10], [0.1, 0.2], [10.3], 10.3),
        ("hours", [10], [30], [90], 90),
        ("quantity", [2], [2], [2], 4),  # a true second purchase
        ("quantity", [2], [2], [2, 2], 4),
        ("quantity", [], [2, 2], [2], 4),
    ],
)
def test_without_times_what_the_export_gains_is_the_posted_event(column, before, rows, after, total):
    feedback = posted(read(column, [("mug", n) for n in before]), *[("mug", "use", n) for n in rows])
    assert outcome(read(column, [("mug", n) for n in after]), feedback)[0] == {"mug": total}


@pytest.mark.parametrize(
    ("before", "times", "after", "purchases"),
    [
        ([], [0], [0], 1),
        ([], [0], [-10], 1),  # the export has only the date
        ([], [0], [2], 1),  # or the local time
        ([], [None], [14], 1),
        ([0], [0], [0], 1),  # the export came first
        ([-1], [0], [-1], 2),  # a true second purchase, an hour later
        ([-1], [0], [-1, 0], 2),
        ([-10], [0], [-10], 2),
        ([-10], [0], [-10, -10], 2),
        ([], [-1, 0], [-1], 2),
        ([], [-100], [0], 2),  # the export gains another purchase, and never the posted one
        ([-900, -800], [0], [-800, 0], 2),  # the export holds only the last weeks
    ],
)
@pytest.mark.parametrize(("column", "cell", "worth"), [("quantity", 1, 1), ("event", "purchase", 5)])
def test_with_times_only_a_row_near_it_is(before, times, after, purchases, column, cell, worth):
    def export(hours):
        return read(column, [("mug", cell, NOW + hour * HOUR) for hour in hours], timed=True)

    rows = [("mug", "purchase", None, None if hour is None else NOW + hour * HOUR) for hour in times]
    if times == [None]:
        after = [(time.time_ns() - NOW) // HOUR]
    assert outcome(export(after), posted(export(before), *rows))[0] == {"mug": purchases * worth}


@pytest.mark.parametrize("unit", ["hours", "seconds"])
def test_a_purchase_adds_no_time(unit):
    data = read(unit, [("mug", 3)])
    assert outcome(data, posted(data, ("mug", "purchase")))[0] == {"mug": 3}


def test_a_return_that_is_posted_and_exported_cancels_once():
    feedback = posted(read("quantity", [("mug", 3)]), ("mug", "return", 2))
    assert outcome(read("quantity", [("mug", 3), ("mug", -2)]), feedback) == ({"mug": 1}, {"mug"}, set())


@pytest.mark.parametrize(
    ("column", "kinds", "in_history", "had", "rejected"),
    [
        ("event", "view", True, False, False),
        ("event", "click add_to_cart", True, False, False),
        ("event", "impression", False, False, False),
        ("event", "view purchase", True, True, False),
        ("event", "purchase refund", False, False, True),
        ("event", "cart remove_from_cart", False, False, False),
        ("event", "dismiss", False, False, True),
        ("event", "dislike", True, False, True),
        ("quantity", "view", True, False, False),
        ("quantity", "purchase", True, True, False),
        ("quantity", "purchase return", False, False, True),
        ("hours", "purchase", True, True, False),
        ("hours", "like", True, True, False),
        ("hours", "like unlike", False, False, False),
        ("hours", "impression", False, False, False),
        ("rating", "click", False, False, False),
        ("rating", "watch", False, True, False),
        ("rating", "like", True, True, False),
        ("rating", "dislike", True, True, True),
        ("rating", "return", False, False, True),
    ],
)
def test_each_event_type_means_what_it_does_in_a_file(column, kinds, in_history, had, rejected):
    data = read(column, [])
    found = outcome(data, posted(data, *[("mug", kind) for kind in kinds.split()]))
    assert ["mug" in part for part in found] == [in_history, had, rejected]


def test_a_view_is_all_the_use_there_is_until_somebody_buys():
    data = lm.read(
        pl.DataFrame(OTHERS, ["user", "item", "n"], orient="row").select("user", "item", event=pl.lit("view"))
    )
    assert outcome(data, posted(data, ("mug", "view")))[1] == {"mug"}
    assert outcome(data, posted(data, ("mug", "view"), ("pot", "purchase")))[1] == {"pot"}


def test_own_times_decide_which_rating_is_the_latest():
    for timed in (False, True):
        data = read("rating", [], timed)
        feedback = posted(data, ("mug", "use", 2, NOW), ("mug", "use", 7, NOW - DAY))
        assert outcome(data, feedback)[0] == {"mug": 2}


def test_one_row_in_the_future_moves_only_its_own_pairs_feedback():
    data = read("rating", [("mug", 1, NOW)], timed=True)
    data.events.times[-1] = future = NOW + 27_000 * DAY  # as a model file may hold it
    merged = BaseData(data).plus(posted(data, ("mug", "use", 7), ("pot", "use", 3, NOW), ("jug", "use", 2)))
    mine = merged.events.take(merged.users.find(["ada"])).histories
    found = {
        item: row for item, *row in zip(merged.items.text[mine.items], mine.values, mine.times, strict=True)
    }
    assert found["mug"] == [7, future]
    assert found["pot"] == [3, NOW]
    assert NOW < found["jug"][1] <= time.time_ns()


def test_posted_baskets_are_baskets_of_their_own():
    data = read("quantity", [("jug", 1, NOW - DAY)], timed=True)
    rows = [
        ("mug", "use", 1, NOW, "A"),
        ("pot", "use", 1, NOW + HOUR, "A"),
        ("mug", "use", 1, NOW + HOUR, "B"),
    ]
    merged = BaseData(data).plus(posted(data, *rows))
    mine = merged.events.take(merged.users.find(["ada"]))
    baskets = [sorted(merged.items.text[mine.items[mine.basket_numbers == n]]) for n in range(3)]
    assert baskets == [["jug"], ["mug", "pot"], ["mug"]]


@pytest.mark.parametrize("residue", [0.1 + 0.2 - 0.3, 5e-324])
def test_a_rounding_error_is_no_amount_and_leaves_the_scale_alone(residue):
    data = read("hours", [])
    feedback = posted(data, ("mug", "use", residue))
    assert outcome(data, feedback) == ({"mug": 0}, {"mug"}, set())
    assert BaseData(data).plus(feedback).scale == data.scale


def test_a_data_set_grows_from_nothing():
    data = read("event", [], timed=True)
    base = BaseData(data).without(["bob", "cy"])
    assert len(base.data.users) == 0
    feedback = posted(base.data, ("new", "purchase", None, NOW - DAY), ("mug", "view", None, NOW))
    merged = base.plus(feedback)
    assert merged.users.text.to_list() == ["ada"]
    assert sorted(merged.events.times) == [NOW - DAY, NOW]
    assert merged.items.text[merged.events.had.columns].to_list() == ["new"]


def test_junk_and_titles_that_wait_for_their_item_become_no_items():
    titles = pl.DataFrame({"item": ["mug", "pot", "jug"], "title": ["Red Mug", "Tea Pot", "Milk Jug"]})
    data = read("hours", [], items=titles)
    names = ["undefined", "NaN", "[object Object]", "{{ product.id }}", "Blue Vase", "NA", "cup"]
    records = posted(data, *[(name, "use", 2) for name in names], ("seen", "impression"), ("no", "dismiss"))
    merged = BaseData(data).plus(records)
    assert set(merged.items.text) - set(data.items.text) == {"NA", "cup"}
    assert Absorbed.of(records, merged).waiting_users == {"ada"}

    merged = BaseData(data).plus([*records, ItemChange("vase", {"title": "Blue Vase"})])
    assert set(merged.items.text) - set(data.items.text) == {"NA", "cup", "vase"}
    assert merged.popularity[merged.items.find(["vase"])] == 1
