"""Shopify's export of orders, with one row a line item."""

from likemind.io.table import Table


def adapt_log(table: Table) -> Table | None:
    """Its column "Name" is the order's number, such as #1001."""
    columns = table.columns_by_key
    if not {"name", "lineitemname", "lineitemquantity"} <= set(columns):
        return None
    return table.with_conventions(columns={"basket": columns["name"]}, domain="products")
