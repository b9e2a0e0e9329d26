"""A profile of genres, tags and words, which also scores items that nobody has touched."""

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.queries import Queries
from likemind.errors import option
from likemind.kernels.arrays import Array, sparse
from likemind.models.base import Arrays, Evidence
from likemind.models.core.linalg import tfidf
from likemind.models.core.scores import Scores, SparseProduct
from likemind.models.core.weighting import Votes, item_evidence


class Content(Votes):
    """score(u, j) = sum over u's items i of vote(u, i) * cosine(tfidf(i), tfidf(j))"""

    name = "content"
    new_items = True

    def missing_requirement(self, data: Dataset) -> str | None:
        if not data.texts.described:
            return f"genres, tags or text. Give a table of items with {option('items')}"
        return super().missing_requirement(data)

    def fit(self, data: Dataset) -> Arrays:
        terms = data.texts.terms.matrix
        # A term that one item has links nothing, and would only dilute the item's other terms.
        shared = np.flatnonzero(np.bincount(terms.indices, minlength=terms.shape[1]) > 1)
        vectors = tfidf(terms[:, shared]).astype(np.float32)
        return {"vectors": vectors, "holders": vectors.T.tocsr()}

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        profiles = queries.histories.matrix(self.votes(queries.events)) @ arrays["vectors"]
        return SparseProduct(sparse(profiles), arrays["holders"])

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        history = query.histories
        cosines = (arrays["vectors"][history.items] @ arrays["vectors"][items].T).toarray()
        return item_evidence(history, self.votes(query.events)[:, None] * cosines)
