"""Whom a request is about. A known user is just a stored history, so every caller takes one path."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.data.ids import Ids, id_text
from likemind.io.library import Library, read_history, suggestion
from likemind.models.core.scores import Cells
from likemind.progress import log
from likemind.recommender.filters import listed

YOU = "you"  # the user of a history that came with the request


@dataclass(frozen=True, eq=False)
class UserQueries:
    users: Ids
    histories: Histories
    dismissed: Cells | None = None  # items that each user never wants to see

    @classmethod
    def of_users(cls, data: Dataset, users: Any) -> Self:
        """Each user once, in the order given. An unknown one has an empty history, and no owner."""
        ids = list(dict.fromkeys(map(id_text, listed(users))))
        histories = data.histories.take(data.users.find(ids))
        return cls(Ids(pl.Series(ids, dtype=pl.String), data.users.integers), histories)

    @classmethod
    def of_history(cls, data: Dataset, history: Any) -> Self:
        if not isinstance(history, Histories):
            library = history if isinstance(history, Library) else read_history(history, data)
            for name, near in library.unmatched.items():
                log.warning("No item matches %r.%s", name, suggestion(near))
            history = library.histories
        return cls(Ids(pl.Series([YOU])), history)

    def slice(self, start: int, stop: int) -> "UserQueries":
        if start == 0 and stop >= len(self.users):
            return self
        users = self.users.as_given[start:stop]
        return UserQueries(
            Ids(self.users.text[start:stop], users.dtype.is_integer()),
            self.histories.slice(start, stop),
            self.dismissed.slice(start, stop) if self.dismissed else None,
        )

    def barred(self, include_seen: bool) -> Cells:
        """The items that each user's list may not have."""
        count = len(self.users)
        seen = Cells.none(count) if include_seen else Cells.had(self.histories)
        if self.dismissed is None:
            return seen
        rows, columns = (
            np.append(seen.rows, self.dismissed.rows),
            np.append(seen.columns, self.dismissed.columns),
        )
        return Cells.at(rows, columns, count)[0]
