"""Choosing what strangers get: what is trending, where that beats what was ever most popular."""

from likemind.data.dataset import Dataset
from likemind.data.splits import fold_of_strangers
from likemind.evaluation.statistics import wins
from likemind.evaluation.validator import Validator
from likemind.models import Popular, Trending
from likemind.models.fitted import FittedModel

MOST_USERS = 20_000
FEWEST_USERS = 20
STANDARD_ERRORS = 2  # by which trending must win, so that luck does not pass for a trend


def choose_fallback(data: Dataset) -> FittedModel | None:
    """A fitted `trending` if it foresees the latest period better than `popular` does, or else None."""
    if data.events.times is None:
        return None
    fold = fold_of_strangers(data.without_unlisted, MOST_USERS)
    if fold is None or len(fold.queries) < FEWEST_USERS:
        return None
    validator = Validator(fold)
    trending = Trending().resolve_defaults(data)
    challenger, holder = (validator.ndcg(validator.fit(model)) for model in (trending, Popular()))
    return FittedModel.of(trending, data) if wins(challenger, holder, STANDARD_ERRORS) else None
