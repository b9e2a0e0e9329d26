"""The layouts of the MovieLens data sets."""

import re
from pathlib import PurePath

import polars as pl

from likemind.io.formats.detect import from_bytes, reading
from likemind.io.options import ReadOptions
from likemind.io.table import File, Table, mostly

_FILM_FILES = {
    r"u\.data|u\w\.(base|test)": "u.item",
    r"ratings\.dat": "movies.dat",
    r"ratings\.csv": "movies.csv",
}
_ALL_RATINGS = ("u.data", "ratings.dat")
_COLUMNS_100K = ["movie id", "title", "released", "on video", "link"]
_GENRES_100K = [
    "unknown",
    "Action",
    "Adventure",
    "Animation",
    "Children's",
    "Comedy",
    "Crime",
    "Documentary",
    "Drama",
    "Fantasy",
    "Film-Noir",
    "Horror",
    "Musical",
    "Mystery",
    "Romance",
    "Sci-Fi",
    "Thriller",
    "War",
    "Western",
]


def choose_files(files: list[File]) -> list[File] | None:
    """The file with all ratings. The films are found beside it."""
    ratings = [file for file in files if file.name in _ALL_RATINGS or _has_films_beside(file)]
    if len(ratings) != 1:
        return None
    if _has_films_beside(ratings[0]):
        return ratings
    return [file for file in files if file in ratings or not file.name.startswith(("u.", "tags"))]


def item_file_beside(log: File) -> File | None:
    """Where the films would lie, beside a file of ratings."""
    beside = (log.parent / films for name, films in _FILM_FILES.items() if re.fullmatch(name, log.name))
    return next(beside, None)


def adapt_log(table: Table) -> Table | None:
    """Its files of ratings have no header to tell that the items are films."""
    is_ratings = PurePath(table.name).name in _ALL_RATINGS and not table.header and len(table.names) == 4
    return table.with_conventions(domain="films") if is_ratings else None


def adapt_item_table(table: Table, file: File | None) -> Table | None:
    """Films with their columns named, and with their tags and links."""
    if _is_100k(table, file):
        films = _with_genres(table)
    elif file is not None and file.name == "movies.csv" and table.header == ["movieId", "title", "genres"]:
        films = _with_tags_and_links(table, file.parent)
    elif file is not None and file.name in _FILM_FILES.values():
        films = table
    else:
        return None
    return films.with_conventions(domain="films")


def _has_films_beside(file: File) -> bool:
    films = item_file_beside(file)
    return films is not None and films.is_file()


def _is_100k(table: Table, file: File | None) -> bool:
    """The file is known by its name, or else by its links to IMDb."""
    if table.header or len(table.names) != len(_COLUMNS_100K) + len(_GENRES_100K):
        return False
    is_named_so = file is not None and file.name == "u.item"
    return is_named_so or mostly("imdb.com" in link for link in table.examples("c4"))


def _with_genres(table: Table) -> Table:
    """One list of genres in place of a column of 0 and 1 for each."""
    flags = list(table.names)[len(_COLUMNS_100K) :]
    genres = (
        pl.when(pl.col(flag).cast(pl.String).str.strip_chars() == "1").then(pl.lit(genre))
        for flag, genre in zip(flags, _GENRES_100K, strict=True)
    )
    listed = pl.concat_str(genres, separator="|", ignore_nulls=True)
    cells = table.cells.with_columns(listed.alias(flags[0])).drop(flags[1:])
    return table.with_cells(cells, [*_COLUMNS_100K, "genres"])


def _with_tags_and_links(table: Table, folder: File) -> Table:
    tag = pl.col("text").str.to_lowercase().str.replace_all("|", " ", literal=True)
    tags = _by_film(folder / "tags.csv", "tag").group_by("c0").agg(c3=tag.unique().sort())
    link = "https://www.imdb.com/title/tt" + pl.col("text").str.zfill(7) + "/"
    links = _by_film(folder / "links.csv", "imdbId").group_by("c0").agg(c4=link.first())
    cells = table.cells
    for side in (tags, links):
        cells = cells.join(side, on="c0", how="left", maintain_order="left")
    return table.with_cells(cells, [*table.names.values(), "tags", "link"])


def _by_film(file: File, name: str) -> pl.LazyFrame:
    """A side file's films as `c0`, and its column of this name as `text`. No rows if it lacks either."""
    if file.is_file():
        with reading(str(file)):
            side = from_bytes(str(file), file.read_bytes(), ReadOptions())[0]
        columns = {its_name: column for column, its_name in side.names.items()}
        if {"movieId", name} <= set(columns):
            return side.cells.select(c0=columns["movieId"], text=columns[name])
    return pl.LazyFrame(schema={"c0": pl.String, "text": pl.String})
