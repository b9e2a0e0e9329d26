"""A profile of genres, tags and words, which also scores items that nobody has touched."""

import numpy as np
from scipy.sparse import csr_array

from likemind.data.dataset import Dataset
from likemind.data.queries import Queries
from likemind.errors import option
from likemind.kernels.arrays import Array, sparse
from likemind.models.base import Arrays, Evidence, setting
from likemind.models.core.links import item_pairs_cost, links_memory
from likemind.models.core.scores import Scores, SparseProduct, Table
from likemind.models.core.weighting import Votes, item_evidence
from likemind.models.related.borrowing import LENDERS, LINKS, all_lenders, behavior_links, lenders_of
from likemind.models.related.item_vectors import ItemVectors, take_rows
from likemind.models.related.text_index import text_index_of

BALANCE_USERS = 200  # whose scores set the two parts of a score against each other
BALANCE_ITEMS = 2000


class Content(Votes):
    """score(u, j) = sum over u's items i of vote(u, i) * (cosine(i, j) + borrowed(i, j))

    cosine compares two items' TF-IDF vectors. borrowed(i, j) is the sum of link(i, k) * cosine(k, j)^2 over
    the used items k that are most like j, where link(i, k) is how often liking i goes with liking k. So the
    used items teach which words follow which, and an item's own users play no part in its score.
    """

    name = "content"
    new_items = True

    borrowing: float = setting(
        1, "How much an item gains from the users of items like it; 0 is text alone", ge=0, le=10
    )

    def missing_requirement(self, data: Dataset) -> str | None:
        if not data.texts.described:
            return f"genres, tags or text. Give a table of items with {option('items')}"
        return super().missing_requirement(data)

    def memory(self, data: Dataset) -> float:
        # The lenders are kept both by borrower and by lender.
        return links_memory(data, LINKS + 2 * LENDERS) if self.borrowing else 0

    def cost(self, data: Dataset, n_queries: int) -> float:
        return super().cost(data, n_queries) + (item_pairs_cost(data) if self.borrowing else 0)

    def fit(self, data: Dataset) -> Arrays:
        return self.fit_with(text_index_of(data).vectors, data)

    def fit_with(self, text: ItemVectors, data: Dataset) -> Arrays:
        """Fit on the vectors of a text index that is already built."""
        arrays: Arrays = {"vectors": text.rows, "holders": text.holders}
        if text.patch is not None:
            arrays["text_patch"] = text.patch
        if not self.borrowing:
            return arrays
        lenders = ItemVectors.of(all_lenders(text, data.popularity > 0))
        links = behavior_links(data)
        links.data *= np.float32(self.borrowing * self._balance(data, text, links, lenders))
        return arrays | {"links": links, "lenders": lenders.rows, "borrowers": lenders.holders}

    def with_items(self, arrays: Arrays, text: ItemVectors, changed: Array, data: Dataset) -> Arrays:
        """The arrays after some items were added or changed, at the cost of those. They are not for saving.

        Args:
            arrays: What `fit_with` gave, or an earlier call of this.
            text: The vectors that it was given, with the changes made.
            changed: The items' numbers.
            data: The same events, under the new catalog.
        """
        patches = {"text_patch": text.patch}
        if "links" in arrays:
            lenders = lenders_of(changed, text, data.popularity > 0)
            patches["lender_patch"] = _lenders(arrays).replaced(changed, lenders).patch
        return arrays | patches

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        votes = queries.histories.matrix(self.votes(queries.events))
        text = _text(arrays)
        if "links" not in arrays and text.patch is None:
            return SparseProduct(sparse(votes @ text.rows), text.holders)
        # One row an entry, so that only the vectors of the items in these histories are read.
        entries = np.arange(votes.nnz, dtype=np.int32)
        by_entry = csr_array((votes.data, entries, votes.indptr), shape=(len(queries), votes.nnz))
        parts = [(text, sparse(by_entry @ text.take(votes.indices)))]
        if "links" in arrays:
            parts.append((_lenders(arrays), sparse(by_entry @ take_rows(arrays["links"], votes.indices))))

        def write(start: int, table: Array) -> None:
            table[:] = 0
            for vectors, profiles in parts:
                vectors.add_products(profiles.row_range(start, start + len(table)), table)

        return Table((len(queries), text.n_items), write, floor=0)

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        history = query.histories
        text = _text(arrays)
        weights = text.take(history.items) @ text.take(items).T
        if "links" in arrays:
            lenders = _lenders(arrays).take(items)
            weights = weights + take_rows(arrays["links"], history.items, lenders.shape[1]) @ lenders.T
        return item_evidence(history, self.votes(query.events)[:, None] * weights.toarray())

    def _balance(self, data: Dataset, text: ItemVectors, links: csr_array, lenders: ItemVectors) -> float:
        """The factor that makes the borrowed part of a score vary as much as the text's, on any data."""
        users = np.arange(0, len(data.events), len(data.events) // BALANCE_USERS + 1)
        items = np.arange(0, text.n_items, text.n_items // BALANCE_ITEMS + 1)
        if not len(users) or not len(items):
            return 0
        votes = self.vote_matrix(data.events.take(users))
        by_text = votes @ text.take(np.arange(text.n_items)) @ text.take(items).T
        borrowed = votes @ links @ lenders.take(items).T
        text_deviation = by_text.toarray().std(axis=1).mean()
        borrowed_deviation = borrowed.toarray().std(axis=1).mean()
        return float(text_deviation / borrowed_deviation) if borrowed_deviation else 0


def _text(arrays: Arrays) -> ItemVectors:
    return ItemVectors(arrays["vectors"], arrays["holders"], arrays.get("text_patch"))


def _lenders(arrays: Arrays) -> ItemVectors:
    return ItemVectors(arrays["lenders"], arrays["borrowers"], arrays.get("lender_patch"))
