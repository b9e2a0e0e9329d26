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
        """Ask about users of the training data.

        Args:
            events: The training data's log.
            users: Their numbers. By default, everyone. User -1 is a stranger with no events.

        Returns:
            One query for each user, in the order given.
        """
        if users is None:
            return cls(events, np.arange(len(events), dtype=np.int32))
        return cls(events.take(users), users.astype(np.int32))

    @classmethod
    def of_strangers(cls, events: Events) -> Self:
        """Ask about people who are not in the training data.

        Args:
            events: One row a person, under the training data's item numbers.

        Returns:
            One query for each row.
        """
        return cls(events, np.full(len(events), -1, np.int32))

    def __len__(self) -> int:
        return len(self.users)

    @property
    def histories(self) -> Histories:
        """Each row's events, with one entry an item."""
        return self.events.histories

    def barred(self, *, include_seen: bool = False) -> Cells:
        """Find the items that each row's list may not have.

        Args:
            include_seen: Let a list have its user's own items, but for those that they rejected.

        Returns:
            The items of each row. One may come twice.
        """
        barred = Cells.empty(len(self)) if include_seen else self.events.had
        return barred.joined(self.events.rejected).joined(self.context).joined(self.excluded)

    def keep(self, entries: Mask) -> Self:
        """Shorten the histories.

        Args:
            entries: Marks the entries of `histories` to keep.

        Returns:
            The same queries with only those entries, and their events.
        """
        if entries.all():
            return self
        return replace(self, events=self.events.keep(self.events.of_entries(entries)))

    def take(self, rows: NDArray[np.integer]) -> Self:
        """Select some rows.

        Args:
            rows: Their numbers. One may come twice.

        Returns:
            Those queries, in the order given.
        """
        return self._with_rows(self.users[rows], lambda part: part.take(rows))

    def slice(self, start: int, stop: int) -> Self:
        """Select consecutive rows, without copying their events.

        Args:
            start: The first row.
            stop: The row after the last.

        Returns:
            Those queries.
        """
        if start == 0 and stop >= len(self):
            return self
        return self._with_rows(self.users[start:stop], lambda part: part.slice(start, stop))

    def _with_rows(self, users: Indices, select: Callable[[Any], Any]) -> Self:
        parts = {"events": self.events, "context": self.context, "excluded": self.excluded}
        selected = {name: select(part) for name, part in parts.items() if part is not None}
        return replace(self, users=users, **selected)
