"""What holds for every model's reasons and evidence."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.recommender.contract.fitted import (
    every_model,
    fitted,
    history_of,
)


@every_model
def test_contributions_add_up_and_removing_the_cited_item_lowers_the_score(name):
    recommender, history = fitted(name), history_of("u2")
    for item, score, reason in recommender.recommend("u2", 4, explain=True)["item", "score", "reason"].rows():
        why = recommender.explain("u2", item)
        assert (why.reason, why.score) == (reason, pytest.approx(score, rel=1e-4))
        assert why.base + why.evidence["contribution"].sum() == pytest.approx(score, rel=1e-3)
        if "value" in why.evidence.columns and recommender.model.personal:
            first, stars = why.evidence["item", "value"].row(0)
            assert (re.search(rf"Title {first[1:]}\b", reason) is not None) == (stars >= 3)
            if not reason.startswith("Because"):
                continue
            rest = history.filter(pl.col("item") != first)
            assert rest.height == history.height - 1
            assert recommender.explain(item=item, history=rest).score < score


@every_model
def test_erased_users_are_never_evidence(name):
    recommender = fitted(name)
    erased = np.arange(1, 100, dtype=np.int32)
    recommender = replace(recommender, erased_users=erased)
    shown = recommender.similar_users("u0", 200)["user"].to_list()
    for item in recommender.recommend("u0", 3)["item"]:
        shown.extend(recommender.explain("u0", item).evidence.get_column("user", default=[]))
    assert shown
    assert all(int(user[1:]) >= 100 for user in shown)


@every_model
def test_no_figure_is_the_users_own_unless_they_gave_it(name):
    history = ["i1", "i2", "i3", "i4", "i5", "i20"]
    table = fitted(name).recommend(history=history, n=12, include_seen=True, explain=True)
    assert not table["reason"].str.contains(r"star|out of").any()
    evidence = fitted(name).explain(history=history, item=table["item"][0]).evidence
    assert evidence.get_column("value", default=pl.Series()).is_null().all()
