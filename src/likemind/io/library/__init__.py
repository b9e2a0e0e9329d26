"""One person's own library, matched to the items of a data set."""

from likemind.io.library.lines import MAX_ITEMS, Choice, Library, Line, Question, Unread
from likemind.io.library.reading import read_history

__all__ = ["MAX_ITEMS", "Choice", "Library", "Line", "Question", "Unread", "read_history"]
