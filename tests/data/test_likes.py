"""A bare like is a fact of its own: it adds no hours, and never counts against an item."""

import numpy as np
import pytest

from likemind.data.events import Events, Kind
from likemind.data.scale import Scale
from likemind.data.sorting import Rows

HOURS = Scale("amounts", 0.1, 1000, 4.5, "hours")
STARS = Scale("ratings", 1, 5, 4)


def log(scale, *events):
    """One user's events, oldest first, each an item, a kind and a value."""
    items, kinds, values = map(np.array, zip(*events, strict=True))
    rows = Rows(np.zeros(len(items), np.int32), items, values.astype(float), None, kinds)
    return Events.from_rows(rows, (1, 5), scale)


@pytest.mark.parametrize(
    ("scale", "events", "value", "stated"),
    [
        (HOURS, [(Kind.LIKE, 4.5), (Kind.LIKE, 4.5)], 4.5, np.nan),
        (HOURS, [(Kind.LIKE, 4.5), (Kind.USE, 30)], 30, 30),
        (HOURS, [(Kind.USE, 0.5), (Kind.LIKE, 4.5)], 4.5, 0.5),
        (HOURS, [(Kind.OWN, 0), (Kind.LIKE, 4.5)], 4.5, 0),
        (HOURS, [(Kind.DISLIKE, 0), (Kind.LIKE, 4.5)], 4.5, np.nan),
        (HOURS, [(Kind.USE, 2), (Kind.LIKE, 4.5), (Kind.RETRACT, 0)], 2, 2),
        (STARS, [(Kind.LIKE, 4)], 4, np.nan),
        (STARS, [(Kind.USE, 5), (Kind.LIKE, 4)], 5, 5),
        (STARS, [(Kind.LIKE, 4), (Kind.USE, 2)], 2, 2),
    ],
)
def test_a_like_is_a_floor_under_the_value_and_is_never_stated(scale, events, value, stated):
    merged = log(scale, *[(0, *event) for event in events])
    assert merged.histories.values.tolist() == [value]
    np.testing.assert_array_equal(merged.stated, [stated])
    assert merged.had.columns.tolist() == [0]
    assert not len(merged.rejected.columns)


def test_a_heavy_players_like_counts_as_much_as_their_favorite():
    merged = log(HOURS, (0, Kind.USE, 300), (1, Kind.USE, 800), (2, Kind.LIKE, 4.5))
    assert merged.histories.values.tolist() == [300, 800, 800]
    np.testing.assert_array_equal(merged.stated, [300, 800, np.nan])


def test_a_later_dislike_overrules_a_like():
    merged = log(HOURS, (0, Kind.LIKE, 4.5), (0, Kind.DISLIKE, 0))
    assert merged.histories.disliked.all()
    assert merged.rejected.columns.tolist() == [0]
