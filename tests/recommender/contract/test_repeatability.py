"""Every model gives one result, whatever the threads or the process."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import polars as pl

import likemind as lm
from likemind.kernels import pool
from tests import toy
from tests.recommender.contract.fitted import (
    NAMES,
    ROWS,
    every_model,
    fit,
    fitted,
)


@every_model
def test_results_do_not_depend_on_threads(name, monkeypatch):
    monkeypatch.setattr(pool.row_blocks, "__defaults__", (16, 1500))
    tables = []
    for threads in ("1", "3"):
        monkeypatch.setenv("LIKEMIND_THREADS", threads)
        tables.append(fit(name, toy.dataset(ROWS)).recommend())
    toy.assert_same_lists(*tables)


@every_model
def test_concurrent_calls_are_safe(name):
    users = [f"u{user}" for user in range(16)]
    recommender = replace(fitted(name), companions={})
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda user: recommender.recommend(user, 60), users))
    toy.assert_same_lists(pl.concat(answers), recommender.recommend(users, 60))


def test_saved_models_give_the_same_lists_in_another_process(tmp_path):
    for name in NAMES:
        fitted(name).save(tmp_path / name)
    script = (
        "import sys, likemind\nfor p in sys.argv[1:]: likemind.load(p).recommend().write_parquet(p + '.pq')"
    )
    subprocess.run([sys.executable, "-c", script, *NAMES], cwd=tmp_path, check=True)
    for name in NAMES:
        assert pl.read_parquet(tmp_path / f"{name}.pq").equals(fitted(name).recommend()), name
        assert lm.Recommender.load(tmp_path / name, mapped=True).recommend().equals(fitted(name).recommend())
