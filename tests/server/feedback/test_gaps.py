"""A few posts, long after the export ended, do not make its last weeks the distant past."""

from datetime import UTC, datetime

import numpy as np
import pytest

import likemind as lm
from likemind.data.entries import DAY
from likemind.server.feedback.gaps import without_gap
from likemind.server.feedback.merge import BaseData
from likemind.server.feedback.records import Feedback
from tests import shop
from tests.server.calls import refit_here, tell


@pytest.fixture(scope="module")
def export():
    return lm.read(shop.orders(60))


def merged_with(export, kind, days_later):
    """One event of a new customer at each of these times."""
    times = int(export.events.times.max()) + (np.array(days_later) * DAY).astype(np.int64)
    rows = [Feedback(f"new {n}", "g1", kind, time=time) for n, time in enumerate(times.tolist())]
    return BaseData(export).plus(rows)


def test_trends_outlast_a_refit_on_one_purchase_which_keeps_its_true_date(connect, export):
    def trending():
        return [row["item"] for row in client.get("/api/trending?n=3").json()["items"]]

    client = connect("item-knn", export)
    before = trending()
    assert set(before) <= set(shop.SEASONAL)
    tell(client, "ada", "g1", kind="purchase", time="2025-06-01T12:00:00Z")
    refit_here(client)
    assert trending() == before
    recommender = connect("item-knn", export).app.state.service.recommender
    assert "ada" in recommender.data.users.text
    (time,) = recommender.queries_for("ada").queries.events.times
    assert time == int(datetime(2025, 6, 1, 12, tzinfo=UTC).timestamp()) * 10**9


@pytest.mark.parametrize(
    ("kind", "days_later"),
    [("purchase", [0.5, 300, 300, 90, 400]), ("click", np.linspace(300, 310, 2000))],
    ids=["a trickle", "only clicks"],
)
def test_late_events_follow_the_export_in_their_own_order(export, kind, days_later):
    merged = merged_with(export, kind, days_later)
    data, users = without_gap(merged, export)
    assert data.events.times.max() < export.events.times.max() + 2 * DAY
    ranks, true_ranks = (np.unique(one.events.times, return_inverse=True)[1] for one in (data, merged))
    assert np.array_equal(ranks, true_ranks)
    assert users == {f"new {n}" for n, days in enumerate(days_later) if days > 1}


@pytest.mark.parametrize(
    "days_later", [[0.1, 0.9], np.linspace(300, 328, 400)], ids=["since last night", "a full period"]
)
def test_other_feedback_keeps_its_times(export, days_later):
    merged = merged_with(export, "purchase", days_later)
    assert without_gap(merged, export) == (merged, frozenset())
