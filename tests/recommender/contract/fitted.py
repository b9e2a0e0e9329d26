"""Every model that has a name, fitted once on the same small ratings."""

from functools import cache
from importlib.util import find_spec

import pytest

import likemind as lm
from likemind.models import MODELS
from tests import toy

ROWS = toy.ratings()
ITEMS = toy.catalog()["item"].to_list()
NAMES = sorted(MODELS.keys() - (set() if find_spec("torch") else {"transformer"}))
QUICK = {"auto": lm.Auto(effort="quick"), "transformer": lm.Transformer(size=16, length=30, epochs=8)}
every_model = pytest.mark.parametrize("name", NAMES)
personal_models = pytest.mark.parametrize("name", [name for name in NAMES if MODELS[name].personal])


def fit(name, data):
    return lm.fit(data, QUICK.get(name, name))


@cache
def fitted(name):
    return fit(name, lm.read(ROWS, items=toy.priced_catalog()))


def history_of(user):
    return ROWS.filter(user=user).drop("user")
