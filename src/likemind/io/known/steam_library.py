"""The answer of Steam's GetOwnedGames, as a file or already parsed."""

from collections.abc import Mapping, Sequence
from typing import Any

from likemind.data.dataset import Dataset
from likemind.data.events import Kind
from likemind.errors import InputError, option
from likemind.io.known.library_layout import LibraryLayout
from likemind.io.table import Table, stack


def rows_of(document: Any) -> list[Any] | None:
    """The games of a parsed answer. None for anything else.

    Raises:
        InputError: The profile is private, or has no games.
    """
    answer = document.get("response") if isinstance(document, Mapping) else None
    if not isinstance(answer, Mapping):
        return None
    if not answer:
        raise InputError(
            "This profile is private, so Steam does not tell its games. To open it, go to Edit Profile and "
            "then Privacy Settings in Steam, and set both My profile and Game details to Public."
        )
    games = answer.get("games")
    if not isinstance(games, list) or not games:
        raise InputError("This Steam profile has no games.")
    return games


def layout(tables: Sequence[Table], data: Dataset) -> LibraryLayout | None:
    columns = tables[0].columns_by_key
    if not {"appid", "playtimeforever"} <= columns.keys():
        return None
    table = stack(tables)
    appid = columns["appid"]
    if not (
        "name" in columns or data.catalog.has("appid") or data.items.find(table.examples(appid)).max() >= 0
    ):
        raise InputError(
            f"{table.name} has appids but no names, and the data has no such appids. Ask GetOwnedGames with "
            f"include_appinfo=1. Or fit with a table that has appids, given as {option('items')}."
        )
    # A public profile can still keep its playtime private, and then every game has 0 minutes.
    has_playtime = (table.column(columns["playtimeforever"]).cast(str) != "0").any()
    return LibraryLayout(
        table,
        name=columns.get("name", appid),
        id=appid,
        catalog_key=("appid", appid),
        value=columns["playtimeforever"] if has_playtime else None,
        unit="minutes",
        blank=Kind.OWN,
        time=columns.get("rtimelastplayed"),
    )
