"""What the name of an event type means: its kind, and how much it counts."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from likemind.data.catalog import PRICE
from likemind.data.dataset import Dataset
from likemind.data.events import Kind
from likemind.data.scale import Scale
from likemind.io.infer.names import key


class EventType(NamedTuple):
    """An event's kind, and its value in data of weighted events."""

    kind: Kind
    weight: float

    def value_on(self, scale: Scale) -> float:
        """The value of such an event that states none. Among ratings, a dislike is the lowest rating."""
        if scale.feedback == "events":
            return self.weight
        if scale.feedback == "ratings" and self.kind == Kind.DISLIKE:
            return scale.low
        if self.kind == Kind.USE:
            return scale.typical
        if scale.feedback == "ratings":
            return 0.0
        # A typical amount stands for a purchase, and other events keep their proportion to it.
        return scale.typical * self.weight / PURCHASE.weight


PURCHASE = EventType(Kind.USE, 5.0)
PLAY = EventType(Kind.USE, 1.0)
VIEW = EventType(Kind.VIEW, 1.0)
LIKE = EventType(Kind.VIEW, 2.0)
CART = EventType(Kind.VIEW, 3.0)

_NAMES = {
    PURCHASE: "purchase purchased buy bought order ordered ordercompleted placedorder transaction sale"
    " checkoutcompleted completedorder",
    PLAY: "use play played watch watched listen listened read stream streamed rate rated",
    VIEW: "view viewed pageview pv detail detailview click clicked select open visit",
    LIKE: "like liked favorite favourite fav wishlist addtowishlist addedtowishlist save bookmark"
    " share comment follow up upvote thumbsup",
    CART: "cart addtocart addedtocart added addcart basket addtobasket viewcart checkout begincheckout"
    " checkoutstarted startedcheckout addshippinginfo addpaymentinfo",
    EventType(Kind.IMPRESSION, 0.0): "impression impressions shown exposure viewlist listviewed"
    " viewpromotion promotionviewed",
    EventType(Kind.DISLIKE, 0.0): "dislike disliked down downvote thumbsdown",
    EventType(Kind.DISMISS, 0.0): "dismiss dismissed skip skipped hide hidden notinterested",
    EventType(Kind.RETURN, -5.0): "return returned refund refunded orderrefunded cancel canceled cancelled"
    " ordercanceled ordercancelled",
    EventType(Kind.RETRACT, -3.0): "removefromcart removedfromcart removed removefrombasket",
    EventType(Kind.RETRACT, -2.0): "unlike unliked unfavorite unfollow removefromwishlist"
    " removedfromwishlist",
}
EVENT_TYPES = {name: event for event, names in _NAMES.items() for name in names.split()}


def event_key(name: str) -> str:
    """As keys, "view_item", "Product View" and "view" are one event type."""
    return re.sub("item|product", "", key(name)) or key(name)


def is_event_type(name: str) -> bool:
    """Whether this is one of the usual names of event types."""
    return event_key(name) in EVENT_TYPES


def is_interest(name: str) -> bool:
    """Whether this is a usual name for a view, a play, a like or a cart."""
    return EVENT_TYPES.get(event_key(name)) in (VIEW, PLAY, LIKE, CART)


def event_type(name: str, has_purchases: bool, weights: Mapping[str, float] | None = None) -> EventType:
    """Tell what an event of this type means. One of no known type is a view.

    Args:
        name: The event type, in any spelling.
        has_purchases: Whether the data also has purchases. Without them, a view, a like or a cart is
            the only kind of use there is, and makes the item the user's own.
        weights: Weights that overrule the default ones, by event type.
    """
    kind, weight = EVENT_TYPES.get(event_key(name), VIEW)
    given = {event_key(other): its_weight for other, its_weight in (weights or {}).items()}
    weight = given.get(event_key(name), weight)
    if weight > 0 and kind != Kind.USE:
        kind = Kind.VIEW if has_purchases else Kind.USE
    elif weight < 0 and kind not in (Kind.RETURN, Kind.DISLIKE):
        kind = Kind.RETRACT
    elif weight == 0 and kind == Kind.VIEW:
        kind = Kind.IMPRESSION
    return EventType(kind, weight)


def names_a_purchase(names: Iterable[str]) -> bool:
    """Whether any of these event types is a purchase."""
    return any(EVENT_TYPES.get(event_key(name)) == PURCHASE for name in names)


def has_purchases(data: Dataset) -> bool:
    """Whether the data records having an item, which a mere view then falls short of."""
    if data.about.event_weights:
        return names_a_purchase(data.about.event_weights)
    is_shop = data.events.baskets is not None or PRICE in data.catalog.properties
    return is_shop or data.scale.feedback != "events"
