"""Playnite's export of a library of games, whose playtime is in seconds."""

from collections.abc import Sequence

from likemind.data.dataset import Dataset
from likemind.data.events import Kind
from likemind.io.infer.names import unit_of
from likemind.io.known.library_layout import LibraryLayout
from likemind.io.table import Table, stack

_TELLING_COLUMNS = {"isinstalled", "lastactivity", "pluginid"}


def layout(tables: Sequence[Table], data: Dataset) -> LibraryLayout | None:
    columns = tables[0].columns_by_key
    if not ({"name", "playtime"} <= columns.keys() and _TELLING_COLUMNS & columns.keys()):
        return None
    table = stack(tables)
    return LibraryLayout(
        table,
        name=columns["name"],
        value=columns["playtime"],
        unit=unit_of(table.names[columns["playtime"]]) or "seconds",
        blank=Kind.OWN,
        shelf=columns.get("completionstatus"),
    )
