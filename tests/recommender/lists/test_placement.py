"""The limit on a series, alone and together with promotion."""

from collections import Counter
from math import floor

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import likemind as lm

MANAGERS = [f"Football Manager {year}" for year in range(1980, 2020)]
SIEGES = [f"Siege {number}" for number in range(2, 9)]
OTHERS = [f"Solo{number} Game" for number in range(30)]
TITLES = MANAGERS[:35] + SIEGES + OTHERS[:20] + MANAGERS[35:] + OTHERS[20:]  # from the most popular down
SERIES = dict.fromkeys(MANAGERS, "manager") | dict.fromkeys(SIEGES, "siege")


@pytest.fixture(scope="module")
def popular():
    rows = [(f"u{user}", title) for place, title in enumerate(TITLES) for user in range(len(TITLES) - place)]
    return lm.fit(pl.DataFrame(rows, ["user", "item"], orient="row"), "popular")


def listed(recommender, user="new", n=10, **controls):
    return recommender.recommend(user, n, **controls)["item"].to_list()


def placed_plainly(ranking, n, per_series, promoted, share):
    """What the documentation says, written for clarity."""
    places = []
    while len(places) < n and (left := [item for item in ranking if item not in places]):
        recent = Counter(SERIES.get(item) for item in places[-9:] if item in SERIES)
        fitting = [item for item in left if not per_series or recent[SERIES.get(item)] < per_series]
        is_owed = sum(item in promoted for item in places) < floor(share * (len(places) + 1) + 0.5 + 1e-9)
        places.append(([item for item in fitting if is_owed and item in promoted] + fitting + left)[0])
    return places


def test_by_default_a_series_has_three_of_ten_places(popular):
    assert listed(popular, per_series=0) == MANAGERS[:10]
    assert listed(popular, n=13) == MANAGERS[:3] + SIEGES[:3] + OTHERS[:4] + MANAGERS[3:6]


def test_the_rest_of_a_series_comes_last_rather_than_not_at_all(popular):
    allowed = [*SIEGES, OTHERS[0]]
    assert listed(popular, allow=allowed) == [*SIEGES[:3], OTHERS[0], *SIEGES[3:]]


def test_what_a_user_buys_again_is_not_pushed_out(popular):
    owner_of_six = f"u{len(TITLES) - 6}"
    assert listed(popular, owner_of_six, only_seen=True) == MANAGERS[:6]
    assert listed(popular, owner_of_six, include_seen=True) == MANAGERS[:9] + SIEGES[:1]


@settings(max_examples=80)
@given(
    n=st.integers(1, 90),
    per_series=st.integers(0, 10),
    promoted=st.sets(st.sampled_from(TITLES), min_size=1, max_size=25),
    share=st.sampled_from([0, 0.1, 0.3, 0.7, 1]),
    excluded=st.sets(st.sampled_from(TITLES)),
)
def test_places_are_filled_as_documented_alone_or_in_a_batch(
    popular, n, per_series, promoted, share, excluded
):
    rule = f"item IN ({', '.join(map(repr, sorted(promoted)))})"
    users = {"new": 0, "u40": 37, "u70": 7}  # and how many of the titles each has
    table = popular.recommend(
        list(users), n, per_series=per_series, promote=rule, promote_share=share, exclude=excluded
    )
    for user, owned in users.items():
        ranking = [title for title in TITLES[owned:] if title not in excluded]
        assert table.filter(user=user)["item"].to_list() == placed_plainly(
            ranking, n, per_series, promoted, share
        )


def test_a_promotion_that_nothing_meets_changes_nothing_and_says_so(popular, caplog):
    assert listed(popular, promote="item = 'none'") == listed(popular)
    assert "No item meets the rule for promotion" in caplog.text
