"""Fitting again as data grows: with the settings that were found before, until they are out of date."""

from dataclasses import replace

from likemind.data.dataset import Dataset
from likemind.models import Auto, Content, Graph, Model, Popular
from likemind.models.fitted import FittedModel
from likemind.recommender import Recommender
from likemind.tuning.auto import with_fallback

# The best settings drift slowly with the size of the data. Tuning at each doubling also bounds the work:
# all earlier searches together cost about as much as the last.
RETUNE_FACTOR = 2
# Until this many users link two items, a search has too little to hold out and content is the safer guide.
FEWEST_LINKING_USERS = 20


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
    """What to serve while a search runs. The graph needs no tuning, and fits wherever the data does."""
    return Graph() if count_interactions(data) else Popular()


def settings_are_outdated(tuned_on: int, data: Dataset) -> bool:
    """Whether settings that were chosen on so many interactions should be searched for afresh."""
    smaller, larger = sorted((tuned_on, count_interactions(data)))
    return larger >= RETUNE_FACTOR * smaller


def can_reuse(earlier: Recommender, data: Dataset) -> bool:
    """Whether the settings of an earlier fit can be fitted on this data at all."""
    if not count_interactions(data) or data.scale.feedback != earlier.data.scale.feedback:
        return False
    if (data.events.times is None) != (earlier.data.events.times is None):
        return False
    parts = [earlier.ranker, earlier.rater]
    return not any(part.model.missing_requirement(data) for part in parts if part)


def refit(earlier: Recommender, data: Dataset) -> Recommender:
    """Fit an earlier recommender's settings on other data, with no search.

    Args:
        earlier: The earlier fit, which stays as it is. A blend keeps its network, and refits its members.
        data: All of the training data, old and new.

    Returns:
        A recommender whose `quality` is still what the earlier search measured.
    """
    return with_fallback(refit_models(earlier, data))


def refit_models(earlier: Recommender, data: Dataset) -> Recommender:
    """Like `refit`, but without choosing again what strangers get."""
    model = earlier.model
    if not isinstance(model, Auto) and model.resolve_defaults(data) != earlier.ranker.model:
        # A setting that follows the data has moved with it.
        return replace(Recommender.fit(data, model), quality=earlier.quality)
    ranker = earlier.ranker.refit(data, earlier.data)
    if earlier.rater is earlier.ranker:
        rater: FittedModel | None = ranker
    else:
        rater = earlier.rater and earlier.rater.refit(data, earlier.data)
    return Recommender(data, model, ranker, rater, FittedModel.of(Popular(), data), earlier.quality)
