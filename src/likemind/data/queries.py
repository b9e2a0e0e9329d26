"""What a model is asked: a block of queries, each for one list."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from likemind.data.cells import Cells
from likemind.data.entries import Indices, Mask
from likemind.data.events import Events
from likemind.data.histories import Histories


@dataclass(frozen=True, eq=False)
class Queries:
    """One row a list. A known user is only a stored log, so new users and live feedback take the same path.

    Attributes:
        events: What each row's user has done so far.
        users: Each row's number in the training data, or -1. Nobody is their own neighbor.
        time: The moment of asking, in nanoseconds since 1970. None is the end of the training data.
        context: The items in each row's cart or on its page. They are not listed.
        excluded: Further items that each row's list may not have.
        erased_users: The numbers of users who were deleted since the fit. They are nobody's neighbor.
    """

    events: Events
    users: Indices
    time: int | None = None
    context: Cells | None = None
    excluded: Cells | None = None
    erased_users: Indices = field(default_factory=lambda: np.empty(0, np.int32))

    @classmethod
    def of_users(cls, events: Events, users: NDArray[np.integer] | None = None) -> Self:
        """Queries for some users of the training data, or for all. User -1 is a stranger with no events."""
        if users is None:
            return cls(events, np.arange(len(events), dtype=np.int32))
        return cls(events.take(users), users.astype(np.int32))

    @classmethod
    def of_strangers(cls, events: Events) -> Self:
        """Queries for people who are not in the training data."""
        return cls(events, np.full(len(events), -1, np.int32))

    def __len__(self) -> int:
        return len(self.users)

    @property
    def histories(self) -> Histories:
        """Each row's events, with one entry an item."""
        return self.events.histories

    def barred(self, *, include_seen: bool = False) -> Cells:
        """The items that each row's list may not have. An item may come twice."""
        barred = Cells.empty(len(self)) if include_seen else self.events.had
        return barred.joined(self.events.rejected).joined(self.context).joined(self.excluded)

    def keep(self, entries: Mask) -> Self:
        """The same queries with only the marked entries of their histories, and those entries' events."""
        if entries.all():
            return self
        return replace(self, events=self.events.keep(self.events.of_entries(entries)))

    def take(self, rows: NDArray[np.integer]) -> Self:
        """The given rows in the given order."""
        return self._with_rows(self.users[rows], lambda part: part.take(rows))

    def slice(self, start: int, stop: int) -> Self:
        """Consecutive rows, without copying their events."""
        if start == 0 and stop >= len(self):
            return self
        return self._with_rows(self.users[start:stop], lambda part: part.slice(start, stop))

    def _with_rows(self, users: Indices, select: Callable[[Any], Any]) -> Self:
        parts = {"events": self.events, "context": self.context, "excluded": self.excluded}
        selected = {name: select(part) for name, part in parts.items() if part is not None}
        return replace(self, users=users, **selected)
