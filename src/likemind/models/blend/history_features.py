"""What the blend's network knows of a user, and of their past with an item that they already know."""

from functools import cached_property

import numpy as np

from likemind.data.events import Kind
from likemind.data.histories import Histories
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array
from likemind.models.blend.clock import Clock

COUNT_HALF_LIVES = {"short": 0.5, "medium": 2.0, "long": 6.0}  # in the clock's units
BASKET_DECAY = 0.8  # what a basket counts for, beside the one after it


def taste_features(histories: Histories, item_features: dict[str, Array]) -> dict[str, Array]:
    """Each feature by its name, with one value a user: what their items are like, and how many they are."""
    used = histories.keep(histories.used)
    lengths = np.maximum(used.lengths, 1)

    def mean(per_entry: Array) -> Array:
        return used.per_row(per_entry) / lengths

    popularity = item_features["item.log_popularity"][used.items]
    mean_popularity = mean(popularity)
    variance = np.maximum(mean(popularity**2) - mean_popularity**2, 0)
    return {
        "user.mean_log_popularity": mean_popularity,
        "user.mean_item_position": mean(item_features["item.mean_position"][used.items]),
        "user.mean_user_activity": mean(item_features["item.user_activity"][used.items]),
        "user.popularity_deviation": np.sqrt(variance + 0.01),  # the margin keeps rounding from mattering
        "user.mean_position": mean(used.positions),
        "user.latest_share": mean(used.ages < 1),
        "user.log_length": np.log1p(used.lengths),
    }


class Habits:
    """When, and how often, the users of some queries came back, and for what."""

    def __init__(self, queries: Queries, clock: Clock) -> None:
        events = queries.events
        self.histories = events.histories
        counted = events.uses & (events.history_entries >= 0)
        uses = events.keep(counted)
        self.uses = uses
        self.entries = events.history_entries[counted]
        self.is_view = uses.of_kind(Kind.VIEW)
        self.ages = clock.ages(queries, uses)
        baskets = uses.basket_numbers
        # Two lines of one item in one basket are one visit to it.
        self.is_visit = (np.diff(self.entries, prepend=-1) != 0) | (np.diff(baskets, prepend=-1) != 0)
        _, self.basket_firsts = np.unique(baskets, return_index=True)
        self.basket_rows = uses.rows[self.basket_firsts]
        self.basket_counts = np.bincount(self.basket_rows, minlength=len(uses))
        self.later_baskets = np.cumsum(self.basket_counts)[uses.rows] - 1 - baskets

    @cached_property
    def of_users(self) -> dict[str, Array]:
        """Each feature by its name, with one value a user."""
        ages = self.ages[self.basket_firsts]
        since_last = np.full(len(self.uses), np.inf)
        np.minimum.at(since_last, self.basket_rows, ages)
        visits = self.uses.per_row(self.is_visit)
        features = {
            "user.log_baskets": np.log1p(self.basket_counts),
            "user.log_basket_size": np.log((visits + 1) / (self.basket_counts + 1)),
            "user.repeat_share": 1 - (self.histories.per_row(self.histories.used) + 1) / (visits + 1),
            "user.log_idle_time": np.log1p(np.where(self.basket_counts > 0, since_last, 0)),
        }
        for name, half_life in COUNT_HALF_LIVES.items():
            features[f"user.recent_baskets.{name}"] = np.log1p(self._per_user(np.exp2(-ages / half_life)))
        return features

    @cached_property
    def frequencies(self) -> Array:
        """For each entry, the share of its user's baskets that had it. Late baskets weigh more."""
        weights = BASKET_DECAY**self.later_baskets
        baskets = self._per_user(weights[self.basket_firsts])
        # One imaginary basket without the item keeps a single purchase from looking like a habit.
        shares: Array = self._per_entry(weights * self.is_visit) / (baskets[self.histories.rows] + 1)
        return shares

    @cached_property
    def of_entries(self) -> dict[str, Array]:
        """Each feature by its name, with one value for each entry of the histories."""
        histories = self.histories
        visits = self._per_entry(self.is_visit)
        # An entry's events are in order of time. One with none, which is only owned, reads the padding.
        firsts = np.searchsorted(self.entries, np.arange(len(visits)))
        lasts = np.searchsorted(self.entries, np.arange(len(visits)), "right") - 1
        firsts[visits == 0] = lasts[visits == 0] = -1
        ages = np.append(self.ages, 0)
        later_baskets = np.append(self.later_baskets, 0)
        mean_gap = (ages[firsts] - ages[lasts] + 1) / np.maximum(visits, 1)
        amounts = np.log1p(np.maximum(histories.values, 0) / np.maximum(visits, 1))
        usual_amounts = histories.per_row(amounts) / np.maximum(histories.lengths, 1)
        frequencies = self.frequencies.clip(1e-4, None)
        features = {
            "pair.frequency_logit": np.log(frequencies / (1 - frequencies)),
            "pair.log_visits": np.log1p(visits),
            "pair.view_share": self._per_entry(self.is_view) / np.maximum(self._per_entry(None), 1),
            "pair.log_first_age": np.log1p(ages[firsts]),
            "pair.log_last_age": np.log1p(4 * ages[lasts]),
            "pair.log_baskets_since": np.log1p(later_baskets[lasts]),
            "pair.share_since_first": visits / (later_baskets[firsts] + 2),
            "pair.overdue": np.log1p(ages[lasts] / mean_gap),
            "pair.log_amount": amounts,
            "pair.relative_amount": amounts - usual_amounts[histories.rows],
        }
        for name, half_life in COUNT_HALF_LIVES.items():
            recent = self._per_entry(self.is_visit * np.exp2(-self.ages / half_life))
            features[f"pair.recent_visits.{name}"] = np.sqrt(recent)
        return features

    def _per_user(self, per_basket: Array) -> Array:
        return np.bincount(self.basket_rows, per_basket, len(self.uses))

    def _per_entry(self, per_use: Array | None) -> Array:
        return np.bincount(self.entries, per_use, len(self.histories.items))
