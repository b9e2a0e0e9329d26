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
from likemind.io.items import read_items
from likemind.io.options import ReadOptions
from likemind.io.sources import find_table
from likemind.progress import log

# The options that mean something with no table of interactions to read.
OPTIONS_WITHOUT_DATA = ("feedback", "scale", "event_weights", "items_col")


def read_catalog(items: str | None, **given: Any) -> Dataset:
    """A data set with no users, whose kind of feedback is stated and not inferred.

    Args:
        items: The item table's path, if there is one.
        **given: Reading options. `feedback` is needed, and for ratings `scale`.
    """
    options = ReadOptions.of(given)
    scale = _stated_scale(options)
    ids = pl.Series(dtype=pl.String)
    catalog = Catalog.blank(0)
    if items is not None:
        table = find_table(items, ReadOptions())
        with reading(table.name):
            listed = read_items(table)
        listed = listed.with_columns(id=pl.coalesce("id", "title")).drop_nulls("id")
        listed = listed.unique("id", keep="first", maintain_order=True)
        ids = listed["id"]
        catalog = Catalog(listed.drop("id"))
    log.info(f"Starting with no history and {len(ids):,} items. Feedback will be read as {scale.feedback}.")
    about = About(Path(items).name if items else "new site", event_weights=options.weights)
    nobody = Ids(pl.Series(dtype=pl.String))
    no_rows = Rows(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0), np.empty(0, np.int64))
    return Dataset.from_rows(nobody, Ids(ids), no_rows, scale, catalog, about)


def _stated_scale(options: ReadOptions) -> Scale:
    if options.feedback is None:
        raise InputError(
            f"There is no data to read. Name it, or start with no history and give {option('feedback')} "
            "events, amounts or ratings."
        )
    if options.feedback == "ratings":
        raise InputError(f"Ratings need their scale. Give {option('scale', '1-5')}, or whichever it is.")
    return Scale(options.feedback, 1.0, 1.0, 1.0)
