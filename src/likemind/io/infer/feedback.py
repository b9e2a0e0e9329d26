"""Telling ratings from amounts from events, and giving each row its value."""

from typing import NamedTuple

import numpy as np
import polars as pl

from likemind.data.dataset import Dataset
from likemind.data.scale import Feedback, Scale
from likemind.errors import InputError
from likemind.io.infer.event_types import EVENT_TYPES, event_key
from likemind.io.infer.names import AMOUNTS, RATINGS, SECONDS, SPENT, UNITS, WEAK_AMOUNTS, fits
from likemind.io.options import ReadOptions

EVENT_WEIGHTS = {name: event.weight for name, event in EVENT_TYPES.items()}
_PURCHASE = EVENT_WEIGHTS["purchase"]
MAX_EVENT_TYPES = 100


class Meaning(NamedTuple):
    feedback: Feedback
    unit: str = ""
    weights: dict[str, float] | None = None
    steam: bool = False


def interpret(
    rows: pl.DataFrame, name: str, options: ReadOptions, like: Dataset | None
) -> tuple[Meaning, pl.Series]:
    """Each row's value, or null, from the columns `value` (headed `name`) and `event`. Both may be absent.

    Held-out rows and personal libraries are read `like` the training data.
    """
    unit = next((unit for unit, pattern in UNITS.items() if fits(name, pattern)), "")
    feedback = options.feedback if like is None else like.scale.feedback if "value" in rows else None
    weights = _weights(rows, options, like)
    counted = feedback == "events" or "value" not in rows
    if "value" not in rows and feedback in ("ratings", "amounts"):
        raise InputError(f"--feedback {feedback} needs a column of values. Name it with --value-col.")
    if weights:
        weight = rows["event"].replace_strict(weights, default=None, return_dtype=pl.Float64)
        plays = [event for event, weight in weights.items() if weight != _PURCHASE]
        steam = plays in (["play"], ["played"]) and len(weights) > 1
        steam |= not plays and like is not None and like.about.domain == "games"
        if steam and not (counted or feedback == "ratings" or fits(name, RATINGS) or options.event_weights):
            unit = unit or ("" if fits(name, AMOUNTS) and not fits(name, "playtime") else "hours")
            hours = pl.when(weight < _PURCHASE).then("value").when(weight == _PURCHASE).then(0.0)
            return Meaning("amounts", unit, steam=unit in ("hours", "minutes")), rows.select(
                hours
            ).to_series()
        ranked = options.event_weights or len({w for w in weights.values() if w > 0}) > 1
        if counted or (ranked and not (feedback or options.value_col or fits(name, RATINGS))):
            return Meaning("events", weights=weights), weight
        if not fits(name, RATINGS):
            rows = rows.with_columns(
                value=pl.when(weight < 0).then(-pl.col("value").abs()).otherwise("value")
            )
    if counted:
        return Meaning("events"), pl.repeat(1.0, rows.height, eager=True)
    values = rows["value"]
    if not feedback:
        finite = values.filter(values.is_finite())
        if finite.min() == finite.max():
            return Meaning("events"), values * 0 + 1
        feedback = _feedback(name, finite)
    return Meaning(feedback, unit if (unit == "stars") == (feedback == "ratings") else ""), values


def conversion(name: str, scale: Scale) -> float:
    """From the unit of a column to that of the data: Steam counts in minutes."""
    if fits(name, SECONDS):
        return {"hours": 1 / 3600, "minutes": 1 / 60}.get(scale.unit, 1)
    if fits(name, UNITS["minutes"]) and scale.unit != "minutes":
        return 1 / 60
    return 60 if fits(name, UNITS["hours"]) and scale.unit == "minutes" else 1


def refuse_other_kind(source: str, name: str, scale: Scale, options: ReadOptions) -> None:
    """Hours must not pass for stars in a history or a test file, nor stars for hours."""
    other = SPENT if scale.feedback == "ratings" else scale.unit and RATINGS
    if other and fits(name, other) and not options.value_col:
        raise InputError(
            f"{source} has a column {name!r}, but the data has {scale.feedback}. "
            "Without that column, every item counts as liked."
        )


def _weights(rows: pl.DataFrame, options: ReadOptions, like: Dataset | None) -> dict[str, float]:
    """The weight of each event type in the rows. One of no known kind weighs as much as a view."""
    given = {event_key(event): weight for event, weight in options.weights.items()}
    if "event" not in rows:
        if given:
            raise InputError("--event-weights needs a column of event types. Name it with --event-col.")
        return {}
    events = rows["event"].drop_nulls().unique().sort().to_list()
    if len(events) > MAX_EVENT_TYPES:
        raise InputError(
            f"The event column has {len(events):,} different values. Give --event-col none to skip it."
        )
    if like is not None:
        given |= {event_key(event): weight for event, weight in like.about.event_weights.items()}
    elif unknown := set(given) - set(EVENT_WEIGHTS) - set(map(event_key, events)):
        raise InputError(f"--event-weights names {min(unknown)!r}, but the events are {', '.join(events)}.")
    return {event: (EVENT_WEIGHTS | given).get(event_key(event), 1.0) for event in events}


def _feedback(name: str, values: pl.Series) -> Feedback:
    """Where no name tells, a few evenly spaced values on a small scale are ratings."""
    if fits(name, RATINGS):
        return "ratings"
    if fits(name, f"{AMOUNTS}|{WEAK_AMOUNTS}"):
        return "amounts"
    if 5 * (values < 0).sum() > len(values):  # too many to be returns
        return "ratings"
    if (values.abs() > 10).any():
        return "amounts"
    levels = values.unique().sort().to_numpy()
    grids = [(levels - levels[0]) / step for step in (0.5, np.diff(levels).min())]
    even = any(grid[-1] <= 40 and np.allclose(grid, grid.round(), atol=0.02) for grid in grids)
    return "ratings" if even else "amounts"
