"""What the store's log holds: one record for each row that the API accepts.

A record's `position` is its place in the log, which the store gives it. It is the moment of storing in
microseconds since 1970, raised where needed so that each record comes after the last.
"""

from typing import Any, NamedTuple


class Feedback(NamedTuple):
    """One event of a user with an item.

    Attributes:
        user: The user's id.
        item: The item's id, or the name as it was sent if no item had it then.
        kind: The event type, as it was sent: "use", "dismiss", "purchase" and so on.
        value: The rating or the amount, if one was given.
        time: When it happened, in nanoseconds since 1970, if that was given.
        basket: The order that it is part of.
        list_id: The list that led to it.
        in_data: How much of the like the data already held when this was posted, which tells it from
            rows that the data gains later. With None, no row of the data is ever taken for this event.
    """

    user: str
    item: str
    kind: str = "use"
    value: float | None = None
    time: int | None = None
    basket: str | None = None
    list_id: str | None = None
    in_data: float | None = None
    position: int = 0

    @property
    def happened(self) -> int:
        """Its own time, or else the moment of storing, in nanoseconds since 1970."""
        return 1000 * self.position if self.time is None else self.time


class ItemChange(NamedTuple):
    """Adds an item, or sets some of its fields, its `properties` or `hidden`."""

    item: str
    details: dict[str, Any]
    position: int = 0


class Undo(NamedTuple):
    """Takes back a user's feedback on an item. The store deletes that feedback."""

    user: str
    item: str
    position: int = 0


class Erasure(NamedTuple):
    """Deletes a user. The store deletes their feedback, and their rows in the data count no more."""

    user: str
    position: int = 0


class Damaged(NamedTuple):
    """Stands for a row that the API cannot have written. It has no effect, and holds up no other record."""

    position: int


Record = Feedback | ItemChange | Undo | Erasure | Damaged
