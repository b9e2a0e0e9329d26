"""Which models `auto` takes into its blend."""

import numpy as np

import likemind as lm
from likemind.models.fitted import FittedModel
from likemind.tuning.blending import blend_of
from likemind.tuning.budget import BUDGETS
from likemind.tuning.search import Tuned
from tests import toy


def members_after(scores):
    data = toy.dataset()
    ranked = [Tuned(FittedModel.of(model, data), np.array([score])) for model, score in scores.items()]
    return {member.name for member in blend_of(ranked, data, BUDGETS["normal"], "last-basket", 0).members}


def test_others_share_the_work_of_ease_only_where_it_could_not_be_tried():
    tried = {lm.Sequence(): 1, lm.Graph(): 0.5}
    assert {"ease", "spectral"} <= members_after(tried)
    assert not {"ease", "spectral"} & members_after(tried | {lm.EASE(): 0.1})
