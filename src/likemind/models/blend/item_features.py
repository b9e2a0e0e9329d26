"""What the blend's network knows of an item. These are worked out once, at the fit."""

import numpy as np

from likemind.data.dataset import Dataset
from likemind.kernels.arrays import Array
from likemind.models.blend.clock import Clock
from likemind.models.trending import recent_users, timed_logs

PRIOR_USERS = 5  # imaginary average users, who steady the means of rarely used items
LATE = 0.9  # the last tenth of all use
TREND_HALF_LIVES = {"short": 0.1, "medium": 0.35, "long": 1.0}  # in the clock's units
RECENT_FLOOR = 1e-4  # added to an item's recent share of all use, before its logarithm is taken


def item_features(data: Dataset, clock: Clock | None) -> dict[str, Array]:
    """Each feature by its name, with one value an item."""
    features = _popularity(data)
    if clock is not None:
        features |= _repeats(data)
    if clock is not None and clock.now is not None:
        features |= _trends(data, clock.now, clock.unit)
    return {f"item.{name}": values.astype(np.float32) for name, values in features.items()}


def _popularity(data: Dataset) -> dict[str, Array]:
    used = data.histories.keep(data.histories.used)
    users = data.popularity
    mean_position = used.positions.sum() / max(len(used.items), 1)
    late = used.used
    if used.times is not None and len(used.times):
        late = used.times > np.quantile(used.times, LATE, method="lower")
    return {
        "log_popularity": np.log1p(users),
        "mean_position": (used.per_item(used.positions) + PRIOR_USERS * mean_position)
        / (users + PRIOR_USERS),
        "user_activity": (used.per_item(np.log1p(used.lengths)[used.rows]) + 1) / (users + 1),
        "log_idle_owners": np.log1p(data.histories.per_item(data.histories.only_owned)),
        "late_share": np.log((used.per_item(late) + 1) / (users + 1 / (1 - LATE))),
    }


def _repeats(data: Dataset) -> dict[str, Array]:
    """How readily an item is taken again, beside what its users' later baskets gave the chance for."""
    events = data.events.keep(data.events.uses)
    baskets = events.basket_numbers
    last_baskets = np.zeros(len(events), np.int32)
    np.maximum.at(last_baskets, events.rows, baskets)
    is_first = (np.diff(events.items, prepend=-1) != 0) | (np.diff(events.rows, prepend=-1) != 0)
    opportunities = events.per_item((last_baskets[events.rows] - baskets) * is_first)
    repeats = events.per_item(events.revisits)
    mean_rate = (repeats.sum() + 1) / (opportunities.sum() + 1)
    _, first_revisits = np.unique(np.cumsum(is_first)[events.revisits], return_index=True)
    repeaters = np.bincount(events.items[events.revisits][first_revisits], minlength=events.n_items)
    return {
        "repeat_rate": np.log((repeats + 1) / (opportunities + 1 / mean_rate)),
        "repeater_share": np.log((repeaters + 1) / (data.popularity + 2 * PRIOR_USERS)),
    }


def _trends(data: Dataset, now: int, unit: float) -> dict[str, Array]:
    """Shares of recent use, not counts, so that a busier month than any in training looks no different."""
    features = {}
    logs = {"users": data.events, "anonymous": data.anonymous}
    for name, half_life in TREND_HALF_LIVES.items():
        for source, log in logs.items():
            recent = np.zeros(len(data.items))
            if log is not None and log.times is not None:
                recent = recent_users(log, now, half_life * unit)
            features[f"trend.{source}.{name}"] = np.log(recent / (recent.sum() + 1) + RECENT_FLOOR)
    first_ages = np.zeros(len(data.items))
    last_ages = np.full(len(data.items), np.inf)
    for log in timed_logs(data):
        uses = log.keep(log.uses)
        assert uses.times is not None
        ages = np.maximum(now - uses.times, 0) / unit
        np.maximum.at(first_ages, uses.items, ages)
        np.minimum.at(last_ages, uses.items, ages)
    # An item that was there from the log's first period on is of unknown age, and not new.
    first_ages[first_ages > first_ages.max(initial=0) - 1] = np.inf
    # These fade to 0, so that they do not drift as the data grows older.
    features["newness"] = np.exp2(-first_ages)
    features["slow_newness"] = np.exp2(-first_ages / 4)
    features["still_used"] = np.exp2(-last_ages / TREND_HALF_LIVES["short"])
    return features
