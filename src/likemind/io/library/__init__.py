"""One person's own library, matched to the items of a data set."""

from likemind.io.library.lines import MAX_ITEMS, Library, Line, Unread
from likemind.io.library.reading import read_history

__all__ = ["MAX_ITEMS", "Library", "Line", "Unread", "read_history"]
