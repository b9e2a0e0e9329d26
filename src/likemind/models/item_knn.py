"""Weighted votes of each history item's most similar items."""

from likemind.data.dataset import Dataset
from likemind.models.algebra import inverse, scaled, squares, strongest_products
from likemind.models.base import Arrays, setting
from likemind.models.votes import ItemWeights


class ItemKNN(ItemWeights):
    """weight(i, j) = i . j / ((|i|^2 + s) ** (1 - p) * (|j|^2 + s) ** p), kept for each i's k best j

    With popularity_penalty p = 0.5 and shrinkage s = 0 that is the cosine (Deshpande and Karypis 2004).
    """

    name = "item-knn"

    k: int = setting(200, "How many similar items each item keeps", ge=1, search=(25, 50, 100, 200, 400))
    shrinkage: float = setting(10, "Distrust of little-used items", ge=0, search=(0, 3, 10, 30, 100))
    popularity_penalty: float = setting(
        0.35, "Holds back items that go with everything", ge=0, le=1, search=(0.1, 0.2, 0.35, 0.5, 0.65, 0.8)
    )

    def fit(self, data: Dataset) -> Arrays:
        votes = self.read(data.histories)
        audiences = votes.T.tocsr()
        sizes = squares(audiences) + self.shrinkage
        left = scaled(audiences, rows=inverse(sizes, 1 - self.popularity_penalty))
        right = scaled(votes, columns=inverse(sizes, self.popularity_penalty))
        return {"weights": strongest_products(left, right, self.k)}
