"""One declaration of a control reaches Python's help and the command line."""

import inspect
import subprocess
import sys

import pytest

import likemind as lm
from likemind.cli.text import as_flag
from likemind.controls import ItemControls, ListControls, declared


@pytest.mark.parametrize(
    ("call", "group"), [("recommend", ListControls), ("stream", ListControls), ("trending", ItemControls)]
)
def test_help_shows_each_control_with_its_default_and_meaning(call, group):
    method = getattr(lm.Recommender, call)
    for name, control in declared(group).items():
        assert inspect.signature(method).parameters[name].default == control.default
        assert f"    {name}: {control.help}\n" in inspect.getdoc(method)


def test_the_command_line_has_a_flag_for_each_control_and_shows_them_without_heavy_imports():
    command = [sys.executable, "-X", "importtime", "-m", "likemind", "recommend", "--help"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    assert {as_flag(name, None) for name in declared()} | {"--genre"} <= set(shown.stdout.split())
    imported = {line.rpartition("|")[2].strip() for line in shown.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"numpy", "numba", "polars"})
