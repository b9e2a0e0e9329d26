"""Every model that has a name, fitted once on the same small ratings."""

from functools import cache

import pytest

import likemind as lm
from likemind.models import MODELS
from tests import toy

ROWS = toy.ratings()
ITEMS = toy.catalog()["item"].to_list()
NAMES = sorted(MODELS)
every_model = pytest.mark.parametrize("name", NAMES)
personal_models = pytest.mark.parametrize("name", [name for name in NAMES if MODELS[name].personal])


def fit(name, data):
    return lm.fit(data, lm.Auto(effort="quick") if name == "auto" else name)


@cache
def fitted(name):
    return fit(name, lm.read(ROWS, items=toy.priced_catalog()))


def history_of(user):
    return ROWS.filter(user=user).drop("user")
