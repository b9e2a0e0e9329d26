"""Shopify's exports: of orders, with one row a line item, and of products, with one row a variant."""

import polars as pl

from likemind.data.catalog import PRICE, WITHDRAWN
from likemind.io.infer.cells import without_markup
from likemind.io.table import File, Table

_OPTIONS = ("option1value", "option2value", "option3value")
_NO_OPTION = "Default Title"
_OF_VARIANT = ("variant", "option", "costperitem")  # how the names of a variant's own columns begin
_SHORT_NAMES = {"variantprice": PRICE, "variantinventoryqty": "stock"}  # for rules
_NOT_ON_SALE = ("draft", "archived")


def adapt_log(table: Table) -> Table | None:
    """Its column "Name" is the order's number, such as #1001."""
    columns = table.columns_by_key
    if not {"name", "lineitemquantity"} <= set(columns):
        return None
    return table.with_conventions(columns={"basket": columns["name"]}, domain="products")


def adapt_item_table(table: Table, file: File | None) -> Table | None:
    """Only a product's first row describes it. Its other rows hold further variants, or only images."""
    columns = table.columns_by_key
    if not {"handle", "title", "variantsku", "option1value"} <= set(columns):
        return None
    rows = table.cells.collect()
    text = {name: table.text(rows[column]) for name, column in columns.items()}
    of_product = [column for name, column in columns.items() if not name.startswith(_OF_VARIANT)]
    rows = rows.with_columns(pl.col(of_product).first().over(text["handle"]))

    # An order names a variant as in "Linen Shirt - M / Blue".
    options = [text[name].replace(_NO_OPTION, None) for name in _OPTIONS if name in text]
    variant = pl.concat_str(options, separator=" / ", ignore_nulls=True).replace("", None)
    rows = rows.with_columns(pl.concat_str(columns["title"], variant, separator=" - ", ignore_nulls=True))
    if "bodyhtml" in columns:
        rows = rows.with_columns(without_markup(rows[columns["bodyhtml"]]))
        table = table.with_conventions(columns={"description": columns["bodyhtml"]})
    rows = rows.filter(text["option1value"].is_not_null() | text["handle"].is_first_distinct())
    copies = {short: pl.col(columns[name]) for name, short in _SHORT_NAMES.items() if name in columns}
    if "status" in columns:
        status = pl.col(columns["status"]).cast(pl.String).str.to_lowercase()
        copies[WITHDRAWN] = status.is_in(_NOT_ON_SALE).fill_null(False)
        # A draft may be a copy of a product on sale, SKU and all, and of two such rows the first counts.
        rows = rows.sort(copies[WITHDRAWN], maintain_order=True)
    return table.with_cells(rows.lazy()).with_columns(copies)
