"""The layouts of the MovieLens data sets."""

import re
from dataclasses import replace
from typing import Any

import polars as pl

from likemind.io.formats.detect import from_bytes, reading
from likemind.io.options import ReadOptions
from likemind.io.table import Table

File = Any  # a pathlib.Path or a zipfile.Path, which work alike but share no type
_ITEM_FILES = {
    r"u\.data|u\w\.(base|test)": "u.item",
    r"ratings\.dat": "movies.dat",
    r"ratings\.csv": "movies.csv",
}
_GENRES = (
    "unknown|Action|Adventure|Animation|Children's|Comedy|Crime|Documentary|Drama|Fantasy|Film-Noir|Horror"
    "|Musical|Mystery|Romance|Sci-Fi|Thriller|War|Western"
)


def items_file(ratings: File) -> File | None:
    """The file of films that lies beside a file of ratings."""
    beside = (
        ratings.parent / films for name, films in _ITEM_FILES.items() if re.fullmatch(name, ratings.name)
    )
    return next((file for file in beside if file.is_file()), None)


def is_ratings(file: File, table: Table) -> bool:
    return file.name in ("u.data", "ratings.dat") and not table.header and len(table.names) == 4


def beside(ratings: File) -> Table | None:
    file = items_file(ratings)
    if file is None:
        return None
    table = _table(file)
    return films(file, table) or table


def films(file: File, table: Table) -> Table | None:
    """A MovieLens file of films with its columns named, and its tags and links. None for any other table."""
    if not table.header and len(table.names) == 24:
        return replace(
            table, header=["movie id", "title", "released", "on video", "link", *_GENRES.split("|")]
        )
    if file.name != "movies.csv" or table.header != ["movieId", "title", "genres"]:
        return None
    cells = table.cells
    for name, column, source, value in (
        ("tags.csv", "c3", "tag", pl.element().str.to_lowercase().str.replace_all("|", " ", literal=True)),
        ("links.csv", "c4", "imdbId", "https://www.imdb.com/title/tt" + pl.element().str.zfill(7) + "/"),
    ):
        extra = _table(file.parent / name) if (file.parent / name).is_file() else table
        columns = {name: column for column, name in extra.names.items()}
        if not {"movieId", source} <= set(columns):
            cells = cells.with_columns(pl.lit(None, pl.String).alias(column))
            continue
        values = extra.cells.group_by(c0=columns["movieId"]).agg(pl.col(columns[source]).alias(column))
        joined = pl.col(column).list.eval(value).list.unique().list.sort()
        values = values.with_columns(joined if source == "tag" else joined.list.first())
        cells = cells.join(values, on="c0", how="left", maintain_order="left")
    return replace(table, cells=cells, header=[*table.header, "tags", "link"])


def _table(file: File) -> Table:
    with reading(str(file)):
        return from_bytes(str(file), file.read_bytes(), ReadOptions())[0]
