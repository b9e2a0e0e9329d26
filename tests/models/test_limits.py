"""Models say beforehand what they would need, and one user cannot make a fit expensive."""

import subprocess
import sys

import numpy as np
import polars as pl
import psutil
import pytest

import likemind as lm
from likemind.models import get_model
from likemind.models.core import links, long_histories, memory
from tests import toy

LINKING = ["item-knn", "graph", "sequence"]


def random_log(n_users, n_items, length):
    random = np.random.default_rng(0)
    users = np.repeat(np.arange(n_users), length)
    items = random.integers(n_items, size=len(users))
    return pl.DataFrame({"user": users, "item": items, "timestamp": 10**9 + np.arange(len(users))}).unique(
        ["user", "item"], maintain_order=True
    )


def test_a_model_too_large_for_memory_says_so_and_names_another():
    items = int((psutil.virtual_memory().total / 4) ** 0.5) + 1000
    data = lm.read(pl.DataFrame({"user": np.arange(items) // 5, "item": np.arange(items)}))
    with pytest.raises(lm.InputError, match=r"ease.* needs about .* GB.*graph"):
        lm.fit(data, "ease")
    assert lm.fit(data, "graph").recommend(0).height == 10


@pytest.mark.parametrize("name", LINKING)
def test_the_estimate_for_links_is_near_their_size(name):
    data = lm.read(random_log(600, 3000, 40))
    model = get_model(name, k=50_000).resolve_defaults(data)
    held_twice = links.BYTES_PER_LINK * model.fit(data)["weights"].nnz
    assert held_twice <= model.memory(data) < 2 * held_twice


@pytest.mark.parametrize("name", LINKING)
def test_too_many_links_are_refused_before_the_fit(name, monkeypatch):
    monkeypatch.setattr("likemind.models.fitted.available_memory", lambda: 50_000_000)
    data = lm.read(random_log(1500, 4000, 100))
    with pytest.raises(lm.InputError, match=r"k=50000.* needs about 0\.\d GB"):
        lm.fit(data, get_model(name, k=50_000))


def test_more_links_than_row_starts_can_count_are_refused(monkeypatch):
    monkeypatch.setattr(links, "MAX_ENTRIES", 1000)
    with pytest.raises(lm.InputError, match="Set a lower k"):
        lm.fit(toy.ratings(), "graph")


def test_running_out_of_memory_gives_one_message(monkeypatch):
    monkeypatch.setattr(lm.Graph, "fit", lambda self, data: np.empty(1 << 60, np.int8))
    with pytest.raises(lm.InputError, match=r"graph.* ran out of memory"):
        lm.fit(toy.ratings(), "graph")


@pytest.mark.skipif(sys.platform != "linux", reason="control groups are Linux's")
@pytest.mark.parametrize(
    ("own", "folder", "names"),
    [
        ("0::/pod/box", "pod", ("memory.max", "memory.current", "inactive_file")),
        (
            "5:memory:/outside",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_a_containers_limit_counts(own, folder, names, tmp_path, monkeypatch):
    limit, usage, cached = names
    (tmp_path / "own").write_text(f"3:cpu:/\n{own}\n")
    (tmp_path / folder / "box").mkdir(parents=True)
    (tmp_path / folder / "box" / limit).write_text("max\n")
    for name, text in {limit: "9000\n", usage: "5000\n", "memory.stat": f"anon 4700\n{cached} 300\n"}.items():
        (tmp_path / folder / name).write_text(text)
    monkeypatch.setattr(memory, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "GROUPS", tmp_path)
    assert memory.available_memory() == 4300


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces it")
def test_ulimit_counts():
    script = (
        "import psutil, runpy, sys\n"
        "available = runpy.run_path(sys.argv[1])['available_memory']\n"
        "me = psutil.Process()\n"
        "me.rlimit(psutil.RLIMIT_AS, (me.memory_info().vms + 10**8, psutil.RLIM_INFINITY))\n"
        "print(available())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, memory.__file__])
    assert 0.9e8 < int(printed) <= 1e8


@pytest.mark.parametrize("name", ["graph", "item-knn", "user-knn", "ease", "als"])
def test_a_crawler_is_sampled_and_changes_no_default(name):
    rows = toy.ratings().drop("timestamp")
    crawled = pl.DataFrame({"user": "crawler", "item": [f"page{n}" for n in range(20_000)], "rating": 4.0})
    plain, data = lm.read(rows), lm.read(pl.concat([rows, crawled]))
    model = get_model(name).resolve_defaults(data)
    assert np.diff(model.vote_matrix(data.events).indptr).max() == long_histories.LONG
    for setting in {"items", "factors"} & set(type(model).model_fields):
        assert getattr(model, setting) == getattr(get_model(name).resolve_defaults(plain), setting)
    recommender = lm.fit(data, model)
    assert {toy.genre_of(item) for item in recommender.recommend("u1", 3)["item"]} == {1}
    assert recommender.recommend("crawler").height == 10


def test_where_all_histories_are_long_none_is_sampled(monkeypatch):
    monkeypatch.setattr(long_histories, "LONG", 5)
    assert long_histories.sampled_entries(lm.read(toy.ratings()).histories) is None
