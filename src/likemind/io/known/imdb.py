"""IMDb's export of a person's ratings, or of one of their lists."""

from collections.abc import Sequence

from likemind.data.dataset import Dataset
from likemind.data.events import Kind
from likemind.io.known.library_layout import LibraryLayout
from likemind.io.table import Table, stack


def layout(tables: Sequence[Table], data: Dataset) -> LibraryLayout | None:
    columns = tables[0].columns_by_key
    if not {"const", "title"} <= columns.keys():
        return None
    return LibraryLayout(
        stack(tables),
        name=columns["title"],
        identifiers=(columns["const"],),
        other_name=columns.get("originaltitle"),
        year=columns.get("year"),
        value=columns.get("yourrating"),
        unit="rating",
        top_rating=10,
        blank=Kind.VIEW,  # only a list, such as the watchlist, has rows without a rating
        time=columns.get("daterated"),
    )
