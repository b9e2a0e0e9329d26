"""Arranging more rows than one block holds, against a plain Polars twin."""

import numpy as np
import polars as pl
import pytest

from likemind.data import sorting
from likemind.data.scale import Scale
from likemind.io.reading import read


@pytest.mark.parametrize("bits", [63, 37], ids=["all bits", "short of bits"])
@pytest.mark.parametrize("feedback", ["ratings", "amounts"])
@pytest.mark.parametrize("grouped", [False, True], ids=["shuffled", "by user"])
def test_rows_with_repeats(bits, feedback, grouped, monkeypatch):
    monkeypatch.setattr(sorting, "KEY_BITS", bits)
    monkeypatch.setenv("LIKEMIND_THREADS", "3")
    random, count = np.random.default_rng(0), 300_000
    limits = {"user": (0, 3000), "item": (0, 500), "value": (-1, 6), "time": (1, 4)}
    rows = pl.DataFrame({name: random.integers(*limit, count) for name, limit in limits.items()})
    rows = rows.sort("user") if grouped else rows
    value = pl.col("value")
    expected = (
        rows.sort("time", maintain_order=True)
        .group_by("user", "item")
        .agg(
            value.last() if feedback == "ratings" else value.sum(),
            pl.col("time").filter((value >= 0) | (feedback == "ratings")).max(),
            lowest=value.min(),
        )
        .filter((value > 0) | (pl.col("lowest") >= 0) | (feedback == "ratings"))
        .drop("lowest")
    )
    data = read(rows, feedback=feedback, scale=(-1, 5) if feedback == "ratings" else None)
    got = data.histories
    columns = data.users.as_given[got.rows], data.items.as_given[got.items], got.values, got.times // 10**9
    found = pl.DataFrame(dict(zip(limits, columns, strict=True))).cast(pl.Int64)
    assert found.sort("user", "item").equals(expected.sort("user", "item"))
    assert data.users.as_given.equals(rows["user"].unique(maintain_order=True))
    named = read(
        rows.with_columns(pl.format("u{}", "user")),
        feedback=feedback,
        scale=(-1, 5) if feedback == "ratings" else None,
    )
    assert named.users.text.equals("u" + data.users.text)
    assert np.array_equal(named.histories.values, got.values)
    assert (np.diff(data.popularity) <= 0).all()
    assert (np.diff(got.rows.astype(np.int64) << 32 | got.items) > 0).all()


def test_many_ids_are_found_as_few_are():
    users = read({"user": [f"u{n}" for n in range(3000)], "item": ["a"] * 3000}).users
    asked = pl.Series([f" u{n}" for n in range(5000, 0, -2)])
    assert (
        users.find(asked).tolist()
        == users.find(list(asked)).tolist()
        == [n if n < 3000 else -1 for n in range(5000, 0, -2)]
    )


def test_the_typical_value_of_large_data_does_not_follow_the_order_of_rows():
    values = np.tile([1.0, 50, 50, 50], 1_500_000)
    assert {Scale.of("amounts", np.roll(values, shift)).typical for shift in range(4)} == {50}
