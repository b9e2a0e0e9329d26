"""Partitioned Parquet as groups of users spread over the workers. No process holds it whole."""

import logging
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

GROUP_ROWS = 5_000_000
SAMPLE_ROWS = 200_000  # from which the columns' roles are settled
LEVELS = 50  # each file's lowest and highest values and events, which tell the kind of feedback


@dataclass(frozen=True)
class Partitions:
    folder: Path
    files: list[Path]
    rows: int
    sample: Dataset
    user_column: str
    options: dict[str, Any]  # with nothing left to guess, so that all groups are read alike

    @classmethod
    def of(cls, folder: Any, options: dict[str, Any]) -> "Partitions":
        root = Path(folder).expanduser().resolve() if isinstance(folder, str | os.PathLike) else None
        if not (root and (files := _files(root))):
            raise InputError(f"A cluster reads a folder of .parquet files, and {folder} is not one.")
        if "items" in options:
            raise InputError("A fit from partitions takes no table of items.")
        try:
            scans = [_scan(file, root) for file in files]
            rows = sum(scan.select(pl.len()).collect().item() for scan in scans)
            roles, sample = _sample(scans, options)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"Cannot read the Parquet files in {folder}: {error}") from None
        columns = ", ".join(f"{role}: {name}" for role, name in roles.items())
        log.info("Reading %s rows as %s (%s).", f"{rows:,}", sample.scale.feedback, columns)
        settled = {f"{role}_col": roles.get(role, "none") for role in ("user", "item", "value", "event")}
        settled["feedback"] = sample.scale.feedback
        sample = replace(sample, about=replace(sample.about, name=Path(folder).name))
        return cls(root, files, rows, sample, roles["user"], settled | options)

    @property
    def count(self) -> int:
        return -(-self.rows // GROUP_ROWS)

    @property
    def fingerprint(self) -> list[Any]:
        files = [
            [str(f.relative_to(self.folder)), f.stat().st_size, f.stat().st_mtime_ns] for f in self.files
        ]
        return [files, self.options]

    def groups(self, cluster: Cluster) -> list[Any]:
        """Futures of Datasets (or None), each with all rows of its users, whichever files they lay in."""
        dealt = [
            cluster.submit(_deal, file, self.folder, self.user_column, self.count) for file in self.files
        ]
        gathered = [
            cluster.submit(_gather, self.options, *(cluster.submit(getitem, hands, group) for hands in dealt))
            for group in range(self.count)
        ]
        groups, faults = ([cluster.submit(getitem, pair, side) for pair in gathered] for side in (0, 1))
        del dealt, gathered  # so that the workers may let the rows go
        if set_aside := sum(cluster.client.gather(faults), Counter[str]()):
            reasons = "; ".join(f"{reason} in {count:,}" for reason, count in set_aside.items())
            log.warning(f"Set aside {set_aside.total():,} of {self.rows:,} rows: {reasons}.")
        return groups


def _files(folder: Path) -> list[Path]:
    """Spark and its kin keep drafts and logs under names that begin with _ or a dot."""
    return sorted(
        file
        for file in folder.rglob("*.parquet")
        if file.is_file() and not any(name[0] in "._" for name in file.relative_to(folder).parts)
    )


def _scan(file: Path, folder: Path) -> pl.LazyFrame:
    rows = pl.scan_parquet(file, glob=False)
    named = partition_columns(file, folder, {name: name for name in rows.collect_schema()})
    return rows.with_columns(pl.lit(value, pl.String).alias(name) for name, value in named.items())


def _sample(scans: list[pl.LazyFrame], options: dict[str, Any]) -> tuple[dict[str, str], Dataset]:
    """The columns' roles, and rows that mean what the whole does, however the files are sorted."""
    heads = [scan.head(SAMPLE_ROWS // len(scans) + 1) for scan in scans]
    tables = [pl.concat(heads, how="diagonal_relaxed").collect()]
    with _unannounced():
        roles = inspect(tables[0], **options)["roles"]
        telling = [roles[role] for role in ("value", "event") if role in roles]
        for scan in scans if telling else ():
            distinct = scan.select(pl.selectors.by_name(telling, require_all=False)).unique().collect()
            for column in distinct.columns:
                levels = distinct.unique(column).sort(column)
                tables += [levels.head(LEVELS), levels.tail(LEVELS)]
        rows = pl.concat(tables, how="diagonal_relaxed")
        return roles, read(rows.with_columns(pl.col(roles["user"], roles["item"]).forward_fill()), **options)


@contextmanager
def _unannounced() -> Iterator[None]:
    """A sample's counts would be taken for those of the data."""
    log.addFilter(mute := logging.Filter("nothing"))
    try:
        yield
    finally:
        log.removeFilter(mute)


def _deal(file: Path, folder: Path, user_column: str, count: int) -> list[pl.DataFrame]:
    rows = _scan(file, folder).collect()
    user = pl.col(user_column).cast(pl.String).str.strip_chars().str.strip_suffix(".0")
    hands = rows.with_columns(_group=(user.hash(0) % count).fill_null(0)).partition_by(
        "_group", as_dict=True, include_key=False
    )
    return [hands.get((group,), rows.clear()) for group in range(count)]


def _gather(options: dict[str, Any], *hands: pl.DataFrame) -> tuple[Dataset | None, Counter[str]]:
    """A group, and how many of its rows were set aside for each reason."""
    rows = pl.concat(hands, how="diagonal_relaxed")
    if not rows.height:
        return None, Counter()
    group, report = read_with_report(rows, **options)
    return group, Counter({fault["reason"]: fault["rows"] for fault in report["set_aside"]})


def aligned(group: Dataset, like: Dataset) -> Dataset:
    """A group of users under another data set's item numbers and scale. Items that it lacks are dropped."""
    numbers = like.items.find(group.items.text)
    own = group.events.keep(numbers[group.events.items] >= 0)
    events = Events.from_rows(own.to_rows(), (len(own), len(like.items)), like.scale, numbers)
    return replace(like, users=group.users, events=events, anonymous=None)
