"""Telling ratings from amounts from events, and giving each row its value and kind."""

from typing import NamedTuple

import polars as pl

from likemind.data.dataset import Dataset
from likemind.data.events import Kind
from likemind.data.scale import PER_HOUR, Feedback
from likemind.errors import InputError, option
from likemind.io.infer import ratings
from likemind.io.infer.event_types import (
    EVENT_TYPES,
    EventType,
    event_key,
    event_type,
    has_purchases,
    is_event_type,
    names_a_purchase,
)
from likemind.io.infer.names import AMOUNTS, RATINGS, WEAK_AMOUNTS, fits, unit_of
from likemind.io.options import NONE, ReadOptions

MAX_EVENT_TYPES = 100
_PLAYS = ("play", "played")
_VALUE = pl.col("value")
_KIND = pl.col("kind")
_HAS_NO_AMOUNT = (Kind.IMPRESSION, Kind.DISLIKE, Kind.DISMISS)


class Meaning(NamedTuple):
    """What a table's values mean."""

    feedback: Feedback
    unit: str = ""
    weights: dict[str, float] | None = None  # of the event types, where they are the values
    rating_range: tuple[float, float] | None = None  # beyond which a value is no rating
    unrated_marks: tuple[float, ...] = ()  # values that stand for "has it, but gave no rating"
    is_ownership: bool = False  # plays, and purchases that only mark an item as owned


class Interpretation(NamedTuple):
    """The meaning, and each row's value (null where it has none) and `Kind` (None if the values tell)."""

    meaning: Meaning
    values: pl.Series
    kinds: pl.Series | None = None


def interpret(
    rows: pl.DataFrame, name: str, options: ReadOptions, like: Dataset | None, usual_unit: str = ""
) -> Interpretation:
    """Tell what the rows mean.

    Args:
        rows: The columns `value` (numbers) and `event` (lower-case text). Either may be absent.
        name: The name of the value column.
        options: The caller's word on feedback, scale and weights.
        like: The training data, for held-out rows, which are read as it was.
        usual_unit: The unit that the table's source uses, for a column that names none.
    """
    has_values = "value" in rows
    feedback = options.stated_feedback
    if like is not None:
        feedback = like.scale.feedback if has_values else None
    if not has_values and feedback in ("ratings", "amounts"):
        stated = option("scale") if options.scale else option("feedback", feedback)
        raise InputError(f"{stated} needs a column of values. Name it with {option('value_col')}.")
    types = _event_types(rows, options, like)
    if types:
        kinds = {event: int(one.kind) for event, one in types.items()}
        rows = rows.with_columns(kind=rows["event"].replace_strict(kinds, default=None, return_dtype=pl.Int8))
    if not has_values or feedback == "events":
        return _as_events(rows, types)

    unit = unit_of(name) or ("" if fits(name, AMOUNTS) and not fits(name, "playtime") else usual_unit)
    is_named_rating = fits(name, RATINGS)
    if types and not (feedback == "ratings" or is_named_rating):
        rare = _rare_types(rows["event"])
        if not options.event_weights and _is_ownership(types, rare, like):
            return _as_ownership(rows, name, unit)
        if (options.event_weights or _differ_in_weight(types, rare)) and not (feedback or options.value_col):
            return _as_events(rows, types)
        rows = rows.with_columns(value=_signed_by_kind())

    levels = ratings.Levels.of(rows["value"])
    is_named_amount = fits(name, f"{AMOUNTS}|{WEAK_AMOUNTS}") or bool(usual_unit)
    if not feedback and len((levels if is_named_amount else ratings.bulk(levels)).values) <= 1:
        return _as_events(rows, types) if types else Interpretation(Meaning("events"), rows["value"] * 0 + 1)
    if not feedback:
        has_returns = bool(types) and levels.values[0] < 0
        look_like_ratings = not (is_named_amount or has_returns) and ratings.are_ratings(levels)
        feedback = "ratings" if is_named_rating or look_like_ratings else "amounts"
    if feedback == "ratings":
        return _as_ratings(rows, levels, "stars" if unit == "stars" else "", options, like)
    return _as_amounts(rows, "" if unit == "stars" else unit)


def _event_types(rows: pl.DataFrame, options: ReadOptions, like: Dataset | None) -> dict[str, EventType]:
    """What each event type in the rows means."""
    weights = options.weights
    if "event" not in rows:
        if weights and like is None:
            raise InputError(
                f"{option('event_weights')} needs a column of event types. "
                f"Name it with {option('event_col')}."
            )
        return {}
    events = rows["event"].drop_nulls().unique().sort().to_list()
    if len(events) > MAX_EVENT_TYPES:
        raise InputError(
            f"The event column has {len(events):,} different values. "
            f"Give {option('event_col', NONE)} to skip it."
        )
    if like is None:
        unknown = set(map(event_key, weights)) - set(EVENT_TYPES) - set(map(event_key, events))
        if unknown:
            raise InputError(
                f"{option('event_weights')} names {min(unknown)!r}, but the events are {', '.join(events)}."
            )
    else:
        weights |= like.about.event_weights
    with_purchases = names_a_purchase(events) or (like is not None and has_purchases(like))
    return {event: event_type(event, with_purchases, weights) for event in events}


def _as_events(rows: pl.DataFrame, types: dict[str, EventType]) -> Interpretation:
    if not types:
        return Interpretation(Meaning("events"), pl.repeat(1.0, rows.height, eager=True))
    weights = {event: one.weight for event, one in types.items()}
    values = rows["event"].replace_strict(weights, default=None, return_dtype=pl.Float64)
    is_all_use = all(one.kind == Kind.USE and one.weight > 0 for one in types.values())
    return Interpretation(Meaning("events", weights=weights), values, None if is_all_use else rows["kind"])


def _rare_types(events: pl.Series) -> set[str]:
    """The event types that so few rows have that they must not decide what the others mean."""
    counted = events.drop_nulls().value_counts()
    return set(counted.filter(pl.col("count") <= ratings.most_strays(events.count()))["event"])


def _differ_in_weight(types: dict[str, EventType], rare: set[str]) -> bool:
    """Whether some types count for more than others. A rare type of an unknown name is a slip."""
    meant = [one for event, one in types.items() if event not in rare or is_event_type(event)]
    return len({one.weight for one in meant if one.weight > 0}) > 1


def _is_play(event: str) -> bool:
    return event_key(event) in _PLAYS


def _is_ownership(types: dict[str, EventType], rare: set[str], like: Dataset | None) -> bool:
    """Whether all but a few rows are plays and purchases. A test file may have only the purchases."""
    others = [event for event in types if not names_a_purchase([event])]
    if not others:
        return like is not None and like.scale.unit in (*PER_HOUR, "plays")
    has_both = names_a_purchase(types) and any(map(_is_play, others))
    return has_both and all(_is_play(event) or event in rare for event in others)


def _as_ownership(rows: pl.DataFrame, name: str, unit: str) -> Interpretation:
    """A play's value is its amount. A purchase is the amount 0, which marks the item as owned."""
    events = rows["event"].drop_nulls().unique()
    is_purchase = pl.col("event").is_in([event for event in events if names_a_purchase([event])])
    is_play = pl.col("event").is_in(list(filter(_is_play, events)))
    amount = pl.when(is_purchase).then(0.0).when(is_play).then(_VALUE)
    values = rows.select(amount).to_series()
    if not unit and not fits(name, AMOUNTS) and (values == values.round()).all():
        unit = "plays"
    return Interpretation(Meaning("amounts", unit, is_ownership=True), values)


def _signed_by_kind() -> pl.Expr:
    """A return's quantity is negative, however it is written."""
    return pl.when(_KIND.is_in([Kind.RETURN, Kind.RETRACT])).then(-_VALUE.abs()).otherwise(_VALUE)


def _as_amounts(rows: pl.DataFrame, unit: str) -> Interpretation:
    meaning = Meaning("amounts", unit)
    if "kind" not in rows:
        return Interpretation(meaning, rows["value"])
    kind = _KIND.fill_null(Kind.USE)
    is_use = kind == Kind.USE
    rows = rows.select(
        value=pl.when(kind.is_in(_HAS_NO_AMOUNT)).then(0.0).otherwise(_VALUE),
        kind=pl.when(is_use & (_VALUE < 0))
        .then(Kind.RETURN)
        .when(is_use & (_VALUE == 0))
        .then(Kind.OWN)
        .otherwise(kind)
        .cast(pl.Int8),
    )
    return Interpretation(meaning, rows["value"], rows["kind"])


def _as_ratings(
    rows: pl.DataFrame, levels: ratings.Levels, unit: str, options: ReadOptions, like: Dataset | None
) -> Interpretation:
    """A row with no rating may still tell that the user has the item, dislikes it or was shown it."""
    if not len(levels.values):
        return Interpretation(Meaning("ratings", unit), rows["value"])
    low, high = options.rating_range or ratings.usual_range(levels)
    if like is not None and not options.rating_range:
        had_unrated = like.events.kinds is not None and like.events.of_kind(Kind.OWN).any()
        low = like.scale.low if had_unrated else min(low, like.scale.low)
        high = max(high, like.scale.high)
    marks = ratings.unrated_marks(levels, low)
    meaning = Meaning("ratings", unit, rating_range=(low, high), unrated_marks=marks)
    if not marks and "kind" not in rows:
        return Interpretation(meaning, rows["value"])

    stated_kind = _KIND if "kind" in rows else pl.lit(None, pl.Int8)
    unrated_kind = stated_kind.replace({Kind.USE: Kind.OWN, Kind.RETURN: Kind.DISMISS})
    kind = (
        pl.when(_VALUE.is_in(marks))
        .then(Kind.OWN)
        .when(_VALUE.is_null())
        .then(unrated_kind)
        .when(stated_kind.is_in(_HAS_NO_AMOUNT))
        .then(stated_kind)
        .otherwise(Kind.USE)
    )
    # The lowest rating is a dislike's value, and fills the place of one in the other kinds.
    value = pl.when(kind != Kind.USE).then(low).otherwise(_VALUE)
    rows = rows.select(value=value, kind=kind.cast(pl.Int8))
    return Interpretation(meaning, rows["value"], rows["kind"])
