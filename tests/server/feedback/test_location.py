"""The default store outlasts new rows and a move, and two sites never share one in silence."""

import hashlib
import json
import shutil
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import likemind as lm
from likemind.server.feedback.location import PLACE_FILE, default_store
from likemind.server.feedback.records import Erasure
from likemind.server.feedback.store import Store
from likemind.server.registry.source import DataSource
from likemind.server.registry.startup import prepare
from tests import toy


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    Path("a").mkdir()
    toy.ratings(users=20).write_csv("a/ratings.csv")


def start(*places, model_dir=None, **reading):
    """What `serve` does before it listens. It returns the store's path."""
    source = DataSource.of(list(places), reading)
    data = source.read()
    store = default_store(source, data, model_dir)
    prepare(data, lm.Popular(), store, model_dir, chosen=False, source=source)
    return store


def with_feedback(store):
    with closing(Store(store)) as opened:
        opened.append([Erasure("u1")])
    return store


def test_the_store_goes_by_where_the_data_begins():
    def store_of(*places, **reading):
        return default_store(DataSource.of(list(places), reading), data)

    data = toy.dataset()
    assert store_of("01.csv") == store_of("02.csv", "./01.csv")
    places = ["a/plays.csv", "b/plays.csv", "-", "ml-100k", "sqlite:///shop.db"]
    assert len(set(map(store_of, places))) == len(places)
    assert store_of(places[-1], query="SELECT 1") != store_of(places[-1], query="SELECT 2")


@pytest.mark.parametrize("model_dir", [None, Path("models")])
def test_the_store_is_found_again_after_moves_and_renames(model_dir):
    store = with_feedback(start("a/ratings.csv", model_dir=model_dir))
    Path("a").rename("b")
    assert start("b/ratings.csv", model_dir=model_dir) == store
    assert start("b/ratings.csv") == store
    Path("b/ratings.csv").unlink()
    toy.ratings(users=30).write_csv("grown.csv")
    assert start("grown.csv") == store


def test_a_site_that_began_with_an_item_table_is_found_again():
    toy.catalog().write_csv("a/items.csv")
    store = with_feedback(start(items="a/items.csv", feedback="events"))
    Path("a").rename("b")
    assert start(items="b/items.csv", feedback="events") == store


def test_a_copy_stops_and_asks_only_if_there_is_feedback_to_lose():
    store = start("a/ratings.csv")
    shutil.copytree("a", "b")
    assert start("b/ratings.csv") != store
    with_feedback(store)
    shutil.copytree("a", "c")
    with pytest.raises(lm.InputError, match="served from another place") as caught:
        start("c/ratings.csv")
    assert store in str(caught.value)


def test_a_move_stops_and_asks_where_no_model_is_left_to_compare_with():
    store = with_feedback(start("a/ratings.csv"))
    shutil.rmtree(f"{store}.models")
    Path("a").rename("b")
    with pytest.raises(lm.InputError, match="served from another place"):
        start("b/ratings.csv")


def test_other_data_of_the_same_name_gets_a_store_of_its_own():
    store = with_feedback(start("a/ratings.csv"))
    Path("a").rename("b")
    toy.ratings(users=20, seed=1).with_columns(user="other " + pl.col("user")).write_csv("b/ratings.csv")
    assert start("b/ratings.csv") != store


def test_other_data_in_the_same_place_stops_and_asks():
    with_feedback(start("a/ratings.csv"))
    Path("a/ratings.csv").write_text(Path("a/ratings.csv").read_text().replace("\nu", "\nother"))
    with pytest.raises(lm.InputError, match="little in common"):
        start("a/ratings.csv")


def test_a_store_that_0_1_made_is_found_in_its_place_and_asked_about_after_a_move(tmp_path):
    digest = hashlib.sha256(json.dumps([str(tmp_path / "a" / "ratings.csv"), None]).encode()).hexdigest()
    store = tmp_path / "home" / "likemind" / f"ratings.csv-{digest[:8]}" / "feedback.db"
    store.parent.mkdir(parents=True)
    shutil.copy(Path(__file__).parents[2] / "stored" / "v1.db", store)
    untouched = store.read_bytes()
    shutil.copytree("a", "b")
    with pytest.raises(lm.InputError, match="served from another place"):
        start("b/ratings.csv")
    assert store.read_bytes() == untouched
    assert start("a/ratings.csv") == str(store)
    assert (store.parent / PLACE_FILE).exists()
