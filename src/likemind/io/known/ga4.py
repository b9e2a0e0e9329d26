"""Google Analytics 4's export of events, with one row an event's item."""

from likemind.io.table import Table


def adapt_log(table: Table) -> Table | None:
    """Flattened from BigQuery, a column keeps the name of its record, as in items.item_id."""
    columns = table.columns_by_key
    if not {"userpseudoid", "eventname"} <= set(columns):
        return None
    nested_names = {"item": "itemsitemid", "title": "itemsitemname", "basket": "ecommercetransactionid"}
    roles = {role: columns[name] for role, name in nested_names.items() if name in columns}
    return table.with_conventions(columns=roles, domain="products")
