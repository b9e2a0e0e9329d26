"""Fitting again as data grows: with the settings that were found before, until they are out of date."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from likemind.data.dataset import Dataset
from likemind.data.splits import Holdout, period_length, usual_holdout
from likemind.models import Auto, Content, Model, Popular, UserKNN
from likemind.models.fitted import FittedModel
from likemind.models.trending import last_time
from likemind.recommender import Recommender
from likemind.tuning.auto import fit_without_store_only, with_fallback

# A blend's network reads counts and ages, and misjudges those far beyond what it was trained on. Tuning at
# a fixed ratio also bounds the work: all earlier searches together cost about twice as much as the last.
RETUNE_GROWTH = 1.5
SETTLED_GROWTH = 1.1  # past which a change in the kind of data is no mere wavering at a threshold
# Until this many users link two items, a search has too little to hold out and content is the safer guide.
FEWEST_LINKING_USERS = 20


class TuningBasis(NamedTuple):
    """What the data was like when some settings were chosen on it.

    Attributes:
        interactions: Its size.
        holdout: How it was best held out. A young shop's customers have yet to come back, and settings that
            were aimed at each one's last basket do poorly once it is the coming weeks that count.
        has_repeats: Whether users took items again, which takes a network of its own.
        latest_time: That of the latest event which the network has learned from, in nanoseconds since 1970.
    """

    interactions: int
    holdout: Holdout
    has_repeats: bool
    latest_time: int

    @classmethod
    def of(cls, data: Dataset) -> TuningBasis:
        events = data.events
        return cls(count_interactions(data), usual_holdout(events), bool(events.has_repeats), last_time(data))

    def has_moved_on(self, data: Dataset) -> bool:
        """Whether a network that learned from the latest period would now learn mostly from newer events."""
        if self.holdout != "latest-period" or data.events.times is None:
            return False
        return last_time(data) - self.latest_time > period_length(data.events) / 2

    def is_outdated(self, data: Dataset) -> bool:
        """Whether the data has changed so much that the settings should be searched for afresh."""
        smaller, larger = sorted((self.interactions, count_interactions(data)))
        if larger < SETTLED_GROWTH * smaller:
            return False
        now = TuningBasis.of(data)
        is_another_kind = (now.holdout, now.has_repeats) != (self.holdout, self.has_repeats)
        return is_another_kind or larger >= RETUNE_GROWTH * smaller


def count_interactions(data: Dataset) -> int:
    """The size by which growth is measured: the pairs of a user and an item that they used."""
    return int(data.popularity.sum())


def has_behavior_to_learn(data: Dataset) -> bool:
    """Whether enough users have several items for `auto` to tell which model suits them."""
    histories = data.histories
    return int((histories.per_row(histories.used) > 1).sum()) >= FEWEST_LINKING_USERS


def cold_start_model(data: Dataset) -> Model:
    """What to serve while there is too little behavior to learn from."""
    if Content().missing_requirement(data) is None:
        return Content()
    return quick_model(data)


def quick_model(data: Dataset) -> Model:
    """What to serve while a search runs. Its fit only arranges the histories, and compiles no kernel."""
    return UserKNN() if count_interactions(data) else Popular()


def can_reuse(earlier: Recommender, data: Dataset) -> bool:
    """Whether the settings of an earlier fit can be fitted on this data at all."""
    if not count_interactions(data) or data.scale.feedback != earlier.data.scale.feedback:
        return False
    if (data.events.times is None) != (earlier.data.events.times is None):
        return False
    parts = [earlier.ranker, earlier.predictor]
    return not any(part.model.missing_requirement(data) for part in parts if part)


def refit(earlier: Recommender, data: Dataset, *, from_scratch: bool = False) -> Recommender:
    """Fit an earlier recommender's settings on other data, with no search.

    Args:
        earlier: The earlier fit, which stays as it is. A blend keeps its network, and refits its members.
        data: All of the training data, old and new.
        from_scratch: Keep only the settings, so that a blend also trains its network again.

    Returns:
        A recommender whose `quality` is still what the earlier search measured.
    """
    return with_fallback(refit_models(earlier, data, from_scratch=from_scratch))


def refit_models(earlier: Recommender, data: Dataset, *, from_scratch: bool = False) -> Recommender:
    """Like `refit`, but without choosing again what strangers get."""
    return fit_without_store_only(data, earlier.model, partial(_refit_parts, earlier, from_scratch))


def _refit_parts(earlier: Recommender, from_scratch: bool, data: Dataset) -> Recommender:
    model = earlier.model
    if not isinstance(model, Auto) and model.resolve_defaults(data) != earlier.ranker.model:
        # A setting that follows the data has moved with it.
        return replace(Recommender.fit(data, model), quality=earlier.quality)
    if from_scratch:
        ranker = FittedModel.of(earlier.ranker.model, data)
    else:
        ranker = earlier.ranker.refit(data, earlier.data)
    if earlier.predictor is earlier.ranker:
        predictor: FittedModel | None = ranker
    else:
        predictor = earlier.predictor and earlier.predictor.refit(data, earlier.data)
    return Recommender(data, model, ranker, predictor, FittedModel.of(Popular(), data), earlier.quality)
