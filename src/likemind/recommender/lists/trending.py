"""What is used now, as a list for nobody in particular."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from likemind.controls import ItemControls, checked
from likemind.data.dataset import Dataset
from likemind.data.ids import Ids
from likemind.data.queries import Queries
from likemind.models import Trending
from likemind.models.fitted import FittedModel
from likemind.recommender.lists.fallbacks import trending_source
from likemind.recommender.lists.plan import ListPlan
from likemind.recommender.queries import UserQueries
lazy from likemind.recommender.recommender import Recommender

NO_TIMES = "The data has no times, so these are the most popular items."


def trending_plan(recommender: Recommender, given: Mapping[str, Any]) -> ListPlan:
    """A stranger's plan, with `trending` in the place of the model."""
    plan = ListPlan.of(recommender, checked(ItemControls, given))
    if not len(recommender.data.events.items):
        return plan  # nothing has been used yet, so nothing is trending
    if recommender.data.events.times is None:
        # An empty history gets nothing from a personal model, so the popular items follow.
        return replace(plan, notices=[NO_TIMES, *plan.notices])
    first = trending_source(_fitted_trending(recommender), recommender, plan.models[0].allowed)
    return replace(plan, models=[first, *plan.models[1:]])


def nobody(data: Dataset) -> UserQueries:
    """One query with no events."""
    return UserQueries(Ids(pl.Series([""])), Queries.of_users(data.events, np.array([-1])))


def _fitted_trending(recommender: Recommender) -> FittedModel:
    if isinstance(recommender.ranker.model, Trending):
        return recommender.ranker
    return recommender.fallback or recommender.companion(Trending())
