"""The Last.fm data set of HetRec 2011."""

from pathlib import PurePath

from likemind.io.table import File, Table

_PLAYS = "user_artists.dat"


def choose_files(files: list[File]) -> list[File] | None:
    """The plays and the artists, without the tables of friends and tags."""
    if [file.name for file in files].count(_PLAYS) != 1:
        return None
    return [file for file in files if file.name in (_PLAYS, "artists.dat")]


def adapt_log(table: Table) -> Table | None:
    """Its column "weight" counts plays."""
    return table.with_conventions(unit="plays") if PurePath(table.name).name == _PLAYS else None
