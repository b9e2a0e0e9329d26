"""Partitioned Parquet as groups of users spread over the workers. No process holds it whole."""

import logging
import math
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from operator import getitem
from pathlib import Path
from typing import Any

import polars as pl

from likemind.cluster.connection import Cluster
from likemind.data.dataset import Dataset
from likemind.data.events import Events
from likemind.errors import InputError
from likemind.io.reading import inspect, read, read_with_report
from likemind.io.sources import partition_columns
from likemind.progress import log

GROUP_ROWS = 5_000_000  # what one task holds in memory
SAMPLE_ROWS = 200_000  # from which the columns' roles are settled
EXTREME_LEVELS = 50  # each file's lowest and highest values and events, which tell the kind of feedback


@dataclass(frozen=True)
class Partitions:
    """A folder of Parquet files, in which a user's rows may lie anywhere.

    Attributes:
        folder: The folder.
        files: Its data files.
        n_rows: The number of rows in all of them.
        sample: Rows that mean what the whole does.
        user_column: The name of the column of users.
        options: Reading options with nothing left to guess, so that all groups are read alike.
    """

    folder: Path
    files: list[Path]
    n_rows: int
    sample: Dataset
    user_column: str
    options: dict[str, Any]

    @classmethod
    def of(cls, folder: Any, options: dict[str, Any]) -> Partitions:
        """Find a folder's files, and settle how to read them from a sample and the caller's options."""
        root = Path(folder).expanduser().resolve() if isinstance(folder, str | os.PathLike) else None
        files = _data_files(root) if root else []
        if root is None or not files:
            raise InputError(f"A cluster reads a folder of .parquet files, and {folder} is not one.")
        if "items" in options:
            raise InputError("A fit from partitions takes no table of items.")
        try:
            scans = [_scan(file, root) for file in files]
            n_rows = sum(scan.select(pl.len()).collect().item() for scan in scans)
            roles, sample = _sample(scans, options)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"Cannot read the Parquet files in {folder}: {error}") from None
        columns = ", ".join(f"{role}: {name}" for role, name in roles.items())
        log.info("Reading %s rows as %s (%s).", f"{n_rows:,}", sample.scale.feedback, columns)
        settled = {f"{role}_col": roles.get(role, "none") for role in ("user", "item", "value", "event")}
        settled["feedback"] = sample.scale.feedback
        sample = replace(sample, about=replace(sample.about, name=Path(folder).name))
        return cls(root, files, n_rows, sample, roles["user"], settled | options)

    @property
    def n_groups(self) -> int:
        return math.ceil(self.n_rows / GROUP_ROWS)

    @property
    def fingerprint(self) -> list[Any]:
        """Plain data that changes with any file or option."""
        files = [
            [str(file.relative_to(self.folder)), file.stat().st_size, file.stat().st_mtime_ns]
            for file in self.files
        ]
        return [files, self.options]

    def user_groups(self, cluster: Cluster) -> list[Any]:
        """Shuffle the rows by user. Each future is a Dataset with all the rows of its users, or None."""
        results = self._shuffle(cluster)
        groups = [cluster.submit(getitem, result, 0) for result in results]
        faults = [cluster.submit(getitem, result, 1) for result in results]
        del results  # so that the workers may let the rows go
        set_aside = sum(cluster.client.gather(faults), Counter[str]())
        if set_aside:
            reasons = "; ".join(f"{reason} in {count:,}" for reason, count in set_aside.items())
            log.warning(f"Set aside {set_aside.total():,} of {self.n_rows:,} rows: {reasons}.")
        return groups

    def _shuffle(self, cluster: Cluster) -> list[Any]:
        """A future of `_read_group` for each group."""
        split_files = [
            cluster.submit(_split_by_user, file, self.folder, self.user_column, self.n_groups)
            for file in self.files
        ]
        sample = cluster.broadcast(self.sample)
        results = []
        for group in range(self.n_groups):
            shards = [cluster.submit(getitem, split_file, group) for split_file in split_files]
            results.append(cluster.submit(_read_group, sample, self.options, *shards))
        return results


def _data_files(folder: Path) -> list[Path]:
    """Spark and its kin keep drafts and logs under names that begin with _ or a dot."""
    return sorted(
        file
        for file in folder.rglob("*.parquet")
        if file.is_file() and not any(name[0] in "._" for name in file.relative_to(folder).parts)
    )


def _scan(file: Path, folder: Path) -> pl.LazyFrame:
    """A file's rows, with the columns that its path gives, as in rating=5/part-0.parquet."""
    rows = pl.scan_parquet(file, glob=False)
    named = partition_columns(file, folder, {name: name for name in rows.collect_schema()})
    return rows.with_columns(pl.lit(value, pl.String).alias(name) for name, value in named.items())


def _sample(scans: list[pl.LazyFrame], options: dict[str, Any]) -> tuple[dict[str, str], Dataset]:
    """The columns' roles, and rows that mean what the whole does, however the files are sorted."""
    heads = [scan.head(SAMPLE_ROWS // len(scans) + 1) for scan in scans]
    tables = [pl.concat(heads, how="diagonal_relaxed").collect()]
    with _without_notices():
        roles = inspect(tables[0], **options)["roles"]
        graded_columns = [roles[role] for role in ("value", "event") if role in roles]
        for scan in scans if graded_columns else ():
            distinct = scan.select(pl.selectors.by_name(graded_columns, require_all=False)).unique().collect()
            for column in distinct.columns:
                levels = distinct.unique(column).sort(column)
                tables += [levels.head(EXTREME_LEVELS), levels.tail(EXTREME_LEVELS)]
        rows = pl.concat(tables, how="diagonal_relaxed")
        return roles, read(rows.with_columns(pl.col(roles["user"], roles["item"]).forward_fill()), **options)


@contextmanager
def _without_notices() -> Iterator[None]:
    """A sample's counts would be taken for those of the data."""
    mute = logging.Filter("no logger has this name")
    log.addFilter(mute)
    try:
        yield
    finally:
        log.removeFilter(mute)


def _split_by_user(file: Path, folder: Path, user_column: str, n_groups: int) -> list[pl.DataFrame]:
    """A file's rows as one shard for each group. Every spelling of an id goes to the same one."""
    rows = _scan(file, folder).collect()
    user = pl.col(user_column).cast(pl.String).str.strip_chars().str.strip_suffix(".0").str.normalize("NFC")
    shards = rows.with_columns(_group=(user.hash(0) % n_groups).fill_null(0)).partition_by(
        "_group", as_dict=True, include_key=False
    )
    return [shards.get((group,), rows.clear()) for group in range(n_groups)]


def _read_group(
    sample: Dataset, options: dict[str, Any], *shards: pl.DataFrame
) -> tuple[Dataset | None, Counter[str]]:
    """A group, and how many of its rows were set aside for each reason.

    It is read like the sample. By itself, a group with no purchase would take its views for uses.
    """
    rows = pl.concat(shards, how="diagonal_relaxed")
    if not rows.height:
        return None, Counter()
    group, report = read_with_report(rows, None, sample, **options)
    set_aside = Counter({fault["reason"]: fault["rows"] for fault in report["set_aside"]})
    if "anonymous" in report:  # a fit from partitions learns from known users alone
        set_aside["no user id"] += report["anonymous"]["rows"]
    return group, set_aside


def renumbered_like(group: Dataset, like: Dataset) -> Dataset:
    """A group of users under another data set's item numbers and scale. Items that it lacks are dropped."""
    numbers = like.items.find(group.items.text)
    own = group.events.keep(numbers[group.events.items] >= 0)
    events = Events.from_rows(own.to_rows(), (len(own), len(like.items)), like.scale, numbers)
    return replace(like, users=group.users, events=events, anonymous=None)
