"""Sending a shop's export through the API, for tests and benchmarks."""

import polars as pl

BATCH = 5000


def last_three_months(export):
    """Of a table in the retail export's columns, read as text: the lines that have a customer, by time."""
    time = pl.col("InvoiceDate").str.to_datetime()
    recent = export.filter(time >= time.max().dt.offset_by("-3mo"), pl.col("CustomerID").is_not_null())
    return recent.sort(time, maintain_order=True)


def item_table(lines):
    """Each product with its description."""
    products = lines.select(item="StockCode", title="Description")
    return products.unique("item", keep="last", maintain_order=True)


def as_feedback(lines):
    """The rows to post. A negative quantity is a return."""
    quantity = pl.col("Quantity").cast(pl.Float64)
    return lines.select(
        user="CustomerID",
        item="StockCode",
        kind=pl.when(quantity < 0).then(pl.lit("return")).otherwise(pl.lit("purchase")),
        value=quantity.abs(),
        time="InvoiceDate",
        basket="InvoiceNo",
    )


def post(http, rows, key):
    """Post one batch. Sending it again under the same key is safe."""
    headers = {"Content-Type": "application/json", "Idempotency-Key": str(key)}
    http.post("/api/feedback", content=rows.write_json(), headers=headers).raise_for_status()
