"""Whom a request is about. A known user is just a stored history, so every caller takes one path."""

from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from likemind.data.dataset import Dataset
from likemind.data.events import Events
from likemind.data.histories import Histories
from likemind.data.ids import Ids, id_text
from likemind.data.queries import Queries
from likemind.io.library import Library, read_history, suggestion
from likemind.progress import log
from likemind.recommender.filters import listed

YOU = "you"  # the user of a history that came with the request


@dataclass(frozen=True, eq=False)
class UserQueries:
    """A block of queries, with the id of each one's user."""

    users: Ids
    queries: Queries

    @classmethod
    def of_users(cls, data: Dataset, users: Any) -> Self:
        """Each user once, in the order given. An unknown one has an empty history."""
        ids = list(dict.fromkeys(map(id_text, listed(users))))
        queries = Queries.of_users(data.events, data.users.find(ids))
        return cls(Ids(pl.Series(ids, dtype=pl.String), data.users.integers), queries)

    @classmethod
    def of_history(cls, data: Dataset, history: Any) -> Self:
        if not isinstance(history, Events):
            library = history if isinstance(history, Library) else read_history(history, data)
            for name, near in library.unmatched.items():
                log.warning("No item matches %r.%s", name, suggestion(near))
            history = library.events
        return cls(Ids(pl.Series([YOU])), Queries.of_strangers(history))

    @property
    def histories(self) -> Histories:
        return self.queries.histories

    def slice(self, start: int, stop: int) -> "UserQueries":
        if start == 0 and stop >= len(self.users):
            return self
        integers = self.users.as_given.dtype.is_integer()
        return UserQueries(Ids(self.users.text[start:stop], integers), self.queries.slice(start, stop))
