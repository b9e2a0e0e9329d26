"""The models that a list is drawn from: the ranker, and then what fills the places that it leaves."""

from functools import partial

import numpy as np

from likemind.data.entries import Mask
from likemind.models.fitted import FittedModel
from likemind.recommender.lists.sources import Source, both_allow
lazy from likemind.recommender.recommender import Recommender


def sources_for(recommender: Recommender, allowed: Mask | None) -> list[Source]:
    """The model, then trending and popular items, then unused items by content, and then any at all."""
    sources = [Source(recommender.model.name, recommender.ranker, allowed)]
    if recommender.fallback:
        sources.append(trending_source(recommender.fallback, recommender, allowed))
    if recommender.indexes.describes_unused_items:
        used = recommender.data.popularity > 0
        sources.append(Source("popular", recommender.baseline, both_allow(allowed, used)))
        sources.append(Source("content", partial(getattr, recommender.indexes, "content"), allowed))
    return [*sources, Source("popular", recommender.baseline, allowed)]


def trending_source(trending: FittedModel, recommender: Recommender, allowed: Mask | None) -> Source:
    """The allowed items that were used lately."""
    scores = trending.arrays["scores"]
    lately_used = np.zeros(len(recommender.data.items), np.bool_)
    lately_used[: len(scores)] = scores > 0
    return Source(trending.model.name, trending, both_allow(allowed, lately_used))
