"""Which users and items a request is about, and where the users' histories come from."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import polars as pl

from likemind.controls import as_list
from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.data.events import Events
from likemind.data.histories import Histories
from likemind.data.ids import Ids, id_text, number
from likemind.data.queries import Queries
from likemind.errors import InputError, option
from likemind.forking import require_polars
from likemind.io.library import Library, read_history
from likemind.kernels.arrays import Array
from likemind.progress import log

YOU = "you"  # the user of a history that came with the request


@dataclass(frozen=True, eq=False)
class UserQueries:
    """A block of queries, with the id of each one's user."""

    users: Ids
    queries: Queries

    @classmethod
    def of_users(cls, data: Dataset, users: Any) -> Self:
        """The training data's queries: each user once, in the order given. An unknown one has no events."""
        ids = list(dict.fromkeys(map(id_text, as_list(users, "users"))))
        queries = Queries.of_users(data.events, data.users.find(ids))
        return cls(Ids(pl.Series(ids, dtype=pl.String), data.users.integers), queries)

    @classmethod
    def of_history(cls, data: Dataset, history: Any) -> Self:
        """One query, for a history in any form that `read_history` takes."""
        if isinstance(history, str) and _names_an_item(data, history):
            history = [history]
        if not isinstance(history, Events):
            library = history if isinstance(history, Library) else read_history(history, data)
            for notice in library.notices:
                log.info("%s", notice)
            for warning in (*data.titles.describe_guesses(library.guesses), *library.warnings):
                log.warning("%s", warning)
            history = library.events
        return cls(Ids(pl.Series([YOU])), Queries.of_strangers(history))

    @property
    def histories(self) -> Histories:
        return self.queries.histories

    def slice(self, start: int, stop: int) -> UserQueries:
        """Consecutive users."""
        if start == 0 and stop >= len(self.users):
            return self
        integers = self.users.as_given.dtype.is_integer()
        return UserQueries(Ids(self.users.text[start:stop], integers), self.queries.slice(start, stop))


class HistorySupplier(Protocol):
    """Where a recommender gets its users' events. The service supplies them with the feedback merged in."""

    def knows(self, data: Dataset, user: str) -> bool:
        """Whether anything is held about this user."""

    def of_users(self, data: Dataset, users: Any) -> UserQueries:
        """Queries for one id or many: each user once, in the order given. An unknown one has no events."""

    def of_everyone(self, data: Dataset) -> UserQueries:
        """Queries for every known user."""


class StoredHistories:
    """Supplies the events that the model was fitted on."""

    def knows(self, data: Dataset, user: str) -> bool:
        return bool(data.users.find([user])[0] >= 0)

    def of_users(self, data: Dataset, users: Any) -> UserQueries:
        asked = UserQueries.of_users(data, users)
        _announce_unknown("user", asked.users.text, asked.queries.users)
        return asked

    def of_everyone(self, data: Dataset) -> UserQueries:
        if not len(data.users):
            raise InputError(
                "This model's users stay in their partitions. "
                f"Name the partitions with {option('data')} and {option('cluster')}."
            )
        return UserQueries(data.users, Queries.of_users(data.events))


def look_up(supplier: HistorySupplier, data: Dataset, users: Any, history: Any) -> UserQueries:
    """The queries of some users, or of all, or else of the one history given. Queries pass through."""
    if isinstance(users, UserQueries):
        return users
    if history is not None:
        if users is not None:
            raise InputError("Give users or a history, not both.")
        require_polars()
        return UserQueries.of_history(data, history)
    return supplier.of_everyone(data) if users is None else supplier.of_users(data, users)


def item_number(data: Dataset, name: Any, hidden: Mask | None) -> int:
    """The item that one id or title means. A guess gets a warning, as the result may not show the item."""
    if name is None or (isinstance(name, Iterable) and not isinstance(name, str)):
        raise InputError(f"{option('item')} takes one id or title, not {name!r}.")
    item = data.titles.require(name, hidden=hidden)
    if data.titles.match([name], hidden=hidden).guessed[0]:
        for notice in data.titles.describe_guesses({id_text(name): item}):
            log.warning("%s", notice)
    return item


def _names_an_item(data: Dataset, text: str) -> bool:
    """A file comes first, and no title is guessed, or a mistyped file name could pass for one."""
    with suppress(OSError):  # such as for a name that is too long
        if Path(text).exists():
            return False
    return bool(data.titles.match([text], guess=False).items[0] >= 0)


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs of user and item, grouped by user as the models take them.

    Attributes:
        queries: One for each distinct user.
        cells: Each query's items. An unknown item is -1.
        ids: The columns `user` and `item`, in the caller's order.
        order: For each cell, its row of `ids`.
    """

    queries: Queries
    cells: Cells
    ids: pl.DataFrame
    order: Array

    @classmethod
    def of(cls, data: Dataset, table: pl.DataFrame, queries_for: Callable[[pl.Series], UserQueries]) -> Self:
        """Group a table with the columns `user` and `item`."""
        users, user_column = number(table["user"])
        items, item_column = number(table["item"])
        rows = user_column.to_numpy()
        places = item_column.to_numpy()
        asked = queries_for(users)
        numbers = data.titles.match(items, guess=False).items
        _announce_unknown("item", items, numbers)
        cells, order = Cells.from_pairs(rows, numbers[places], len(users))
        ids = {"user": asked.users.as_given[rows], "item": Ids(items, data.items.integers).as_given[places]}
        return cls(asked.queries, cells, pl.DataFrame(ids), order)

    def table(self, **columns: pl.Series) -> pl.DataFrame:
        """The pairs in the caller's order, with further columns that hold one value a cell."""
        cell_of_row = np.empty_like(self.order)
        cell_of_row[self.order] = np.arange(len(self.order))
        return self.ids.hstack(pl.DataFrame(columns)[cell_of_row])


def _announce_unknown(kind: str, ids: pl.Series, numbers: Array) -> None:
    unknown = np.flatnonzero(numbers < 0)
    if len(unknown):
        others = f" and {len(unknown) - 1:,} more" if len(unknown) > 1 else ""
        log.warning("Unknown %s %r%s: using the fall-back.", kind, ids[int(unknown[0])], others)
