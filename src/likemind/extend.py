"""What a model of your own needs. These names stay from release to release; their modules may not.

Derive from `ItemWeights` if the scores are a history times item-to-item weights, from `Votes` to score the
weighed history in another way, or else from `Model`.
"""

from likemind.data.dataset import Dataset
from likemind.data.queries import Queries
from likemind.models.base import Arrays, Evidence, Model, setting
from likemind.models.core.linalg import inverse_power, scaled
from likemind.models.core.links import strongest_products
from likemind.models.core.scores import Factors, Scores, SparseProduct, Table, weighted
from likemind.models.core.weighting import ItemWeights, Votes, item_evidence

__all__ = [
    "Arrays",
    "Dataset",
    "Evidence",
    "Factors",
    "ItemWeights",
    "Model",
    "Queries",
    "Scores",
    "SparseProduct",
    "Table",
    "Votes",
    "inverse_power",
    "item_evidence",
    "scaled",
    "setting",
    "strongest_products",
    "weighted",
]
