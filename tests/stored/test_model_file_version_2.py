"""A model file that release 0.2 wrote opens whole, and gives the same lists. Never write it again.

Its data is 2,805 lines of 60 customers' ten orders each. Two are guests, and one line is a return.
The model is a blend of every other model, with both networks and the features of time.
"""

import json
from dataclasses import replace
from datetime import date
from pathlib import Path

import polars as pl
import pytest

import likemind as lm
from likemind.data.events import Kind
from likemind.recommender.single_models import single_models
from tests import toy

HERE = Path(__file__).parent
USERS = ["c1", "c2", "newcomer"]


def answers(blend):
    tables = {
        "blend": blend.recommend(USERS, 5),
        "repeats": blend.recommend(USERS[:2], 5, only_seen=True),
        "rule": blend.recommend(USERS[:2], 3, where="price < 10"),
    }
    for member in single_models(blend.ranker):
        tables[member.model.name] = replace(blend, model=member.model, ranker=member).recommend(USERS[:2], 3)
    return tables


@pytest.fixture(scope="module", params=[False, True], ids=["read", "mapped"])
def stored(request):
    return lm.Recommender.load(HERE / "v2.likemind", mapped=request.param)


def test_the_lists_are_the_same(stored):
    expected = json.loads((HERE / "v2.json").read_text(encoding="utf-8"))
    tables = answers(stored)
    assert list(tables) == list(expected)
    for name, table in tables.items():
        toy.assert_same_lists(table, pl.DataFrame(expected[name]))


def test_the_whole_log_is_there(stored):
    events, guests = stored.data.events, stored.data.anonymous
    assert (len(events), len(events.items), len(guests.items)) == (58, 2712, 93)
    assert events.of_kind(Kind.RETURN).sum() == 1
    assert events.basket_numbers.max() + 1 == 58 * 10 + 1
    assert events.times.min().astype("datetime64[ns]").astype("datetime64[D]").item() == date(2024, 1, 1)
