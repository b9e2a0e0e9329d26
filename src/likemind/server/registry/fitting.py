"""Choosing how to fit a version's models: a stand-in, the earlier settings, or a search."""

from typing import Literal, NamedTuple

from likemind.data.dataset import Dataset
from likemind.models import Auto, Model
from likemind.models.trending import last_time
from likemind.recommender import Recommender
from likemind.tuning import fit_recommender, refit, refit_guard

# What is serving: a stand-in until there is behavior to learn from, a stand-in until the model that was
# asked for has been fitted, or that model.
Stage = Literal["no-history", "quick", "ready"]

# How much work a fit may do for `auto`: none, fit the settings found earlier, or search if those are stale.
Allowance = Literal["stand-in", "reuse", "search"]


class Fit(NamedTuple):
    """One of a version's models.

    Attributes:
        asked: The model that was asked for. A stand-in may be serving in its place.
        recommender: What serves.
        stage: Which of the two it is.
        basis: The data that its settings were chosen on. A stand-in has none.
    """

    asked: Model
    recommender: Recommender
    stage: Stage
    basis: refit.TuningBasis | None = None

    @classmethod
    def of(cls, recommender: Recommender) -> Fit:
        """That of a model that was just fitted as asked, or read from a file."""
        return cls(recommender.model, recommender, "ready", refit.TuningBasis.of(recommender.data))


def fit(asked: Model, data: Dataset, earlier: Fit | None, allowance: Allowance, *, began_empty: bool) -> Fit:
    """Fit a model, or what stands in for it.

    Args:
        asked: The model.
        data: The base data with the feedback.
        earlier: A fit of the same model on this site's earlier data.
        allowance: What may be done for `auto`. Any other model is simply fitted.
        began_empty: All of the interactions came through the API.
    """
    if _must_wait_for_behavior(asked, data, began_empty):
        return Fit(asked, Recommender.fit(data, refit.cold_start_model(data)), "no-history")
    if earlier and not (earlier.basis and refit.can_reuse(earlier.recommender, data)):
        earlier = None
    if isinstance(asked, Auto) and (allowance == "stand-in" or (allowance == "reuse" and not earlier)):
        return Fit(asked, Recommender.fit(data, refit.quick_model(data)), "quick")
    if earlier is None or earlier.basis is None:
        return Fit.of(fit_recommender(data, asked))
    may_search = allowance != "reuse"
    if may_search and earlier.basis.is_outdated(data):
        if isinstance(asked, Auto):
            return Fit.of(refit_guard.retune(earlier.recommender, data, asked))
        return Fit.of(fit_recommender(data, asked))
    if may_search and earlier.basis.has_moved_on(data):
        recommender = refit.refit(earlier.recommender, data, from_scratch=True)
        return Fit(asked, recommender, "ready", earlier.basis._replace(latest_time=last_time(data)))
    return earlier._replace(recommender=refit.refit(earlier.recommender, data))


def _must_wait_for_behavior(asked: Model, data: Dataset, began_empty: bool) -> bool:
    if not refit.count_interactions(data):
        return True
    if isinstance(asked, Auto):
        return began_empty and not refit.has_behavior_to_learn(data)
    # On a given file, a model that lacks something is an error. A new site may yet get what it lacks.
    return began_empty and asked.missing_requirement(data) is not None
