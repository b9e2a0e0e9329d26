"""A model of one's own is found through its package's entry point."""

import re
import sys
import tomllib
from pathlib import Path

import polars as pl
import pytest

import likemind as lm
from likemind.cli import main
from likemind.models import MODELS
from tests import toy

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")
SOURCE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
PROJECT = tomllib.loads(re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)[0])["project"]


def forget():
    """Be as a new process, which has not imported the package."""
    MODELS.pop("svd", None)
    sys.modules.pop("likemind_svd", None)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The manual's package, laid out as pip installs it. It gives the file of entry points."""
    (tmp_path / "likemind_svd.py").write_text(SOURCE)
    metadata = tmp_path / "likemind_svd-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(f"Name: {PROJECT['name']}\nVersion: {PROJECT['version']}\n")
    ((group, entries),) = PROJECT["entry-points"].items()
    (metadata / "entry_points.txt").write_text(f"[{group}]\nsvd = {entries['svd']}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    yield metadata / "entry_points.txt"
    forget()


def run(line):
    forget()
    with pytest.raises(SystemExit) as exit:
        main(line.split())
    assert exit.value.code == 0


def test_the_command_line_lists_fits_and_reopens_it(installed, capsys):
    toy.ratings().write_csv("ratings.csv")
    run("models --format csv")
    assert "svd,factors,16" in capsys.readouterr().out
    run("fit ratings.csv --model svd --set factors=4 -o svd.likemind")
    run("recommend svd.likemind --user u1 -n 3 --explain -o lists.csv")
    lists = pl.read_csv("lists.csv")
    assert lists["source"].to_list() == ["svd"] * 3
    assert {toy.genre_of(item) for item in lists["item"]} == {1}
    assert lists["reason"].str.contains(r"i\d+").all()
    assert b"likemind_svd" not in Path("svd.likemind").read_bytes()


def test_its_evidence_is_what_each_entry_adds_also_in_a_blend(installed):
    recommender = lm.fit(toy.ratings().drop("rating"), "svd")
    item = recommender.recommend("u1", 1)["item"][0]
    why = recommender.explain("u1", item)
    assert why.evidence["contribution"].sum() == pytest.approx(why.score, rel=1e-3)
    blend = lm.fit(toy.ratings(), lm.Blend(members="svd,graph", rounds=1))
    assert blend.explain("u1", item).evidence.height > 5


def test_without_the_package_its_file_says_what_to_install(installed):
    lm.fit(toy.ratings(), "svd").save("svd.likemind")
    forget()
    installed.unlink()
    with pytest.raises(lm.InputError, match=r"no model 'svd'.*entry point"):
        lm.load("svd.likemind")


@pytest.mark.parametrize(
    ("target", "message"),
    [("nowhere:SVD", "could not be imported.*nowhere"), ("json:dumps", "whose name is")],
)
def test_a_broken_entry_point_is_named_and_stops_nothing_else(installed, target, message, capsys):
    installed.write_text(f"[likemind.models]\nsvd = {target}\n")
    with pytest.raises(lm.InputError, match=message):
        lm.fit(toy.ratings(), "svd")
    run("models --format csv")
    assert "ease,dropout" in capsys.readouterr().out
