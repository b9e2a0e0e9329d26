"""The text index, and changing it without building it again."""

import numpy as np
import polars as pl

from likemind.data.catalog import SCHEMA, Catalog
from likemind.kernels.arrays import sparse
from likemind.models.related.text_index import TextIndex


def catalog(*rows):
    return Catalog(pl.DataFrame(list(rows), SCHEMA))


FILMS = catalog(
    {"title": "Frozen (2013)", "genres": ["Animation", "Musical"]},
    {"title": "The Heat (1995)", "genres": ["Crime"]},
    {"title": "The Mask 2 (1994)", "genres": ["Comedy"], "description": "A clerk finds a mask."},
    {"title": "The Thing 2", "tags": ["crime"]},
    {},
)


def cosines(index):
    vectors = index.vectors
    table = np.zeros((vectors.n_items, vectors.n_items), np.float32)
    rows = vectors.take(np.arange(vectors.n_items))
    vectors.add_products(sparse(rows), table)
    np.testing.assert_allclose(table, (rows @ rows.T).toarray(), atol=1e-6)
    return table


def test_what_links_two_items():
    table = cosines(TextIndex.of(FILMS))
    assert 1 > table[2, 2] > table[0, 0] > table[4, 4] == 0  # the more is known, the longer the vector
    assert table[1, 3] > 0  # a tag matches a genre
    assert table[1, 2] > 0  # by their years
    assert table[2, 3] == 0  # and not by an article or the number of a sequel


def test_a_change_leaves_the_other_vectors_as_they_are():
    index = TextIndex.of(FILMS)
    written = catalog({"title": "Frozen II", "tags": ["snow"]}, {"genres": ["Comedy"]})
    changed = index.with_items(np.array([5, 1]), written)
    assert changed.vectors.holders is index.vectors.holders
    before, after = cosines(index), cosines(changed)
    same = np.ix_([0, 2, 3, 4], [0, 2, 3, 4])
    np.testing.assert_array_equal(after[same], before[same])
    assert after[5, 0] > 0  # through a word that only one item had
    assert after[1, 3] == 0 < after[1, 2]

    later = cosines(changed.with_items(np.array([6, 1]), catalog({"tags": ["Snow"]}, {})))
    assert later[6, 5] > 0  # through a tag that the first index never saw
    assert not later[1].any()
    assert later[5, 0] == after[5, 0]
