"""Where a personal library keeps what. An adapter states it for a known export; else it is inferred."""

from dataclasses import dataclass

from likemind.data.events import Kind
from likemind.io.table import Table


@dataclass(frozen=True)
class LibraryLayout:
    """A table, and the column that plays each role in it.

    Attributes:
        table: One row an item, or one a play.
        name: The title, or else the id.
        id: An id beside the title. It may be another site's, so it counts only where the titles agree.
        identifiers: Columns that name an item for certain wherever they match, such as an ISBN.
        catalog_key: A column of the catalog, and the column here that holds the same.
        other_name: A second title, to try where the first matches nothing.
        year: The year of release.
        value: The rating or amount.
        unit: One of time, "plays" or "rating". With "", the values are whatever the data's are.
        top_rating: The best rating, where the source fixes it.
        zero_is_blank: Whether a value of 0 stands for none.
        each_row: The value of every row, where no column holds it.
        blank: What a row without a value means.
        rating: Ratings beside amounts, of which only the dislikes count.
        shelf: Words such as "to-read", or event types.
        time: When the item was used.
        notice: What the person should know of how the file was taken.
    """

    table: Table
    name: str
    id: str | None = None
    identifiers: tuple[str, ...] = ()
    catalog_key: tuple[str, str] | None = None
    other_name: str | None = None
    year: str | None = None
    value: str | None = None
    unit: str = ""
    top_rating: float | None = None
    zero_is_blank: bool = False
    each_row: float | None = None
    blank: Kind = Kind.LIKE
    rating: str | None = None
    shelf: str | None = None
    time: str | None = None
    notice: str | None = None
