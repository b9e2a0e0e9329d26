"""Real Dask processes on loopback give the results of one machine."""

import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import polars as pl
import pytest
from distributed import Client, LocalCluster

import likemind as lm
from likemind.cli import main
from likemind.cluster import batch, partitions
from likemind.cluster.connection import connected
from likemind.models import item_knn
from likemind.server.registry.startup import prepare
from tests import toy
from tests.server.running import until


@contextmanager
def dask(*arguments, env=None):
    command = [sys.executable, "-m", "dask", *arguments]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, env=env and os.environ | env)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def worker(address, env=None):
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    return dask("worker", address, *loopback, "--nthreads", "1", "--no-nanny", env=env)


@contextmanager
def third_worker(client, env=None):
    with worker(client.scheduler.address, env) as process:
        client.wait_for_workers(3, timeout=60)
        yield process
    until(lambda: len(client.nthreads()) == 2)


def in_process():
    """A cluster that a test may ruin."""
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(n_workers=1, processes=False, **loopback)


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
    with pytest.raises(lm.InputError, match="data="):
        summed.recommend()


def test_a_column_that_lies_in_the_folders_names_counts(client, tmp_path):
    toy.ratings().to_pandas().to_parquet(tmp_path / "rows", partition_cols=["rating"])
    summed, whole = lm.fit(tmp_path / "rows", "ease", cluster=client), lm.fit(toy.ratings(), "ease")
    assert summed.data.scale == whole.data.scale
    toy.assert_same_lists(*(one.recommend(history=["i1", "i2"]) for one in (summed, whole)))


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


def test_the_workers_take_every_control(client, tmp_path):
    recommender = lm.fit(toy.ratings(), "graph", items=toy.priced_catalog())
    controls = {"where": "stock > 0", "promote": "price < 9", "exclude": {"i1", "i2"}, "include_seen": True}
    lm.recommend_all(recommender, tmp_path, cluster=client, **controls)
    assert pl.read_parquet(tmp_path).equals(recommender.recommend(**controls))


def test_lists_are_whole_when_a_worker_is_killed_midway(client, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "PART_USERS", 10)
    recommender, done_at_death = lm.fit(lm.sample(), "graph"), []
    with third_worker(client) as doomed:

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


def test_what_is_shared_outlives_the_worker_that_holds_it():
    """Dask soon drops all copies but one."""
    with in_process() as local, connected(local.scheduler_address) as cluster:
        shared = cluster.broadcast({"model": [1, 2]})
        assert cluster.submit(len, shared).result() == 1
        local.sync(local.workers[0].close)
        local.scale(2)
        assert cluster.submit(dict, shared).result(60) == {"model": [1, 2]}


def test_a_lost_scheduler_is_named():
    def work(local):
        with connected(local) as cluster:
            local.close()
            until(lambda: cluster.client.status != "running")
            cluster.submit(len, "").result()

    with in_process() as local, pytest.raises(lm.InputError, match="lost too much"):
        work(local)


def test_a_worker_of_another_version_is_refused(client, tmp_path):
    (tmp_path / "polars-0.1.dist-info").mkdir()
    (tmp_path / "polars-0.1.dist-info" / "METADATA").write_text("Name: polars\nVersion: 0.1\n")
    with (
        third_worker(client, {"PYTHONPATH": str(tmp_path)}),
        pytest.raises(lm.InputError, match=rf"has polars 0\.1.*{pl.__version__}"),
    ):
        lm.evaluate(toy.dataset(), "popular", cluster=client)


def test_only_the_data_files_of_a_spark_folder_count(client, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    rows = toy.ratings().select("user", "item", hours="rating")
    for name in ("day.parquet/part-0.parquet", "_temporary/0/part-0.parquet", ".copy.parquet"):
        (file := tmp_path / "rows" / name).parent.mkdir(parents=True, exist_ok=True)
        rows.write_parquet(file)
    summed = lm.fit("~/rows", "popular", cluster=client)
    assert summed.data.scale == lm.read(rows).scale
    (part,) = lm.recommend_all(summed, "~/lists", data="~/rows", cluster=client)
    assert part.parent == tmp_path / "lists"


@pytest.mark.parametrize(
    "columns",
    [
        {"quantity": [1] * 50 + [2, 30]},
        {"value": [1, 2] * 25 + [3, 400]},
        {"event": ["view"] * 50 + ["purchase", "gift"], "price": range(52)},
        {"hours": range(1, 53), "timestamp": [10**9] * 50 + [10**9 + 2, 10**9 + 1]},
    ],
    ids=["constant", "like ratings", "one event", "one time"],
)
def test_the_first_rows_need_not_be_typical(client, tmp_path, monkeypatch, columns):
    monkeypatch.setattr(partitions, "SAMPLE_ROWS", 20)
    monkeypatch.setattr(partitions, "GROUP_ROWS", 20 if "event" in columns else 100)  # some lack an event
    rows = pl.DataFrame({"user": [at // 4 for at in range(52)], "item": list("abcdefg" * 8)[:52]} | columns)
    (folder := tmp_path / "rows").mkdir()
    rows.write_parquet(folder / "0.parquet")
    assert lm.fit(folder, "popular", cluster=client).data.scale == lm.read(rows).scale
    whole = lm.fit(rows, "sequence" if "timestamp" in columns else "item-knn")
    lm.recommend_all(whole, tmp_path / "lists", data=folder, cluster=client)
    toy.assert_same_lists(in_order(pl.read_parquet(tmp_path / "lists")), in_order(whole.recommend()))


def test_a_user_whose_accent_is_typed_in_two_ways_gets_one_list(client, tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "GROUP_ROWS", 20)
    users = [f"{name}{number}" for name in ("Zo\u00e9", "Zoe\u0301") for number in range(20)]
    rows = pl.DataFrame({"user": users, "item": list("abcdefg" * 6)[:40]})
    (folder := tmp_path / "rows").mkdir()
    rows.write_parquet(folder / "0.parquet")
    lm.recommend_all(lm.fit(rows, "popular"), tmp_path / "lists", data=folder, cluster=client, n=1)
    assert pl.read_parquet(tmp_path / "lists").height == 20


def test_rows_that_the_workers_set_aside_are_counted(client, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(partitions, "SAMPLE_ROWS", 20)
    faulty = pl.DataFrame({"user": [None, "u1"], "item": ["i1", "i1"], "rating": [1, None]})
    pl.concat([toy.ratings(), faulty], how="diagonal_relaxed").write_parquet(tmp_path / "0.parquet")
    lm.fit(tmp_path, "popular", cluster=client)
    assert re.search(r"Set aside 2 of [\d,]+ rows.*no user id in 1.*no value in 1", caplog.text)


def test_a_model_without_its_users_is_not_served(client, tmp_path):
    toy.ratings().write_parquet(tmp_path / "0.parquet")
    lm.fit(tmp_path, "popular", cluster=client).save(file := tmp_path / "summed.likemind")
    with pytest.raises(lm.InputError, match="holds no histories"):
        prepare(lm.load(file).data, file, str(tmp_path / "feedback.db"))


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
    monkeypatch.setattr("likemind.cluster.connection.CONNECT_SECONDS", 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(lm.InputError, match="No Dask scheduler answers"):
            lm.fit(toy.ratings(), cluster=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(lm.InputError, match=r"pip install .*\[cluster\]"):
        lm.fit(toy.ratings(), cluster="tcp://127.0.0.1:1")
