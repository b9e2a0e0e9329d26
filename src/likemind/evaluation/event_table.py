"""One part of a split as a table, for another tool to learn from."""

import polars as pl

from likemind.data.dataset import Dataset
from likemind.data.events import Kind, implied_kinds
from likemind.data.scale import PER_HOUR
from likemind.io.infer.event_types import event_type, has_purchases

# What each kind of event is called, where the data has no name of its own for it.
_USUAL_TYPES = {
    Kind.USE: "purchase",
    Kind.OWN: "purchase",
    Kind.VIEW: "view",
    Kind.IMPRESSION: "impression",
    Kind.DISLIKE: "dislike",
    Kind.DISMISS: "dismiss",
    Kind.RETURN: "return",
    Kind.RETRACT: "remove_from_cart",
    Kind.LIKE: "like",
    Kind.PRESUMED_LIKE: "like",
}


def event_table(data: Dataset) -> pl.DataFrame:
    """The known users' events, one a row, under column names that `likemind.read` knows."""
    events = data.events
    scale = data.scale
    columns = {"user": data.users.as_given[events.rows], "item": data.items.as_given[events.items]}
    values = pl.Series(events.values)
    if scale.feedback == "ratings":
        # Among ratings, the value of any other kind of event only fills the place of one.
        columns["rating"] = values.set(pl.Series(events.all_kinds != Kind.USE), None)
    elif scale.feedback == "amounts":
        columns[scale.unit if scale.unit in (*PER_HOUR, "plays") else "quantity"] = values
    if data.about.event_weights or (events.all_kinds != implied_kinds(events.values, scale)).any():
        columns["event"] = _event_types(data)
    if events.times is not None:
        columns["timestamp"] = pl.Series(events.times).cast(pl.Datetime("ns"))
    if events.baskets is not None:
        columns["basket"] = pl.Series(events.basket_numbers)
    return pl.DataFrame(columns)


def _event_types(data: Dataset) -> pl.Series:
    """Each event's type: the data's own of that kind and weight, or else the usual one of that kind."""
    kinds = data.events.all_kinds
    usual = _USUAL_TYPES | {Kind.USE: "rate"} if data.scale.feedback == "ratings" else _USUAL_TYPES
    names = [usual[kind] for kind in Kind]
    places = kinds.astype(int)
    weights = data.about.event_weights
    for name in weights:
        kind, weight = event_type(name, has_purchases(data), weights)
        places[(kinds == kind) & (data.events.values == weight)] = len(names)
        names.append(name)
    return pl.Series(names)[places]
