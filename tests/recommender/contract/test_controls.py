"""What holds for every model under rules, promotion and buy-it-again, and for scores and audiences."""

from dataclasses import replace
from functools import partial

import polars as pl
import pytest

import likemind as lm
from tests import toy
from tests.recommender.contract.fitted import ITEMS, ROWS, every_model, fitted, history_of

CATALOG = toy.priced_catalog()
ACME = CATALOG.filter(brand="Acme")["item"].to_list()
PROMOTION = {"promote": "brand = 'Acme'", "promote_share": 0.3}


@every_model
def test_a_rule_is_the_same_as_allowing_the_items_that_meet_it(name):
    meeting = CATALOG.filter(pl.col("price") < 40, pl.col("stock") > 0)["item"]
    by_rule = fitted(name).recommend(["u0", "u1", "nobody"], 30, where="price < 40 AND stock > 0")
    assert by_rule.equals(fitted(name).recommend(["u0", "u1", "nobody"], 30, allow=meeting))
    assert by_rule.filter(user="nobody").height == len(meeting)


@every_model
def test_promotion_keeps_its_share_for_the_users_best_items_that_meet_the_rule(name):
    for user in ("u0", "u1", "nobody"):
        items = fitted(name).recommend(user, **PROMOTION)["item"].to_list()
        promoted = [item for item in items if item in ACME]
        others = [item for item in items if item not in ACME]
        assert len(set(items)) == 10
        assert len(promoted) >= 3
        assert promoted == fitted(name).recommend(user, len(promoted), allow=ACME)["item"].to_list()
        assert others == fitted(name).recommend(user, len(others), exclude=ACME)["item"].to_list()


@every_model
@pytest.mark.parametrize("controls", [PROMOTION, {"only_seen": True}], ids=["promote", "only_seen"])
def test_a_short_list_starts_a_long_one_alone_or_in_a_batch(name, controls):
    batch = fitted(name).recommend(n=20, **controls)
    toy.assert_same_lists(fitted(name).recommend(n=5, **controls), batch.filter(pl.col("rank") <= 5))
    toy.assert_same_lists(fitted(name).recommend("u77", 20, **controls), batch.filter(user="u77"))


@every_model
def test_only_seen_lists_the_users_own_items_but_none_that_they_disliked(name):
    wanted = set(history_of("u5").filter(pl.col("rating") > 2)["item"])
    assert len(wanted) < history_of("u5").height
    excluded = wanted.pop()
    table = fitted(name).recommend(["u5", "nobody"], 100, only_seen=True, exclude=excluded, explain=True)
    assert sorted(table["item"]) == sorted(wanted)
    assert table.filter(source=name)["score"].is_sorted(descending=True)


@every_model
def test_a_pairs_score_is_its_score_in_a_list(name):
    lists = fitted(name).recommend(["u0", "u7"], 8).filter(source=name).reverse()
    scored = fitted(name).score(lists["user", "item"])
    assert scored["user", "item", "source"].equals(lists["user", "item", "source"])
    toy.assert_same_lists(scored.sort("user", "rank"), lists.sort("user", "rank"))


@every_model
def test_any_pair_has_a_finite_score_and_a_rank(name):
    pairs = pl.DataFrame({"user": ["u3", "nobody"]}).join(pl.DataFrame({"item": [*ITEMS, "?"]}), how="cross")
    scored = fitted(name).score(pairs)
    assert scored["score"].is_finite().all()
    for ranks in scored.group_by("user").agg("rank")["rank"]:
        assert sorted(ranks) == list(range(1, len(ITEMS) + 2))
    assert scored.filter(item="?")["rank"].to_list() == [len(ITEMS) + 1] * 2


@every_model
def test_an_audience_has_the_items_taste_and_no_owner_or_erased_user(name):
    for item in ("i14", "i61"):  # the second is only in the catalog
        users = fitted(name).audience_for(item, 200)["user"].to_list()
        assert set(users) == set(ROWS["user"]) - set(ROWS.filter(item=item)["user"])
        assert {int(user[1:]) % 4 for user in users[:5]} == {toy.genre_of(item)}
    erased = fitted(name).data.users.find(users[:3])
    assert replace(fitted(name), erased_users=erased).audience_for(item, 200)["user"].to_list() == users[3:]


@every_model
def test_no_control_or_name_is_ignored_in_silence(name, caplog):
    recommender = fitted(name)
    for call in (
        partial(recommender.recommend, "u0"),
        partial(recommender.similar_items, "i1"),
        recommender.trending,
    ):
        with pytest.raises(lm.InputError, match="Unknown option 'genre'"):
            call(genre="Drama")
    recommender.recommend("u0", exclude=["zzz"], context=["qqq"])
    assert "'zzz'" in caplog.text
    assert "'qqq'" in caplog.text
