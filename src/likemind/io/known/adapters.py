"""The one door from generic code to the adapters. Each hook tries the sources that have such an adapter."""

from collections.abc import Callable

from likemind.io.known import ga4, jester, lastfm, movielens, recbole, shopify, steam, woocommerce
from likemind.io.known.steam import built_in_catalog
from likemind.io.options import ReadOptions
from likemind.io.table import File, Table

__all__ = ["adapt_item_table", "adapt_log", "built_in_catalog", "choose_files", "item_file_beside"]

_FOLDERS = (movielens.choose_files, lastfm.choose_files, recbole.choose_files)
_ITEM_FILES = (movielens.item_file_beside, recbole.item_file_beside)
_ITEM_TABLES = (
    movielens.adapt_item_table,
    recbole.adapt_item_table,
    shopify.adapt_item_table,
    woocommerce.adapt_item_table,
)
_LOGS: tuple[Callable[[Table], Table | None], ...] = (
    recbole.adapt_log,
    movielens.adapt_log,
    lastfm.adapt_log,
    shopify.adapt_log,
    woocommerce.adapt_log,
    ga4.adapt_log,
    steam.adapt_log,
)


def choose_files(files: list[File]) -> list[File]:
    """Of a folder's data files, those to read. A published data set also holds splits and side tables."""
    return next(filter(None, (choose(files) for choose in _FOLDERS)), files)


def item_file_beside(log: File) -> File | None:
    """The item table that a source keeps beside this log."""
    beside = (find(log) for find in _ITEM_FILES)
    return next((file for file in beside if file is not None and file.is_file()), None)


def adapt_log(table: Table, options: ReadOptions) -> Table:
    """A log as generic code can read it, with its source's conventions."""
    if not options.columns and options.layout in (None, "wide"):
        table = jester.adapt_log(table) or table
    return next(filter(None, (adapt(table) for adapt in _LOGS)), table)


def adapt_item_table(table: Table, file: File | None) -> Table:
    """An item table with usual names for its columns, and with what its source keeps in files beside it."""
    return next(filter(None, (adapt(table, file) for adapt in _ITEM_TABLES)), table)
