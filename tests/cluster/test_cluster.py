"""Real Dask processes on loopback give the results of one machine."""

import json
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import polars as pl
import pytest
from distributed import Client

import likemind as lm
from likemind.cli import main
from likemind.cluster import batch, partitions
from likemind.models import item_knn
from tests import toy


@contextmanager
def dask(*arguments):
    process = subprocess.Popen([sys.executable, "-m", "dask", *arguments], stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def worker(address):
    return dask("worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    loopback = ["--host", "127.0.0.1", "--port", "0", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        stack.enter_context(dask("scheduler", *loopback, "--scheduler-file", str(file)))
        client = stack.enter_context(Client(scheduler_file=str(file), timeout=60, set_as_default=False))
        for _ in range(2):
            stack.enter_context(worker(json.loads(file.read_text())["address"]))
        client.wait_for_workers(2, timeout=60)
        yield client


def command(*arguments):
    with pytest.raises(SystemExit) as exit:
        main(list(map(str, arguments)))
    assert exit.value.code == 0


def in_order(table):
    return table.sort("user", "rank")


@pytest.mark.parametrize("value", ["rating", "hours"])
@pytest.mark.parametrize("model", ["popular", "item-knn", "ease"])
def test_a_fit_from_partitions_equals_one_from_the_whole(client, tmp_path, monkeypatch, model, value):
    monkeypatch.setattr(partitions, "GROUP_ROWS", 800)
    monkeypatch.setattr(item_knn, "SPAN_CELLS", 1000)
    rows = pl.concat([toy.ratings(), toy.ratings(seed=1).with_columns(pl.col("timestamp") + 10**6)])
    if value == "hours":
        rows = rows.select("user", "item", hours=(pl.col("rating") - 1) * (pl.col("item") != "i9") * 2.5)
    (tmp_path / "rows").mkdir()
    for number, part in enumerate(rows.sample(fraction=1, shuffle=True, seed=0).iter_slices(1500)):
        part.write_parquet(tmp_path / "rows" / f"{number}.parquet")
    address = ["--cluster", client.scheduler.address]
    command("fit", tmp_path / "rows", "--model", model, *address, "-o", tmp_path / "model")
    command(
        "recommend",
        tmp_path / "model",
        "--all",
        "--data",
        tmp_path / "rows",
        *address,
        "-o",
        tmp_path / "lists",
    )
    whole, summed = lm.fit(rows, model), lm.load(tmp_path / "model")
    assert len(list((tmp_path / "lists").glob("*.parquet"))) == -(-rows.height // 800) > 1
    toy.assert_same_lists(in_order(pl.read_parquet(tmp_path / "lists")), in_order(whole.recommend()))
    assert summed.data.scale == whole.data.scale
    mine, theirs = (one.recommend(history=["i1", "i2"], explain=True)["reason"] for one in (summed, whole))
    assert mine.equals(theirs)
    with pytest.raises(lm.InputError, match="--data"):
        summed.recommend()


def test_a_rerun_resumes_and_never_mixes_models(client, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "PART_USERS", 25)
    recommender = lm.fit(toy.dataset(), "graph")
    parts = lm.recommend_all(recommender, tmp_path, cluster=client, n=4)
    stamps = [part.stat().st_mtime_ns for part in parts]
    parts[2].unlink()
    lm.recommend_all(lm.fit(toy.dataset(), "graph"), tmp_path, cluster=client, n=4)
    assert [part.stat().st_mtime_ns == stamp for part, stamp in zip(parts, stamps, strict=True)] == [
        1,
        1,
        0,
        1,
        1,
    ]
    assert pl.read_parquet(tmp_path).equals(recommender.recommend(n=4))
    for other, n in ((recommender, 5), (lm.fit(toy.dataset(), lm.Graph(k=5)), 4)):
        with pytest.raises(lm.InputError, match="another model or other options"):
            lm.recommend_all(other, tmp_path, cluster=client, n=n)


def test_lists_are_whole_when_a_worker_is_killed_midway(client, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "PART_USERS", 10)
    recommender, done_at_death = lm.fit(lm.sample(), "graph"), []
    with worker(client.scheduler.address) as doomed:
        client.wait_for_workers(3, timeout=60)

        def kill():
            for _ in range(6000):
                if (done := len(list(tmp_path.glob("*.parquet")))) >= 10:
                    break
                time.sleep(0.01)
            doomed.kill()
            done_at_death.append(done)

        killer = threading.Thread(target=kill)
        killer.start()
        parts = lm.recommend_all(recommender, tmp_path, cluster=client)
        killer.join()
    assert 10 <= done_at_death[0] < len(parts)
    assert pl.read_parquet(tmp_path).equals(recommender.recommend())


def test_trials_and_folds_spread_over_the_workers(client):
    data, auto = lm.sample(players=300), lm.Auto(effort="quick")
    toy.assert_same_lists(lm.fit(data, auto, cluster=client).recommend(), lm.fit(data, auto).recommend())
    there, here = (
        lm.evaluate(data, "graph", split="k-fold", folds=3, cluster=where) for where in (client, None)
    )
    np.testing.assert_allclose(there["ndcg", "recall"], here["ndcg", "recall"])


def test_a_model_that_cannot_be_summed_says_so(client, tmp_path):
    with pytest.raises(lm.InputError, match=r"als needs all of the data.*ease, item-knn, popular"):
        lm.fit(tmp_path, "als", cluster=client)


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("likemind.cluster.connection.PATIENCE", 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(lm.InputError, match="No Dask scheduler answers"):
            lm.fit(toy.ratings(), cluster=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(lm.InputError, match=r"pip install .*\[cluster\]"):
        lm.fit(toy.ratings(), cluster="tcp://127.0.0.1:1")
