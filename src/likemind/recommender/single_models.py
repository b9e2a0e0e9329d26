"""The fitted single models inside a ranker."""

from likemind.models import Blend
from likemind.models.fitted import FittedModel


def single_models(ranker: FittedModel) -> list[FittedModel]:
    """A blend's members, best first, or else the ranker itself."""
    if not isinstance(ranker.model, Blend):
        return [ranker]
    arrays = ranker.arrays["members"]
    return [
        FittedModel(member, arrays[str(place)], ranker.known)
        for place, member in enumerate(ranker.model.members)
    ]
