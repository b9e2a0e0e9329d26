"""What holds for every model's lists. A model joins these tests by having a name."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from likemind.models import MODELS
from tests import toy
from tests.recommender.contract.fitted import (
    ITEMS,
    every_model,
    fitted,
    history_of,
)


@every_model
@settings(max_examples=12)
@given(
    user=st.integers(0, 119),
    n=st.integers(1, 70),
    allow=st.none() | st.sets(st.sampled_from(ITEMS)),
    exclude=st.sets(st.sampled_from(ITEMS)),
    genres=st.sets(st.sampled_from(toy.GENRES)),
    include_seen=st.booleans(),
    variety=st.sampled_from([0, 0.7]),
)
def test_filters_act_before_the_cut(name, user, n, allow, exclude, genres, include_seen, variety):
    eligible = set(ITEMS if allow is None else allow) - exclude
    eligible -= set() if include_seen else set(history_of(f"u{user}")["item"])
    eligible = {item for item in eligible if not genres or toy.GENRES[toy.genre_of(item)] in genres}
    controls = {
        "allow": allow,
        "exclude": exclude,
        "genres": genres,
        "include_seen": include_seen,
        "variety": variety,
    }
    table = fitted(name).recommend(f"u{user}", n, **controls)
    assert set(table["item"]) <= eligible
    assert table["item"].n_unique() == table.height == min(n, len(eligible))
    assert table["rank"].to_list() == list(range(1, table.height + 1))


@every_model
def test_an_unknown_user_gets_the_labelled_fall_back_and_a_notice(name, caplog):
    table = fitted(name).recommend("nobody", 5)
    shared = "popular" if MODELS[name].personal else name
    assert table["item"].to_list() == fitted(shared).recommend("nobody", 5)["item"].to_list()
    assert set(table["source"]) == {shared}
    assert "Unknown user 'nobody'" in caplog.text


@every_model
def test_fall_back_rows_come_after_the_models_own(name):
    table = fitted(name).recommend("u0", 100)
    own = table.filter(source=name)
    assert own["rank"].to_list() == list(range(1, own.height + 1))
    assert own["score"].is_sorted(descending=True)
    assert own.height > 0
    assert set(table["source"]) <= {name, "popular", "content"}


@every_model
@pytest.mark.parametrize("variety", [0, 0.5])
def test_a_short_list_starts_a_long_one_alone_or_in_a_batch(name, variety):
    batch = fitted(name).recommend(n=20, variety=variety)
    toy.assert_same_lists(fitted(name).recommend(n=5, variety=variety), batch.filter(pl.col("rank") <= 5))
    for user in ("u0", "u77"):
        toy.assert_same_lists(fitted(name).recommend(user, 20, variety=variety), batch.filter(user=user))


@every_model
def test_a_known_user_is_just_a_history(name):
    toy.assert_same_lists(fitted(name).recommend("u9"), fitted(name).recommend(history=history_of("u9")))


@every_model
def test_ties_go_to_the_more_used_item(name):
    table = fitted(name).recommend(["u0", "u1", "nobody"], 62, per_series=0, explore=0)
    table = table.with_columns(number=fitted(name).data.items.find(table["item"]))
    ties = table.group_by("user", "source", "score").agg("number").filter(pl.col("number").list.len() > 1)
    assert ties.height or name == "trending"  # whose counts fade by the second
    assert all(numbers.is_sorted() for numbers in ties["number"])
