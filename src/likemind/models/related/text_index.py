"""Each item's genres, tags and text as a TF-IDF vector."""

from dataclasses import dataclass
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from likemind.data.catalog import Catalog
from likemind.data.dataset import Dataset
from likemind.data.terms import Field, Terms, terms_of
from likemind.forking import require_polars
from likemind.kernels.arrays import Array
from likemind.models.core.linalg import inverse_power
from likemind.models.related.item_vectors import ItemVectors

# Each field's part of a vector's squared length, among the fields that the catalog has. Without
# them, one rare word of a title would outweigh all genres, and a long description everything else.
FIELD_SHARES = {Field.GENRE: 1.0, Field.TAG: 1.2, Field.TITLE: 0.8, Field.PERIOD: 0.2, Field.DESCRIPTION: 0.8}
NAME_WORDS = 3  # where titles are longer than names are, they describe, and their share grows in step
IDF_POWER = 1.25  # a rare term tells more than plain IDF gives it
PHRASE_WEIGHT = 0.5  # a phrase repeats words that have already counted
LONE_WEIGHT = 0.5  # a term of one item links nothing yet, but does show that the item is unlike the others


class Vocabulary(NamedTuple):
    """The known terms, in the order of their keys.

    Attributes:
        keys: See `Terms.keys`.
        columns: Each term's column in the vectors.
        weights: Each term's inverse document frequency, when it was first seen.
    """

    keys: Array
    columns: Array
    weights: Array

    @classmethod
    def of(cls, distinct: Array, counts: Array, n_items: int, first_column: int = 0) -> Self:
        """The vocabulary of some ascending keys, given how many items have each."""
        weights = (np.log((1 + n_items) / (1 + counts)) + 1) ** IDF_POWER * np.where(
            counts > 1, 1, LONE_WEIGHT
        )
        columns = np.arange(first_column, first_column + len(distinct), dtype=np.int32)
        return cls(distinct, columns, weights.astype(np.float32))

    def look_up(self, keys: Array) -> tuple[Array, Array]:
        """Each key's column and weight. An unknown key has -1 and 0."""
        if not len(self.keys):
            return np.full(len(keys), -1, np.int32), np.zeros(len(keys), np.float32)
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        known = self.keys[places] == keys
        return np.where(known, self.columns[places], -1), self.weights[places] * known

    def joined(self, other: Vocabulary) -> Vocabulary:
        """Both vocabularies, which must have no key in common."""
        places = np.searchsorted(self.keys, other.keys)
        return Vocabulary(
            *(np.insert(mine, places, theirs) for mine, theirs in zip(self, other, strict=True))
        )


class Fields(NamedTuple):
    """For each `Field`, its share of a vector, and the share of the items that have it."""

    shares: Array
    coverage: Array

    @classmethod
    def of(cls, terms: Terms, n_items: int) -> Self:
        has_field = np.zeros((n_items, len(Field)), np.bool_)
        has_field[terms.items, terms.fields] = True
        holders = has_field.sum(axis=0)
        title_words = np.count_nonzero((terms.fields == Field.TITLE) & ~terms.is_phrase)
        shares = np.array([FIELD_SHARES[field] for field in Field])
        shares[Field.TITLE] *= max(1, title_words / max(holders[Field.TITLE], 1) / NAME_WORDS)
        return cls(shares, holders / max(n_items, 1))


@dataclass(frozen=True, eq=False)
class TextIndex:
    """The dot product of two items' vectors is the cosine of their texts.

    Attributes:
        vectors: Items by terms.
        vocabulary: The terms of the catalog that the index was built from.
        later_vocabulary: The terms that came since. It is kept apart so that a change copies only it.
        fields: How that catalog's fields are weighed.
    """

    vectors: ItemVectors
    vocabulary: Vocabulary
    later_vocabulary: Vocabulary
    fields: Fields

    @classmethod
    def of(cls, catalog: Catalog) -> Self:
        n_items = catalog.table.height
        terms = terms_of(catalog)
        keys, places, counts = np.unique(terms.keys, return_inverse=True, return_counts=True)
        vocabulary = Vocabulary.of(keys, counts, n_items)
        fields = Fields.of(terms, n_items)
        shape = n_items, len(keys)
        rows = _vectors(terms, vocabulary.columns[places], vocabulary.weights[places], fields, shape)
        return cls(ItemVectors.of(rows), vocabulary, Vocabulary.of(keys[:0], counts[:0], n_items), fields)

    def with_items(self, items: Array, described: Catalog) -> TextIndex:
        """The index after some distinct items were added or changed. All other vectors stay as they are.

        Args:
            items: The items' numbers.
            described: Their rows of the catalog, in that order.
        """
        terms = terms_of(described)
        columns, weights = self.vocabulary.look_up(terms.keys)
        later_keys = terms.keys[columns < 0]
        unseen = later_keys[self.later_vocabulary.look_up(later_keys)[0] < 0]
        n_items = max(self.vectors.n_items, int(items.max()) + 1)
        keys, counts = np.unique(unseen, return_counts=True)
        later = self.later_vocabulary.joined(Vocabulary.of(keys, counts, n_items, self.vectors.n_features))
        is_later = columns < 0
        columns[is_later], weights[is_later] = later.look_up(later_keys)
        shape = len(items), len(self.vocabulary.keys) + len(later.keys)
        rows = _vectors(terms, columns, weights, self.fields, shape)
        return TextIndex(self.vectors.replaced(items, rows), self.vocabulary, later, self.fields)


_indexes: WeakKeyDictionary[Catalog, TextIndex] = WeakKeyDictionary()


def text_index_of(data: Dataset) -> TextIndex:
    """The index of a data set's items. It is built once a catalog, as tuning fits many models on one."""
    if data.catalog not in _indexes:
        require_polars()
        _indexes[data.catalog] = TextIndex.of(data.texts)
    return _indexes[data.catalog]


def _vectors(
    terms: Terms, columns: Array, weights: Array, fields: Fields, shape: tuple[int, int]
) -> csr_array:
    """Scale each field of each item to its share of a unit length.

    A missing field keeps its share as far as other items have that field. Otherwise the items of which
    least is known would resemble everything.
    """
    weights = weights * np.where(terms.is_phrase, np.float32(PHRASE_WEIGHT), np.float32(1))
    shares, coverage = fields
    parts = terms.items.astype(np.int64) * len(Field) + terms.fields
    squares = np.bincount(parts, np.square(weights), shape[0] * len(Field)).reshape(-1, len(Field))
    totals = (np.maximum(squares > 0, coverage) * shares).sum(axis=1, keepdims=True)
    factors = np.sqrt(shares * inverse_power(squares * totals))
    values = weights * factors.astype(np.float32).ravel()[parts]
    return csr_array((values, (terms.items, columns)), shape=shape)
