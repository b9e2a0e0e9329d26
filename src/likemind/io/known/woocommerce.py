"""WooCommerce's tables of orders, and its export of products."""

import polars as pl

from likemind.data.catalog import PRICE, WITHDRAWN
from likemind.data.ids import first_positions
from likemind.io.infer.cells import without_markup
from likemind.io.table import File, Table

_TELLING_COLUMNS = {"billingemail", "customeruser", "productnetrevenue", "variationid"}
_DESCRIPTIONS = ("shortdescription", "description")
_INHERITED = ("categories", "tags", "images", *_DESCRIPTIONS)
_NOT_PUBLISHED = ("0", "-1")  # private, and a draft


def adapt_log(table: Table) -> Table | None:
    """Every guest is customer 0, and a product that was deleted is product 0."""
    columns = table.columns_by_key
    if not ("orderid" in columns and _TELLING_COLUMNS & set(columns)):
        return None
    roles = {"user": columns["customeruser"]} if "customeruser" in columns else {}
    return table.with_conventions(
        columns=roles, placeholders={"user": ["0"], "item": ["0"]}, domain="products"
    )


def adapt_item_table(table: Table, file: File | None) -> Table | None:
    """A variation leaves blank what it shares with its parent, which it names by its SKU or as "id:12"."""
    columns = table.columns_by_key
    if not {"id", "sku", "parent", "regularprice"} <= set(columns):
        return None
    rows = table.cells.collect()
    id, sku, parent = (table.text(rows[columns[name]]) for name in ("id", "sku", "parent"))
    parent_rows = first_positions(parent, sku).fill_null(first_positions(parent, "id:" + id))
    for name in columns.keys() & _INHERITED:
        cells = table.text(rows[columns[name]])
        cells = without_markup(cells.str.replace_all(r"\\n", " ")) if name in _DESCRIPTIONS else cells
        rows = rows.with_columns(cells.fill_null(cells.gather(parent_rows)))
    prices = [columns[name] for name in ("saleprice", "regularprice") if name in columns]
    added = {PRICE: pl.coalesce(prices)}
    if "published" in columns:
        withdrawn = table.text(rows[columns["published"]]).is_in(_NOT_PUBLISHED)
        added[WITHDRAWN] = pl.lit((withdrawn | withdrawn.gather(parent_rows)).fill_null(False))
    return table.with_cells(rows.lazy()).with_columns(added)
