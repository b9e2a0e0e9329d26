"""What a row of feedback means in one data set: the kind and the value of its event."""

from dataclasses import dataclass, field

from likemind.data.dataset import Dataset
from likemind.data.events import Kind
from likemind.data.scale import PER_HOUR
from likemind.errors import InputError
from likemind.io.infer.event_types import (
    EVENT_TYPES,
    PURCHASE,
    EventType,
    event_key,
    event_type,
    is_event_type,
)
from likemind.server.feedback.tables import RESERVED_KINDS

USE = "use"  # the default event type
PLAY_UNITS = frozenset({*PER_HOUR, "plays"})  # amounts of use, to which buying the item adds nothing
# Of the data's smallest amount. Less is a client's rounding error, such as 0.1 + 0.2 - 0.3, and means 0. All
# amounts are measured against the smallest, so at the next refit it would spoil everyone's lists.
NEGLIGIBLE = 1e-6

_LIKES = frozenset({"like", "liked", "favorite", "favourite", "fav", "up", "upvote", "thumbsup"})
_WITHOUT_VALUE = (Kind.IMPRESSION, Kind.DISLIKE, Kind.DISMISS)


@dataclass(frozen=True, eq=False)
class Meaning:
    """Reads feedback as the data's own rows were read.

    Attributes:
        data: The base data, for its scale and its event types' weights.
        has_purchases: Whether the data or the feedback has purchases, which a view then falls short of.
    """

    data: Dataset
    has_purchases: bool
    _types: dict[str, EventType] = field(default_factory=dict, repr=False)

    def check(self, name: str, value: float | None) -> None:
        """Refuse an event type or a value that would be misread. The message begins with the field."""
        scale = self.data.scale
        own_types = self.data.about.event_weights
        is_known = is_event_type(name) or event_key(name) in map(event_key, own_types)
        if not is_known or name in RESERVED_KINDS:
            usual = ", ".join(dict.fromkeys(["purchase", "view", "cart", "like", "dislike", *own_types]))
            raise InputError(f"kind: {name!r} is not 'use' or 'dismiss', nor an event type such as {usual}.")
        if value is None:
            return
        kind = self._type(name).kind
        if kind in _WITHOUT_VALUE:
            raise InputError(f"value: {name!r} takes no value.")
        if scale.feedback == "ratings":
            if kind != Kind.USE or _is_purchase(name):
                raise InputError(f"value: {name!r} takes no value, as values here are ratings.")
            if not scale.low <= value <= scale.high:
                raise InputError(f"value: Ratings here run from {scale.low:g} to {scale.high:g}.")
        elif value < 0 and kind not in (Kind.RETURN, Kind.RETRACT):
            raise InputError(
                "value: An amount cannot be negative. The kind 'return' cancels a purchase, "
                "and DELETE takes feedback back."
            )

    def of(self, name: str, value: float | None) -> tuple[Kind, float]:
        """The kind and the value of the event that this event type and this value stand for."""
        scale = self.data.scale
        if scale.feedback == "ratings":
            return self._among_ratings(name, value)
        if value is not None and abs(value) < NEGLIGIBLE * scale.low:
            value = 0.0
        if scale.feedback == "amounts":
            kind, amount = self._among_amounts(name, value)
        elif event_key(name) == USE:
            kind = Kind.USE
            amount = scale.typical if value is None else value
        else:
            kind, weight = self._type(name)
            amount = weight * _times(value)
        return (Kind.OWN if kind == Kind.USE and amount == 0 else kind), amount

    def _among_ratings(self, name: str, value: float | None) -> tuple[Kind, float]:
        scale = self.data.scale
        event = self._type(name)
        if event.kind == Kind.USE and value is not None:
            return Kind.USE, min(max(value, scale.low), scale.high)  # the scale may have been wider then
        if event_key(name) == USE or event_key(name) in _LIKES:
            return Kind.LIKE, scale.typical
        if event.kind == Kind.USE:  # bought or watched, but not rated
            return Kind.OWN, scale.low
        return (Kind.DISMISS if event.kind == Kind.RETURN else event.kind), event.value_on(scale)

    def _among_amounts(self, name: str, value: float | None) -> tuple[Kind, float]:
        scale = self.data.scale
        event = self._type(name)
        if event_key(name) == USE and value is None:
            return Kind.LIKE, scale.typical
        if scale.unit in PLAY_UNITS:
            if _is_purchase(name):
                return Kind.OWN, 0.0
            has_no_duration = event.kind == Kind.USE and value is None and scale.unit in PER_HOUR
            if has_no_duration or event_key(name) in _LIKES:
                return Kind.LIKE, scale.typical
            if event.kind in (Kind.RETURN, Kind.RETRACT):  # neither takes back what was played
                return (Kind.DISMISS if event.kind == Kind.RETURN else Kind.RETRACT), 0.0
        if event.kind == Kind.USE:
            return Kind.USE, _times(value)
        if event.kind == Kind.RETURN:
            return Kind.RETURN, -_times(value)
        return event.kind, event.value_on(scale) * _times(value)

    def _type(self, name: str) -> EventType:
        if name not in self._types:
            # Beside ratings or amounts, a view is never all the use that there is.
            views_fall_short = self.has_purchases or self.data.scale.feedback != "events"
            self._types[name] = event_type(name, views_fall_short, self.data.about.event_weights)
        return self._types[name]


def _is_purchase(name: str) -> bool:
    return EVENT_TYPES.get(event_key(name)) == PURCHASE


def _times(value: float | None) -> float:
    """How many units an event is about. Shops write those of a return with either sign."""
    return 1.0 if value is None else abs(value)
