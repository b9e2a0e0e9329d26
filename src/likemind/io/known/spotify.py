"""Spotify's streaming history, in its short and its extended form. A row is one play."""

from collections.abc import Sequence

from likemind.data.dataset import Dataset
from likemind.data.scale import PER_HOUR
from likemind.io.known.library_layout import LibraryLayout
from likemind.io.table import Table, stack

_NAMES = (
    "artistname",
    "trackname",
    "mastermetadataalbumartistname",
    "mastermetadatatrackname",
    "mastermetadataalbumalbumname",
    "spotifytrackuri",
)


def layout(tables: Sequence[Table], data: Dataset) -> LibraryLayout | None:
    histories = [table for table in tables if _is_history(table)]
    if not histories:
        return None
    table = stack(histories)
    columns = table.columns_by_key

    def known_names(column: str) -> int:
        return int((data.titles.match(table.examples(column), guess=False).items >= 0).sum())

    # The data's items may be artists, tracks or albums.
    name = max((columns[name] for name in _NAMES if name in columns), key=known_names)
    time = columns.get("endtime") or columns.get("ts")
    if data.scale.unit in PER_HOUR:
        return LibraryLayout(table, name, value=columns["msplayed"], unit="milliseconds", time=time)
    return LibraryLayout(table, name, unit="plays", each_row=1, time=time)


def _is_history(table: Table) -> bool:
    columns = table.columns_by_key
    return "msplayed" in columns and any(name in columns for name in _NAMES)
