"""The sources whose personal exports are known. Generic code asks here, and names none of them."""

from collections.abc import Sequence
from typing import Any

from likemind.data.dataset import Dataset
from likemind.io.known import goodreads, imdb, letterboxd, playnite, spotify, steam_library
from likemind.io.known.library_layout import LibraryLayout
from likemind.io.table import Table

_ADAPTERS = (
    goodreads.layout,
    imdb.layout,
    letterboxd.layout,
    playnite.layout,
    spotify.layout,
    steam_library.layout,
)


def known_layout(tables: Sequence[Table], data: Dataset) -> LibraryLayout | None:
    """The layout of a known export, from the tables of one file or archive."""
    return next(filter(None, (adapter(tables, data) for adapter in _ADAPTERS)), None)


def known_rows(document: Any) -> list[Any] | None:
    """The rows in a parsed answer of a known web API. An answer that has none is refused with the cause."""
    return steam_library.rows_of(document)
