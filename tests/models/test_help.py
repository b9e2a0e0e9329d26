"""`help()` on a model says what each of its settings means."""

import inspect

import pytest

from likemind.models.base import all_models


@pytest.mark.parametrize("model", all_models().values())
def test_help_shows_each_setting_once_with_its_meaning(model):
    shown = inspect.getdoc(model).splitlines()
    for name, field in model.model_fields.items():
        assert field.description
        assert shown.count(f"    {name}: {field.description}") == 1
