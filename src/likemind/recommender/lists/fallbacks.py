"""The models that a list is drawn from: the ranker, and then what fills the places that it leaves."""

from typing import TYPE_CHECKING

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.models.fitted import FittedModel
from likemind.recommender.lists.sources import Source

if TYPE_CHECKING:
    from likemind.recommender.recommender import Recommender

DESCRIBING_COLUMNS = ("title", "genres", "tags", "description")


def sources_for(recommender: "Recommender", allowed: Mask | None) -> list[Source]:
    """The model, then trending and popular items, then unused items by content, and then any at all."""
    sources = [Source(recommender.model.name, lambda: recommender.ranker, allowed)]
    if recommender.fallback:
        sources.append(trending_source(recommender.fallback, recommender, allowed))
    if recommender.describes_unused_items:
        used = recommender.data.popularity > 0
        sources.append(
            Source("popular", lambda: recommender.baseline, used if allowed is None else allowed & used)
        )
        sources.append(Source("content", lambda: recommender.indexes.content, allowed))
    return [*sources, Source("popular", lambda: recommender.baseline, allowed)]


def trending_source(trending: FittedModel, recommender: "Recommender", allowed: Mask | None) -> Source:
    """The allowed items that were used lately."""
    scores = trending.arrays["scores"]
    lately_used = np.zeros(len(recommender.data.items), np.bool_)
    lately_used[: len(scores)] = scores > 0
    return Source(
        trending.model.name, lambda: trending, lately_used if allowed is None else allowed & lately_used
    )


def describes_unused_items(data: Dataset) -> bool:
    """Whether there are items that nobody has used, and the catalog says something about them."""
    unused = (data.popularity == 0) & ~data.unlisted
    return bool(unused.any()) and any(
        data.catalog.table[column].is_not_null().to_numpy()[unused].any() for column in DESCRIBING_COLUMNS
    )
