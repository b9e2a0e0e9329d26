"""The models that a list is drawn from: the ranker, and then what fills the places that it leaves."""

from typing import TYPE_CHECKING

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.models import Content
from likemind.recommender.lists import Source

if TYPE_CHECKING:
    from likemind.recommender.recommender import Recommender


def sources_for(recommender: "Recommender", allowed: Mask | None) -> list[Source]:
    """The model, then trending and popular items, then unused items by content, and then any at all."""
    sources = [Source(recommender.model.name, lambda: recommender.ranker, allowed)]
    if fallback := recommender.fallback:
        lately_used = fallback.arrays["scores"] > 0
        open_to_list = lately_used if allowed is None else allowed[: len(lately_used)] & lately_used
        sources.append(Source(fallback.model.name, lambda: fallback, open_to_list))
    if recommender.describes_unused_items:
        used = recommender.data.popularity > 0
        sources.append(
            Source("popular", lambda: recommender.baseline, used if allowed is None else allowed & used)
        )
        sources.append(Source("content", lambda: recommender.companion(Content()), allowed))
    return [*sources, Source("popular", lambda: recommender.baseline, allowed)]


def describes_unused_items(data: Dataset) -> bool:
    """Whether there are items that nobody has used, and the catalog says something about them."""
    unused = np.flatnonzero((data.popularity == 0) & ~data.unlisted)
    return bool(len(unused)) and data.catalog.take(unused).described
