"""Finding the tables in whatever the caller names: files, folders, archives, standard input, a database."""

import os
import re
import sys
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from urllib.parse import unquote

import polars as pl

from likemind.errors import InputError, option
from likemind.io.formats.archives import ZIP_SIGNATURE, open_zip
from likemind.io.formats.csv import read_csv
from likemind.io.formats.database import is_url, query_database
from likemind.io.formats.detect import from_bytes, reading
from likemind.io.formats.excel import is_workbook
from likemind.io.formats.frames import from_memory
from likemind.io.formats.layouts import to_long
from likemind.io.formats.survey import plain_file
from likemind.io.infer.names import ITEM_ROLES, ROLES, THINGS, candidates, fits, fits_role
from likemind.io.known import adapters, downloads
from likemind.io.options import ReadOptions
from likemind.io.table import File, Table, stack, stack_headed
from likemind.progress import log

MAX_FOLDER_DEPTH = 4
_DATA_FILE = re.compile(
    r"(?i)(?![._~]|(?:readme|licen[cs]e|notes?)[^a-z])"
    r"(.+)\.(csv|tsv|txt|data?|inter|jsonl?|ndjson|parquet|xlsx)(\.gz)?"
)
_PEOPLE = ROLES["user"][1]  # "users", "customers"
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Upload:
    """A file in memory, under the name that it had. Some exports differ in nothing else."""

    name: str
    content: bytes


class Found(NamedTuple):
    """A log in the long layout, and the item table that came with it, if one did."""

    log: Table
    item_table: Table | None = None


class _Opened(NamedTuple):
    tables: list[Table]
    files: list[File]  # that they came from

    @property
    def only_file(self) -> File | None:
        return self.files[0] if len(self.files) == 1 else None


def find_interactions(source: Any, options: ReadOptions) -> Found:
    """The log, and the item table that lies beside it in a folder, archive or workbook."""
    opened = _open(source, options)
    logs = opened.tables
    item_table = _item_table_beside(opened.only_file, options)
    if len(logs) > 1 and not isinstance(source, list | tuple):
        logs = [table for table in logs if _has_interactions(table, options)] or logs[:1]
        described = [table for table in opened.tables if table not in logs and _describes_items(table)]
        if len(described) == 1:
            item_table = adapters.adapt_item_table(described[0], None)
    if len(opened.tables) > 1:
        log.info("Reading interactions from %s.", ", ".join(PurePath(table.name).name for table in logs))
    long_tables = []
    for table in logs:
        with reading(table.name):
            long_tables.append(to_long(adapters.adapt_log(table, options), options, len(logs) > 1))
    return Found(stack(long_tables), item_table)


def find_table(source: Any, options: ReadOptions, listing: bool = False) -> Table:
    """One table of items, pairs or ids. A listing may be one bare title a line."""
    opened = _open(source, options, listing)
    table = stack_headed(opened.tables)
    with reading(table.name):
        return adapters.adapt_item_table(table, opened.only_file)


def find_listings(source: Any, options: ReadOptions) -> list[Table]:
    """Every table of a person's library, which may be an archive of several kinds."""
    return _open(source, options, listing=True).tables


def partition_columns(file: File, folder: File, own: Mapping[str, str]) -> dict[str, str | None]:
    """Columns in the folders' names, as in event=view/, for the roles that the file's `own` leave open."""
    levels = PurePath(str(file)).relative_to(str(folder)).parent.parts
    open_roles = [tiers for tiers in ROLES.values() if not candidates(own, tiers)]
    return {
        name: None if value == _NO_PARTITION else unquote(value)
        for name, _, value in (level.partition("=") for level in levels if "=" in level)
        if name != "day"  # of the month
        and any(fits_role(name, tiers) for tiers in open_roles)
    }


def _item_table_beside(file: File | None, options: ReadOptions) -> Table | None:
    beside = None if file is None else adapters.item_file_beside(file)
    if beside is None:
        return None
    with reading(str(beside)):
        table = from_bytes(str(beside), beside.read_bytes(), options.for_item_table)[0]
        return adapters.adapt_item_table(table, beside)


def _stem(table: Table) -> str:
    return PurePath(table.name).name.lower().partition(".")[0]


def _has_interactions(table: Table, options: ReadOptions) -> bool:
    if fits(_stem(table), _PEOPLE):
        return False
    if table.header:
        return bool(candidates(table.names, ROLES["user"])) or options.user_col in table.names.values()
    return len(table.names) > 1 and not fits(_stem(table).removesuffix("s"), THINGS)


def _describes_items(table: Table) -> bool:
    if fits(_stem(table), _PEOPLE):
        return False
    if table.header:
        return bool(candidates(table.names, ITEM_ROLES["title"] + ITEM_ROLES["genres"]))
    return len(table.names) > 1


def _open(source: Any, options: ReadOptions, listing: bool = False) -> _Opened:
    is_path_list = isinstance(source, list | tuple) and all(
        isinstance(one, str | os.PathLike) for one in source
    )
    if is_path_list and source:
        parts = [_open(path, options, listing) for path in dict.fromkeys(map(os.fspath, source))]
        tables = [table for part in parts for table in part.tables]
        return _Opened(tables, [file for part in parts for file in part.files])
    if is_url(source):
        return _Opened([query_database(source, options.query)], [])
    if options.query:
        raise InputError(
            f"{option('query')} needs a database URL, such as sqlite:///shop.db, in place of a file."
        )
    if isinstance(source, bytes):
        source = Upload("the file", source)
    if isinstance(source, Upload):
        with reading(source.name):
            return _open_bytes(source.name, source.content, [], options, listing)
    if not isinstance(source, str | os.PathLike):
        return _Opened([from_memory(source)], [])
    with reading(str(source)):
        return _open_path(os.fspath(source), options, listing)


def _open_path(source: str, options: ReadOptions, listing: bool) -> _Opened:
    if source == "-":
        return _open_bytes("standard input", sys.stdin.buffer.read(), [], options, listing)
    path = Path(source).expanduser()
    if source in downloads.NAMED and not path.exists():
        path = downloads.download(source)
    if source and path.is_dir():
        return _open_folder(path, options, listing)
    plain = plain_file(path)
    if plain:
        return _Opened([read_csv(str(path), plain, options, listing)], [path])
    return _open_bytes(str(path), path.read_bytes(), [path], options, listing)


def _open_bytes(name: str, data: bytes, files: list[File], options: ReadOptions, listing: bool) -> _Opened:
    if data.startswith(ZIP_SIGNATURE):
        archive = open_zip(name, data)
        if not is_workbook(archive):
            return _open_folder(zipfile.Path(archive), options, listing)
    return _Opened(from_bytes(name, data, options, listing), files)


def _open_folder(folder: File, options: ReadOptions, listing: bool) -> _Opened:
    files = adapters.choose_files(_data_files(folder))
    if not files:
        raise InputError(f"{folder} holds no CSV, text, JSON, Parquet or xlsx file.")
    tables = []
    for file in files:
        for table in from_bytes(str(file), file.read_bytes(), options, listing):
            constants = partition_columns(file, folder, table.names)
            tables.append(
                table.with_columns({name: pl.lit(one, pl.String) for name, one in constants.items()})
            )
    return _Opened(tables, files)


def _data_files(folder: File, depth: int = MAX_FOLDER_DEPTH) -> list[File]:
    """The data files of a folder or, if it has none, of its subfolders. Of a.csv and a.csv.gz, one counts."""
    entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
    by_stem: dict[str, File] = {}
    for entry in entries:
        name = _DATA_FILE.fullmatch(entry.name)
        if name and entry.is_file():
            by_stem.setdefault(name[1], entry)
    if by_stem or not depth:
        return list(by_stem.values())
    subfolders = [entry for entry in entries if entry.is_dir() and not entry.name.startswith((".", "_"))]
    return [file for subfolder in subfolders for file in _data_files(subfolder, depth - 1)]
