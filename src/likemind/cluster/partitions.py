"""Partitioned Parquet as groups of users spread over the workers. No process holds it whole."""

import os
from dataclasses import dataclass, replace
from operator import getitem
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from likemind.cluster.connection import Cluster
from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.data.reading import inspect, read
from likemind.errors import InputError

GROUP_ROWS = 5_000_000
SAMPLE_ROWS = 200_000  # from which the columns' roles and the kind of feedback are settled


@dataclass(frozen=True)
class Partitions:
    files: list[Path]
    rows: int
    sample: Dataset
    user_column: str
    options: dict[str, Any]  # with nothing left to guess, so that all groups are read alike

    @classmethod
    def of(cls, folder: Any, options: dict[str, Any]) -> "Partitions":
        files = (
            sorted(Path(folder).resolve().rglob("*.parquet")) if isinstance(folder, str | os.PathLike) else []
        )
        if not files:
            raise InputError(f"A cluster reads a folder of .parquet files, and {folder} is not one.")
        if "items" in options:
            raise InputError("A fit from partitions takes no table of items.")
        try:
            scans = [pl.scan_parquet(file, glob=False) for file in files]
            rows = sum(scan.select(pl.len()).collect().item() for scan in scans)
            head = pl.concat(
                [scan.head(SAMPLE_ROWS // len(files) + 1) for scan in scans], how="diagonal_relaxed"
            ).collect()
        except pl.exceptions.PolarsError as error:
            raise InputError(f"Cannot read the Parquet files in {folder}: {error}") from None
        sample, roles = read(head, **options), inspect(head, **options)["roles"]
        settled = {f"{role}_col": roles.get(role, "none") for role in ("user", "item", "value", "event")}
        settled |= {"time_col": "none"} if "time" not in roles and sample.scale.feedback != "ratings" else {}
        settled |= {"feedback": sample.scale.feedback, "event_weights": sample.about.event_weights or None}
        sample = replace(sample, about=replace(sample.about, name=Path(folder).name))
        return cls(files, rows, sample, roles["user"], settled | options)

    @property
    def count(self) -> int:
        return -(-self.rows // GROUP_ROWS)

    @property
    def fingerprint(self) -> list[Any]:
        return [[file.name, file.stat().st_size, file.stat().st_mtime_ns] for file in self.files] + [
            self.options
        ]

    def groups(self, cluster: Cluster) -> list[Any]:
        """Futures of Datasets (or None), each with all rows of its users, whichever files they lay in."""
        dealt = [cluster.submit(_deal, file, self.user_column, self.count) for file in self.files]
        return [
            cluster.submit(_gather, self.options, *(cluster.submit(getitem, hands, group) for hands in dealt))
            for group in range(self.count)
        ]


def _deal(file: Path, user_column: str, count: int) -> list[pl.DataFrame]:
    rows = pl.read_parquet(file, glob=False)
    user = pl.col(user_column).cast(pl.String).str.strip_chars().str.strip_suffix(".0")
    hands = rows.with_columns(_group=(user.hash(0) % count).fill_null(0)).partition_by(
        "_group", as_dict=True, include_key=False
    )
    return [hands.get((group,), rows.clear()) for group in range(count)]


def _gather(options: dict[str, Any], *hands: pl.DataFrame) -> Dataset | None:
    rows = pl.concat(hands, how="diagonal_relaxed")
    return read(rows, **options) if rows.height else None


def aligned(group: Dataset, like: Dataset) -> Dataset:
    """A group of users under another data set's item numbers and scale. Items that it lacks are dropped."""
    numbers = like.items.find(group.items.text)
    own = group.histories.keep(numbers[group.histories.items] >= 0)
    shape = len(own), len(like.items)
    histories = Histories.from_pairs(own.rows, numbers[own.items], own.values, own.times, shape, like.scale)
    owners: Any = like.users.find(group.users.text) if len(like.users) else np.full(len(own), -1, np.int32)
    return replace(like, users=group.users, histories=replace(histories, owners=owners))
