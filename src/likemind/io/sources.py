"""Finding the tables in whatever the caller names: files, folders, archives, standard input, a database."""

import os
import re
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from urllib.parse import unquote

from likemind.errors import InputError
from likemind.io import remote
from likemind.io.formats.delimited import read_delimited
from likemind.io.formats.detect import from_bytes, from_memory, open_zip, reading
from likemind.io.formats.survey import plain_file
from likemind.io.infer.names import ITEM_ROLES, ROLES, candidates, fits
from likemind.io.known import movielens
from likemind.io.options import ReadOptions
from likemind.io.table import Table, stack
from likemind.progress import log

File = movielens.File
_DATA = re.compile(
    r"(?i)(?![._~]|readme|licen[cs]e|note)(.+)\.(csv|tsv|txt|data?|jsonl?|ndjson|parquet|xlsx)(\.gz)?"
)
_MAIN = ("u.data", "ratings.dat", "user_artists.dat")


class Found(NamedTuple):
    table: Table
    items: Table | None = None  # an item table that came with it
    films: bool = False


def find_interactions(source: Any, options: ReadOptions) -> Found:
    """The interactions, and the item table that lies beside them in a folder, archive or workbook."""
    tables, files = _open(source, options)
    if len(files) == 1 and (films := movielens.beside(files[0])) is not None:
        return Found(tables[0], films, True)
    others: list[Table] = []
    if len(tables) > 1 and not isinstance(source, list | tuple):
        others = [table for table in tables if not _has_interactions(table, options)]
        tables = [table for table in tables if table not in others] or tables[:1]
    items = [t for t in others if t not in tables and _stem(t) != "users" and _describes_items(t)]
    if len(others) + len(tables) > 1:
        log.info("Reading interactions from %s.", ", ".join(PurePath(table.name).name for table in tables))
    films_alone = len(files) == 1 and movielens.is_ratings(files[0], tables[0])
    return Found(stack(tables), items[0] if len(items) == 1 else None, films_alone)


def find_table(source: Any, options: ReadOptions, listing: bool = False) -> Table:
    """One table of items, pairs or ids. A listing may be one bare title a line."""
    tables, files = _open(source, options, listing)
    if len(files) == 1 and (films := movielens.films(files[0], tables[0])) is not None:
        return films
    return stack([table for table in tables if table.header] or tables)


def find_listings(source: Any, options: ReadOptions) -> list[Table]:
    """Every table of a person's library, which may be an archive of several kinds."""
    return _open(source, options, listing=True)[0]


def _stem(table: Table) -> str:
    return PurePath(table.name).name.lower().partition(".")[0]


def _has_interactions(table: Table, options: ReadOptions) -> bool:
    if fits(_stem(table), ROLES["user"][1]):
        return False
    if table.header:
        return bool(candidates(table.names, ROLES["user"])) or options.user_col in table.names.values()
    return len(table.names) > 1 and not fits(_stem(table).removesuffix("s"), ITEM_ROLES["title"][2])


def _describes_items(table: Table) -> bool:
    described = candidates(table.names, ITEM_ROLES["title"] + ITEM_ROLES["genres"])
    return bool(described) if table.header else len(table.names) > 1


def _open(source: Any, options: ReadOptions, listing: bool = False) -> tuple[list[Table], list[File]]:
    """The tables, and the files that they came from."""
    if isinstance(source, list | tuple) and source and all(isinstance(s, str | os.PathLike) for s in source):
        opened = [_open(one, options, listing) for one in dict.fromkeys(map(os.fspath, source))]
        return [t for tables, _ in opened for t in tables], [f for _, files in opened for f in files]
    if isinstance(source, str) and re.match(r"[\w+]{2,}://", source):
        return [remote.query_database(source, options.query)], []
    if options.query:
        raise InputError("--query needs a database URL, such as sqlite:///shop.db, in place of a file.")
    if isinstance(source, bytes):
        with reading("the file"):
            return _unpack("the file", source, [], options, listing)
    if not isinstance(source, str | os.PathLike):
        return [from_memory(source)], []
    with reading(str(source)):
        if str(source) == "-":
            return _unpack("standard input", sys.stdin.buffer.read(), [], options, listing)
        path = Path(source).expanduser()
        if str(source) in remote.NAMED and not path.exists():
            path = remote.download(str(source))
        if path.is_dir() and source:
            return _folder(path, options, listing)
        if plain := plain_file(path):
            return [read_delimited(str(path), plain, options, listing)], [path]
        return _unpack(str(path), path.read_bytes(), [path], options, listing)


def _unpack(
    name: str, data: bytes, files: list[File], options: ReadOptions, listing: bool
) -> tuple[list[Table], list[File]]:
    if (
        data.startswith(b"PK\x03\x04")
        and "[Content_Types].xml" not in (archive := open_zip(name, data)).namelist()
    ):
        return _folder(zipfile.Path(archive), options, listing)
    return from_bytes(name, data, options, listing), files


def _folder(folder: File, options: ReadOptions, listing: bool) -> tuple[list[Table], list[File]]:
    files = _files(folder)
    if not files:
        raise InputError(f"{folder} holds no CSV, text, JSON, Parquet or xlsx file.")
    main = [file for file in files if file.name in _MAIN or movielens.items_file(file)]
    if len(main) == 1 and movielens.items_file(main[0]):
        files = main
    elif len(main) == 1:
        files = [file for file in files if file in main or not file.name.startswith(("u.", "user_", "tags"))]
    tables = [
        table.with_constants(partition_columns(file, folder, table.names))
        for file in files
        for table in from_bytes(str(file), file.read_bytes(), options, listing)
    ]
    return tables, files


def partition_columns(file: File, folder: File, own: Mapping[str, str]) -> dict[str, str | None]:
    """Columns in the folders' names, as in event=view/, for roles that the file's `own` leave open."""
    levels = [
        part.split("=", 1)
        for part in PurePath(str(file)).relative_to(str(folder)).parent.parts
        if "=" in part
    ]
    return {
        name: None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, value in levels
        if name != "day"
        and any(fits(name, "|".join(tiers)) and not candidates(own, tiers) for tiers in ROLES.values())
    }


def _files(folder: File, depth: int = 4) -> list[File]:
    """The data files of a folder or, if it has none, of its subfolders. Of a.csv and a.csv.gz, one counts."""
    entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
    stems: dict[str, File] = {}
    for entry in entries:
        if (match := _DATA.fullmatch(entry.name)) and entry.is_file():
            stems.setdefault(match[1], entry)
    inner = (entry for entry in entries if depth and entry.is_dir() and entry.name[:1] not in "._")
    return list(stems.values()) or [file for entry in inner for file in _files(entry, depth - 1)]
