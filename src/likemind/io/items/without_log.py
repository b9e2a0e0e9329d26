"""The data set of a site with no history: an item table alone, or nothing at all."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from likemind.data.catalog import Catalog
from likemind.data.dataset import About, Dataset
from likemind.data.ids import Ids
from likemind.data.scale import Scale
from likemind.data.sorting import Rows
from likemind.errors import InputError, option
from likemind.io.formats.detect import reading
from likemind.io.items.charges import with_charges
from likemind.io.items.item_table import read_item_table
from likemind.io.items.joining import items_alone
from likemind.io.options import ReadOptions
from likemind.io.sources import find_table
from likemind.progress import log


def read_catalog(items: str | None, **given: Any) -> Dataset:
    """A data set with no users, whose kind of feedback is stated and not inferred.

    Args:
        items: The item table's path, if there is one.
        **given: Reading options. `feedback` is needed, and for ratings `scale`.
    """
    options = ReadOptions.of(given)
    scale = _stated_scale(options)
    if items is None:
        options.refuse_items_col()
        ids, catalog = Ids(pl.Series(dtype=pl.String)), Catalog.blank(0)
    else:
        table = find_table(items, options.for_item_table)
        with reading(table.name):
            ids, catalog = items_alone(read_item_table(table, options))
    log.info(f"Starting with no history and {len(ids):,} items. Feedback will be read as {scale.feedback}.")
    name = Path(items).name if items else "new site"
    about = About(name, event_weights=options.weights)
    nobody = Ids(pl.Series(dtype=pl.String))
    no_rows = Rows(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0), np.empty(0, np.int64))
    data = Dataset.from_rows(nobody, ids, no_rows, scale, catalog, about)
    may_be_a_shop = len(ids) > 0 and scale.feedback != "ratings"
    return with_charges(data, options, is_shop=may_be_a_shop)


def _stated_scale(options: ReadOptions) -> Scale:
    if options.rating_range:
        return Scale.of("ratings", np.empty(0), ends=options.rating_range)
    if options.feedback is None:
        raise InputError(
            f"There is no data to read. Name it, or start with no history and give {option('feedback')} "
            "events, amounts or ratings."
        )
    if options.feedback == "ratings":
        raise InputError(f"Ratings need their scale. Give {option('scale', '1-5')}, or whichever it is.")
    return Scale(options.feedback, 1.0, 1.0, 1.0)
