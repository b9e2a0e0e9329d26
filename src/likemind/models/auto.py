"""The settings of `auto`. The search itself is in `tuning`, and what it fits are ordinary models."""

from typing import Literal

from likemind.data.dataset import Dataset
from likemind.data.splits import Holdout
from likemind.errors import InputError
from likemind.models.base import Arrays, Model, setting

Effort = Literal["quick", "normal", "thorough"]


class Auto(Model):
    """Tunes the models that suit the data on a held-out part of it, and learns how to combine them."""

    name = "auto"

    effort: Effort = setting("normal", "How much work the search may do")
    next_item: bool = setting(True, "Where there are times, aim at what comes next rather than at any time")
    holdout: Holdout | None = setting(None, "What to aim at: random, last-basket or latest-period")
    seed: int = setting(0, "Seed of the held-out parts", ge=0)

    def fit(self, data: Dataset) -> Arrays:
        raise InputError("auto is a search among models: fit it with likemind.fit(data).")
