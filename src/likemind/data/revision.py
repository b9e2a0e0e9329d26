"""A catalog after a few of its rows were written, which keeps what was worked out from the other rows."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from likemind.data.catalog import Catalog, Labels
from likemind.data.entries import Indices


def revised_catalog(earlier: Catalog, table: pl.DataFrame, rewritten: Indices) -> Catalog:
    """The catalog of a table that begins with the same items.

    Args:
        earlier: The catalog before the write.
        table: The table after it.
        rewritten: The items that are new, or whose title, genres, tags or description changed.
    """
    catalog = Catalog(table)
    if len(rewritten):
        vars(catalog)["genres"] = _with_rows(earlier.genres, rewritten, catalog.take(rewritten).genres)
    else:
        # Whatever a catalog caches is made of its text, and none of it of its properties.
        vars(catalog).update(vars(earlier) | {"table": table, "genres": earlier.genres})
    return catalog


def _with_rows(labels: Labels, items: Indices, rows: Labels) -> Labels:
    """Replace or append some items' labels. Fitted models know labels by number, so new ones come last."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(labels.names + rows.names))}
    columns = np.array([numbers[name] for name in rows.names], np.int32)[rows.matrix.indices]
    written = csr_array((rows.matrix.data, columns, rows.matrix.indptr), shape=(len(items), len(numbers)))
    kept = labels.matrix
    n_kept = kept.shape[0]
    widened = csr_array((kept.data, kept.indices, kept.indptr), shape=(n_kept, len(numbers)))
    sources = np.arange(max(n_kept, items.max() + 1))
    sources[items] = n_kept + np.arange(len(items))
    return Labels(vstack([widened, written.sorted_indices()], format="csr")[sources], list(numbers))
