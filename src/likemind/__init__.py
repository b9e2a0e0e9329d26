"""From a playtime, ratings or purchase file to a measured, explained, running recommender."""

# Lazy, because `likemind --help` should not wait for numba.
lazy from likemind.api import compare, evaluate, fit, load, recommend_all, split
lazy from likemind.data.dataset import Dataset
lazy from likemind.errors import InputError
lazy from likemind.io.reading import inspect, read
lazy from likemind.io.sample import sample
lazy from likemind.models import (
    ALS,
    EASE,
    Auto,
    BayesMF,
    Blend,
    Content,
    ContentRidge,
    Graph,
    ItemKNN,
    Model,
    Popular,
    Sequence,
    Spectral,
    Transformer,
    Trending,
    UserKNN,
    UserPearson,
    setting,
)
lazy from likemind.recommender import Explanation, Recommender
lazy from likemind.version import __version__

__all__ = [
    "ALS",
    "EASE",
    "Auto",
    "BayesMF",
    "Blend",
    "Content",
    "ContentRidge",
    "Dataset",
    "Explanation",
    "Graph",
    "InputError",
    "ItemKNN",
    "Model",
    "Popular",
    "Recommender",
    "Sequence",
    "Spectral",
    "Transformer",
    "Trending",
    "UserKNN",
    "UserPearson",
    "__version__",
    "compare",
    "evaluate",
    "fit",
    "inspect",
    "load",
    "read",
    "recommend_all",
    "sample",
    "setting",
    "split",
]
