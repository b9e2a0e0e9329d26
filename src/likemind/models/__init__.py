"""One file a model. Arrays only: no ids, filters, frames or files."""

from likemind.models.als import ALS
from likemind.models.auto import Auto
from likemind.models.base import MODELS, Model, get_model, setting
from likemind.models.bayes_mf import BayesMF
from likemind.models.blend.model import Blend
from likemind.models.content import Content
from likemind.models.content_ridge import ContentRidge
from likemind.models.ease import EASE
from likemind.models.graph import Graph
from likemind.models.item_knn import ItemKNN
from likemind.models.popular import Popular
from likemind.models.sequence import Sequence
from likemind.models.spectral import Spectral
from likemind.models.transformer import Transformer
from likemind.models.trending import Trending
from likemind.models.user_knn import UserKNN
from likemind.models.user_pearson import UserPearson

__all__ = [
    "ALS",
    "EASE",
    "MODELS",
    "Auto",
    "BayesMF",
    "Blend",
    "Content",
    "ContentRidge",
    "Graph",
    "ItemKNN",
    "Model",
    "Popular",
    "Sequence",
    "Spectral",
    "Transformer",
    "Trending",
    "UserKNN",
    "UserPearson",
    "get_model",
    "setting",
]
