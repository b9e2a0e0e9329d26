"""The benchmarks' splits and scorer agree with the independent ones that lie beside the data."""

import runpy

import polars as pl
import pytest

import likemind as lm
from benchmarks import splits
from benchmarks.scoring import score


@pytest.fixture
def independent(real_data, monkeypatch):
    tool = real_data.parent / "tools" / "holdout.py"
    if not tool.exists():
        pytest.skip("no independent splitter beside the data")
    monkeypatch.setattr(splits, "DATA", real_data)
    return runpy.run_path(str(tool))


@pytest.mark.parametrize("task", ["steam", "ml-100k", "ml-100k-ratings", "new-products"])
def test_the_rows_and_the_scores_are_the_same(task, independent, tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    splits.write_split(task, ours, seed=2)
    independent["split"](task, theirs, 2)
    for file in ("train.csv", "test.csv"):
        one, other = (
            pl.read_csv(folder / file, infer_schema=False)["user", "item"] for folder in (ours, theirs)
        )
        assert one.sort(pl.all()).equals(other.sort(pl.all()))
    recommender = lm.fit(ours / "train.csv", "popular")
    result = recommender.predict(ours / "test.csv") if "ratings" in task else recommender.recommend()
    result.write_csv(tmp_path / "result.csv")
    expected = independent["score"](theirs, tmp_path / "result.csv")
    assert score(ours, tmp_path / "result.csv") == pytest.approx(
        {name: expected[name] for name in expected.keys() - {"precision"}}
    )
