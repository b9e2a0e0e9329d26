"""Weighted votes of the most similar users."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from likemind.data.cells import Cells, gather, row_sums
from likemind.data.dataset import Dataset
from likemind.data.queries import Queries
from likemind.kernels import products
from likemind.kernels.arrays import Array, Csr, sparse, unsigned
from likemind.kernels.scratch import borrowed
from likemind.kernels.select import workspace
from likemind.models.base import NANOSECOND, Arrays, Evidence, setting
from likemind.models.core.linalg import inverse_power, scaled, squared_norms
from likemind.models.core.neighbors import Neighbors, nearest
from likemind.models.core.scores import Scores, SparseProduct, Top, weighted
from likemind.models.core.weighting import Votes

CANDIDATES_PER_NEIGHBOR = 1.4  # in the approximate search, whose first estimate of a cosine is rough
SPARE_CANDIDATES = 5  # for the user themselves and their doubles, where k is small
MANY_QUERIES = 100  # from which it pays to look for those that can share a search
IDENTICAL = 1 - 1e-5  # a cosine of 1, after rounding


class UserKNN(Neighbors, Votes):
    """score(u, i) = |u| * sum over the k nearest users v of cosine(u, v) ** sharpness * vote(v, i)

    Users with one item, or with the very same history, have nothing to offer and are not neighbors.
    """

    name = "user-knn"
    by_items = False

    k: int = setting(200, "How many neighbors vote", ge=1, search=(25, 50, 100, 200, 400))
    sharpness: float | None = setting(
        None, "Favors the closest neighbors", ge=0, le=8, search=(1, 2, 3, 4, 6)
    )

    def fit(self, data: Dataset) -> Arrays:
        votes = self.vote_matrix(data.events)
        can_be_neighbor = np.diff(votes.indptr) > 1
        inverse_norms = inverse_power(squared_norms(votes), 0.5) * can_be_neighbor
        item_users = scaled(votes, rows=inverse_norms).T.tocsr()
        item_users.eliminate_zeros()
        return {"votes": votes, "inverse_norms": inverse_norms, "item_users": self.search_index(item_users)}

    def neighbors(self, arrays: Arrays, queries: Queries) -> tuple[Top, Array]:
        """Each query's neighbors with their cosines, and the norm of its own votes.

        Dislikes take no part in choosing the neighbors, and only lower the cosines of those who voted for the
        disliked items. So they can raise no score.
        """
        votes, against = _split_by_sign(weighted(queries.histories, self.votes(queries.events)))
        # One more than k are found, as the query's own user may be among them.
        search = partial(self._most_similar, arrays, queries.erased_users, self.k + 1)
        users, dot_products = _once_for_each_lone_item(search, votes)
        norms = np.sqrt(row_sums(votes.indptr, votes.data**2), dtype=np.float32)[:, None]
        users[(dot_products > IDENTICAL * norms) | (users == queries.users[:, None])] = -1
        has_one_too_many = (users >= 0).sum(axis=1) > self.k
        users[has_one_too_many, -1] = -1
        if against is not None:
            dot_products[users >= 0] += SparseProduct(against, arrays["item_users"]).at(
                Cells.from_table(users)
            )
            users[dot_products <= 0] = -1
        return Top(users, np.maximum(dot_products, 0) / np.maximum(norms, 1e-20)), norms

    def _most_similar(self, arrays: Arrays, erased_users: Array, n: int, votes: Csr) -> Top:
        """The n users whose votes, at unit length, have the largest dot product with each query's."""
        nobody = Cells.empty(votes.n_rows)
        if self.exact:
            return nearest(votes, arrays["item_users"], erased_users, n, nobody)
        n_wanted = round(CANDIDATES_PER_NEIGHBOR * self.k) + SPARE_CANDIDATES
        found = nearest(votes, arrays["item_users"], erased_users, n_wanted, nobody, ordered=False)
        n_candidates = found.numbers.shape[1]
        candidates = Cells.from_table(found.numbers).pattern
        top = Top.blank(votes.n_rows, min(n, n_candidates))
        with borrowed(arrays["votes"].shape[1], np.float32) as row, workspace(n_candidates, 0) as space:
            products.candidates_top(
                votes, sparse(arrays["votes"]), arrays["inverse_norms"], candidates, row, space, top
            )
        return top

    def _weights(self, neighbors: Top, norms: Array) -> Csr:
        """Queries by users: what each neighbor's votes count for."""
        return Top(neighbors.numbers, neighbors.scores**self.sharpness * norms).sparse

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        return SparseProduct(self._weights(*self.neighbors(arrays, queries)), arrays["votes"])

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        neighbors, norms = self.neighbors(arrays, query)
        weights = self._weights(neighbors, norms).data
        users = neighbors.numbers[neighbors.numbers >= 0]
        cosines = neighbors.scores[neighbors.numbers >= 0]
        evidence = []
        for votes in arrays["votes"][users][:, items].toarray().T:
            voted = votes > 0
            contributions = weights[voted] * votes[voted]
            columns = {"similarity": cosines[voted]}
            evidence.append(Evidence("users", users[voted], contributions, columns=columns, among=len(users)))
        return evidence

    def defaults(self, data: Dataset) -> dict[str, Any]:
        """Long histories all overlap somewhat, so they must be told apart more sharply."""
        return super().defaults(data) | {"sharpness": 3 if data.mean_history_length > 50 else 2}

    def cost(self, data: Dataset, n_queries: int) -> float:
        overlaps_per_user = np.square(data.popularity, dtype=np.float64).sum() / len(data.histories)
        searching = 0.4 * n_queries * min(float(overlaps_per_user), 1e6)  # past which the search samples
        return super().cost(data, n_queries) + NANOSECOND * searching


def _once_for_each_lone_item(search: Callable[[Csr], Top], votes: Csr) -> Top:
    """As `search(votes)`, where the rows that have just one item, and the same, share a search.

    In a shop or a game store they are often half of all users, and their items the dearest to search.
    """
    if votes.n_rows < MANY_QUERIES:
        return search(votes)
    indptr = votes.indptr.astype(np.intp)
    lone_rows = np.flatnonzero(np.diff(indptr) == 1)
    lone_rows = lone_rows[votes.data[indptr[lone_rows]] > 0]
    if not len(lone_rows):
        return search(votes)
    lone_entries = indptr[lone_rows]
    keys = np.arange(-votes.n_rows, 0)  # no item has such a number
    keys[lone_rows] = votes.indices[lone_entries]
    _, searched_rows, search_of_row = np.unique(keys, return_index=True, return_inverse=True)
    unit_votes = votes.data.copy()
    unit_votes[lone_entries] = 1
    starts, entries = gather(indptr, searched_rows)
    found = search(Csr(unsigned(starts), votes.indices[entries], unit_votes[entries]))
    scores = found.scores[search_of_row]
    scores[lone_rows] *= votes.data[lone_entries, None]
    return Top(found.numbers[search_of_row], scores)


def _split_by_sign(votes: Csr) -> tuple[Csr, Csr | None]:
    """The votes for items, and those against, if there are any."""
    is_against = votes.data < 0
    if not is_against.any():
        return votes, None

    def only(marked: Array) -> Csr:
        entries = np.flatnonzero(marked)
        return Csr(
            unsigned(np.searchsorted(entries, votes.indptr)), votes.indices[entries], votes.data[entries]
        )

    return only(~is_against), only(is_against)
