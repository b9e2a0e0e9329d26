"""What a log of events comes to for each user and item."""

import numpy as np
import pytest

from likemind.data.events import Events, Kind
from likemind.data.queries import Queries
from likemind.data.scale import Scale
from likemind.data.sorting import Rows

AMOUNTS = Scale("amounts", 1, 10, 2)
WEIGHTS = {Kind.USE: 5, Kind.VIEW: 1, Kind.RETURN: -5, Kind.RETRACT: -1}


def log(*kinds):
    """One user's events with one item, in order of time, but given in reverse."""
    zeros = np.zeros(len(kinds), np.int32)
    values = np.array([WEIGHTS.get(kind, 0.0) for kind in kinds], float)
    rows = Rows(zeros, zeros, values[::-1], np.arange(len(kinds))[::-1], np.array(kinds, np.int8)[::-1])
    return Events.from_rows(rows, (1, 1), AMOUNTS)


@pytest.mark.parametrize(
    ("kinds", "values", "listed", "listed_with_seen"),
    [
        ([Kind.USE, Kind.USE], [10], False, True),
        ([Kind.OWN], [0], False, True),
        ([Kind.VIEW, Kind.VIEW], [2], True, True),
        ([Kind.VIEW, Kind.RETRACT], [], True, True),
        ([Kind.IMPRESSION], [], True, True),
        ([Kind.VIEW, Kind.USE, Kind.RETURN], [], False, False),
        ([Kind.USE, Kind.USE, Kind.RETURN], [5], False, True),
        ([Kind.USE, Kind.DISLIKE, Kind.VIEW], [-1], False, False),
        ([Kind.DISLIKE, Kind.USE], [5], False, True),
        ([Kind.USE, Kind.DISMISS], [5], False, False),
    ],
)
def test_each_kind_of_event_means_what_it_says(kinds, values, listed, listed_with_seen):
    queries = Queries.of_users(log(*kinds))
    assert queries.histories.values.tolist() == values
    assert (not len(queries.barred().columns)) == listed
    assert (not len(queries.barred(include_seen=True).columns)) == listed_with_seen


def test_one_row_a_pair_shares_its_arrays_with_the_histories():
    events = Events.from_rows(
        Rows(np.array([1, 0]), np.array([0, 1]), np.ones(2), np.arange(2)), (2, 2), AMOUNTS
    )
    assert events.kinds is None
    assert all(
        getattr(events.histories, name) is getattr(events, name) for name in ("items", "values", "times")
    )


def test_an_order_is_one_basket_and_two_of_its_lines_are_no_repeat():
    users, items = np.array([0, 0, 0, 0, 1]), np.array([0, 0, 1, 0, 0])
    rows = Rows(users, items, np.ones(5), np.array([10, 11, 12, 20, 10]), None, np.array([7, 7, 7, 3, 9]))
    events = Events.from_rows(rows, (2, 2), AMOUNTS)
    assert events.times.tolist() == [10, 11, 20, 12, 10]
    assert events.basket_times.tolist() == [10, 10, 20, 10, 10]
    assert events.basket_numbers.tolist() == [0, 0, 1, 0, 2]
    assert events.revisits.tolist() == [False, False, True, False, False]
