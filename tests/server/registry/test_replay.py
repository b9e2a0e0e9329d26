"""A shop's sales go through the API into a service that started empty and is killed on the way."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import datetime, timedelta

import httpx2
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import likemind as lm
from likemind.server.feedback.store import Store
from tests.server import replay
from tests.server.calls import history, listed, refitted, tidy
from tests.server.running import until


def made_up_export(orders=400):
    """In the retail export's columns, with repeats, returns and guests."""
    random = np.random.default_rng(0)
    lines = []
    for order in range(orders):
        customer = random.integers(60)
        time = str(datetime(2024, 1, 1) + timedelta(hours=5 * order))
        sign = -1 if random.random() < 0.05 else 1
        for product in 20 * (customer % 3) + random.integers(30, size=6):
            quantity = sign * random.integers(1, 5)
            lines.append((order, f"P{product}", f"Product {product}", quantity, time, customer or None))
    columns = ["InvoiceNo", "StockCode", "Description", "Quantity", "InvoiceDate", "CustomerID"]
    return pl.DataFrame(lines, dict.fromkeys(columns, pl.String), orient="row", strict=False)


@pytest.fixture(params=["made up", "retail"])
def lines(request):
    if request.param == "made up":
        return replay.last_three_months(made_up_export())
    file = request.getfixturevalue("real_data") / "retail" / "online_retail.csv.gz"
    return replay.last_three_months(pl.read_csv(file, infer_schema=False))


def test_a_replay_with_a_kill_on_the_way_loses_nothing_and_counts_nothing_twice(launch, lines, tmp_path):
    replay.item_table(lines).write_csv(tmp_path / "items.csv")
    store = tmp_path / "feedback.db"
    arguments = (
        "--items",
        tmp_path / "items.csv",
        "--feedback",
        "amounts",
        "--model",
        "graph",
        "--store",
        store,
    )
    rows = replay.as_feedback(lines)
    batches = list(rows.iter_slices(min(replay.BATCH, rows.height // 20)))
    acknowledged = []

    def send(server, until_batch):
        with suppress(httpx2.TransportError):
            for number in range(len(acknowledged), until_batch):
                replay.post(server.http, batches[number], number)
                acknowledged.append(number)

    server = launch(*arguments).ready()
    send(server, len(batches) // 4)
    server.http.post("/api/refit").raise_for_status()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(send, server, len(batches))
        until(lambda: len(acknowledged) >= len(batches) // 2)
        server.process.kill()
    assert len(acknowledged) < len(batches)

    server = launch(*arguments).ready()
    acknowledged.pop()  # as though its answer had been lost
    send(server, len(batches))
    with closing(Store(str(store))) as opened:
        assert [(row.user, row.item, row.kind, row.value, row.basket) for row in opened.since(0)] == (
            rows.drop("time").rows()
        )

    kept = (
        lines.group_by(user="CustomerID", item="StockCode")
        .agg(value=pl.col("Quantity").cast(pl.Float64).sum())
        .filter(pl.col("value") > 0)
    )
    last_user = rows["user"][-1]
    assert history(server.http, last_user) == dict(kept.filter(user=last_user).drop("user").rows())
    status = refitted(server.http)
    assert (status["error"], status["model"]) == (None, "graph")
    (model_file,) = tmp_path.rglob("model.likemind")
    assert_frame_equal(tidy(lm.load(model_file).data).drop("time"), kept, check_row_order=False)
    assert len(listed(server.http, last_user)) == 10
