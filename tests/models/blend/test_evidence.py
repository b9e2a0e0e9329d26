"""A blend's evidence says how its score really moves, and its features go by name."""

from dataclasses import replace

import numpy as np
import pytest

import likemind as lm
from likemind.data.cells import Cells
from likemind.data.queries import Queries
from likemind.models.core.weighting import Votes
from tests import toy

NUDGE = 0.02


@pytest.fixture(scope="module")
def blend():
    rows = toy.ratings().drop("timestamp")
    # With ratings that ignore the genres, users dislike items that are near their best candidates.
    stars = np.random.default_rng(0).choice([1.0, 4, 4, 5, 5], rows.height)
    return lm.fit(rows.with_columns(rating=stars), lm.Blend(members="ease,graph,item-knn", rounds=2))


def test_each_contribution_is_the_change_in_score_when_that_vote_is_nudged(blend, monkeypatch):
    model, arrays = blend.ranker.model, blend.ranker.arrays
    query = Queries.of_users(blend.data.events, np.array([2]))
    items = blend.data.items.find(blend.recommend("u2", 4)["item"])
    evidence = model.explain(arrays, query, items)
    ranking = model.ranking(arrays, query)
    scored = ranking.features.score(Cells.repeated(items, 1))
    plain_votes = Votes.votes

    def score_with(entry, factor):
        """The members score the nudged history afresh. The other candidates stay as they were."""
        item = query.histories.items[entry]

        def nudged_votes(self, events):
            return plain_votes(self, events) * np.where(events.histories.items == item, np.float32(factor), 1)

        monkeypatch.setattr(Votes, "votes", nudged_votes)
        scores = scored.scores.copy()
        for place, member in enumerate(model.members):
            fitted = arrays["members"][str(place)]
            scores[place] = member.score(fitted, ranking.features.without_dislikes).at(
                Cells.repeated(items, 1)
            )
        return ranking.probabilities("discoveries", scored._replace(scores=scores))

    entries = range(len(query.histories.items))
    changes = np.array([score_with(entry, 1 + NUDGE) - score_with(entry, 1 - NUDGE) for entry in entries])
    contributions = np.zeros_like(changes)
    for column, one in enumerate(evidence):
        contributions[np.searchsorted(query.histories.items, one.numbers), column] = one.contributions
    assert contributions[query.histories.disliked].min() < -0.02 * np.abs(contributions).max()
    assert np.abs(contributions).max() > 0.1 * ranking.probabilities("discoveries", scored).max()
    np.testing.assert_allclose(changes / (2 * NUDGE), contributions, atol=0.01 * np.abs(contributions).max())


def test_a_feature_that_the_network_never_heard_of_changes_nothing(blend):
    arrays = blend.ranker.arrays
    more = {"item.added_later": np.ones(len(blend.data.items), np.float32)} | arrays["item_features"]
    later = replace(blend, ranker=replace(blend.ranker, arrays=arrays | {"item_features": more}))
    assert later.recommend().equals(blend.recommend())
