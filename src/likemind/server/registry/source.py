"""Where a service's data comes from, and reading it again without trusting a half-written file."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import polars as pl
from sqlalchemy import make_url

from likemind.data.dataset import Dataset
from likemind.data.overlap import resemblance
from likemind.errors import InputError, option
from likemind.io.formats.database import database_url
from likemind.io.items.without_log import read_catalog
from likemind.io.known.downloads import NAMED
from likemind.io.reading import read
from likemind.io.table import EmptyError

STANDARD_INPUT = "-"
OPTIONS_WITHOUT_DATA = ("feedback", "scale", "event_weights", "charges", "items_col", "date_order", "decimal")
SAME_DATA = 0.5  # the resemblance below which an export is other data, and not the same data grown
TOLERATED_LOSS = 0.01  # of the rows: corrections and deleted accounts take a few, and a cut-off file more
TOLERATED_ITEM_LOSS = 0.1  # of the described items, which come and go faster
WRITER_PATIENCE = 30  # seconds to wait for a file that is still being written
WRITER_PAUSE = 1  # seconds without a change, after which its writer is taken to have ended


@dataclass(frozen=True)
class DataSource:
    """What `likemind serve` was told to read.

    Attributes:
        places: Files, folders, named data sets or a database URL. A site with no history has none.
        items: The item table's path.
        options: The other reading options.
        can_be_read_again: There is something to read, and none of it is a pipe, which gives its rows once.
    """

    places: tuple[str, ...] = field(repr=False)  # a URL may hold a password
    items: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    can_be_read_again: bool = False

    @classmethod
    def of(cls, places: list[str], reading: dict[str, Any]) -> Self:
        """From the command line's DATA and reading options, which include `items`."""
        options = dict(reading)
        source = cls(tuple(places), options.pop("items", None), options)
        has_pipe = any(place == STANDARD_INPUT or _is_pipe(place) for place in source._inputs)
        return replace(source, can_be_read_again=bool(source._inputs) and not has_pipe)

    @property
    def _inputs(self) -> list[str]:
        return [*self.places, *filter(None, [self.items])]

    @property
    def changes_unseen(self) -> bool:
        """Whether only a query can tell that there are new rows, as with a database server."""
        return any("://" in place and not _sqlite_file(place) for place in self.places)

    def read(self) -> Dataset:
        """The data as it is now. Once the kind of feedback is stated, it may have no rows yet."""
        if self.places:
            try:
                return read(
                    self.places[0] if len(self.places) == 1 else self.places, self.items, **self.options
                )
            except EmptyError:
                if not {"feedback", "scale"} & self.options.keys():
                    raise
        elif idle := [name for name in self.options if name not in OPTIONS_WITHOUT_DATA]:
            raise InputError(f"{option(idle[0])} is about a table of interactions, and none was named.")
        return read_catalog(self.items, **self.options)

    def signature(self) -> str:
        """A digest of the files' names, sizes and times, which tells a change without reading them."""
        states = []
        for place in self._inputs:
            for file in _files_of(place):
                with suppress(OSError):
                    status = file.stat()
                    states.append([str(file), status.st_size, status.st_mtime_ns])
        return short_hash(json.dumps(sorted(states)).encode())

    def identity(self) -> list[Any]:
        """What stays the same while rows are added."""
        return [list(map(canonical_place, self._inputs)), self.options]


def canonical_place(place: str) -> str:
    """A place as it is remembered: a full path, or a URL without its password.

    Standard input is the file "-" of the current folder.
    """
    if "://" in place:
        return make_url(place).difference_update_query(["password"]).render_as_string(hide_password=True)
    path = Path(place).expanduser()
    if place in NAMED and not path.exists():
        return place
    return os.path.normcase(os.path.normpath(path.absolute()))


def _is_pipe(place: str) -> bool:
    return "://" not in place and Path(place).expanduser().is_fifo()


def _sqlite_file(place: str) -> str | None:
    url = database_url(place)
    return url.database if url.get_backend_name() == "sqlite" else None


def _files_of(place: str) -> Iterator[Path]:
    if "://" not in place:
        path = Path(place).expanduser()
        yield from path.rglob("*") if path.is_dir() else [path]
    elif database := _sqlite_file(place):
        yield from (Path(database), Path(f"{database}-wal"))


def read_again(source: DataSource, check: Callable[[Dataset], None]) -> Dataset:
    """Read the data and have it checked. While a faulty file keeps changing, wait for its writer.

    Raises:
        InputError: The data cannot be read, or `check` refused it.
    """
    deadline = time.monotonic() + WRITER_PATIENCE
    while True:
        signature = source.signature()
        try:
            data = source.read()
            check(data)
        except InputError:
            time.sleep(WRITER_PAUSE)
            if source.signature() == signature or time.monotonic() > deadline:
                raise
        else:
            return data


def check_whole(data: Dataset, earlier: Dataset) -> None:
    """Refuse a new reading that looks like a cut-off or a mistaken export of the earlier one."""
    name = data.about.name
    rows = len(data.events.items)
    expected_rows = _rows_still_expected(data, earlier)
    if rows < (1 - TOLERATED_LOSS) * expected_rows:
        raise InputError(f"{name} has only {rows:,} rows where it had {expected_rows:,}.")
    described = _count_described(data)
    described_earlier = _count_described(earlier)
    if described < (1 - TOLERATED_ITEM_LOSS) * described_earlier:
        raise InputError(f"Only {described:,} items are described where {described_earlier:,} were.")
    if len(earlier.events.items) and not is_same_data(data, earlier):
        raise InputError(f"{name} has little in common with what it held before.")


def is_same_data(data: Dataset, earlier: Dataset) -> bool:
    """Whether nothing speaks against these being two exports of one site."""
    share = resemblance(data, earlier)
    return share is None or share >= SAME_DATA


def _rows_still_expected(data: Dataset, earlier: Dataset) -> int:
    """An export of the last so many days drops its oldest rows as it gains new ones."""
    times = data.events.times
    earlier_times = earlier.events.times
    if times is None or earlier_times is None or not len(times) or not len(earlier_times):
        return len(earlier.events.items)
    has_moved_on = times.max() > earlier_times.max()
    return int((earlier_times >= times.min()).sum()) if has_moved_on else len(earlier_times)


def _count_described(data: Dataset) -> int:
    columns = pl.col("title", "genres", "tags", "description")
    return int(data.catalog.table.select(pl.any_horizontal(columns.is_not_null()).sum()).item())


def content_digest(data: Dataset) -> str:
    """Of the data as it was read, so that folders, item tables and databases need no rules of their own."""
    tables = data.users.text.to_frame("id"), data.catalog.table.with_columns(id=data.items.text)
    arrays = [
        getattr(events, name)
        for events in (data.events, data.anonymous)
        if events is not None
        for name in ("indptr", *events.PER_ENTRY)
    ]
    return short_hash(
        json.dumps([asdict(data.scale), asdict(data.about)], sort_keys=True).encode(),
        *(table.write_ndjson().encode() for table in tables),
        *(array.data for array in arrays if array is not None),
    )


def short_hash(*parts: bytes | memoryview) -> str:
    """Sixteen hexadecimal digits."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:16]
