"""WooCommerce's tables of orders, and their exports."""

from likemind.io.table import Table

_TELLING_COLUMNS = {"billingemail", "customeruser", "productnetrevenue", "variationid"}


def adapt_log(table: Table) -> Table | None:
    """Every guest is customer 0, and a product that was deleted is product 0."""
    columns = table.columns_by_key
    if not ("orderid" in columns and _TELLING_COLUMNS & set(columns)):
        return None
    roles = {"user": columns["customeruser"]} if "customeruser" in columns else {}
    return table.with_conventions(
        columns=roles, placeholders={"user": ["0"], "item": ["0"]}, domain="products"
    )
