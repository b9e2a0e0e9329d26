"""A refit learns from new feedback and new rows, and no mishap in one loses or spoils anything."""

import shutil
import sqlite3
import threading
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import likemind as lm
from likemind.server.registry import fitting, refit, versions
from tests import toy
from tests.server.calls import history, listed, refitted, tell
from tests.server.running import until

QUICK = lm.Auto(effort="quick")


def fitted_users(client):
    return set(client.app.state.service.version.recommender.data.users.text)


def fitted_size(client):
    return len(client.app.state.service.version.recommender.data.histories.items)


def problems(client):
    health = client.get("/health").json()
    assert health["status"] == ("degraded" if health["problems"] else "ok")
    return health["problems"]


def append(path, text):
    with path.open("a") as file:
        file.write(text)


@pytest.fixture
def searches(monkeypatch):
    """The sizes of the data sets on which `auto` has searched."""
    sizes = []

    def counting(data, model):
        sizes.append(len(data.users))
        return lm.fit(data, model)

    monkeypatch.setattr(fitting, "fit_recommender", counting)
    monkeypatch.setattr("likemind.tuning.refit_guard.fit_recommender", counting)
    return sizes


def test_enough_feedback_or_a_row_added_to_the_file_starts_a_refit_unasked(sites, ratings_file):
    client = sites.start(ratings_file, share=1)
    client.post("/api/feedback", json=[{"user": f"n{user}", "item": "i1"} for user in range(50)])
    until(lambda: "n49" in fitted_users(client))
    append(ratings_file, "late,i2,5,1700000000\n")
    until(lambda: "late" in fitted_users(client))
    assert history(client, "late") == {"i2": 5}
    assert list(history(client, "n0")) == ["i1"]


def test_rows_added_to_a_database_are_read(sites, tmp_path):
    with sqlite3.connect(tmp_path / "shop.db") as database:
        database.execute("CREATE TABLE orders AS SELECT 'ada' AS user, 'i1' AS item UNION SELECT 'bo', 'i2'")
    client = sites.start(f"sqlite:///{tmp_path}/shop.db", share=1, query="SELECT * FROM orders")
    with database:
        database.execute("INSERT INTO orders VALUES ('late', 'i1')")
    until(lambda: "late" in fitted_users(client))


@pytest.mark.parametrize("mishap", ["vanished", "emptied", "cut off", "other data", "items cut off"])
def test_a_faulty_export_is_reported_and_the_data_stays_as_it_was(sites, ratings_file, items_file, mishap):
    client = sites.start(ratings_file, items=items_file)
    whole = ratings_file.read_text()
    before = history(client, "u119"), client.get("/api/items/i61").json()
    match mishap:
        case "vanished":
            ratings_file.unlink()
        case "emptied":
            ratings_file.write_text("")
        case "cut off":
            ratings_file.write_text(whole[: 9 * len(whole) // 10])
        case "other data":
            ratings_file.write_text(whole.replace("\nu", "\nother"))
        case "items cut off":
            toy.catalog().head(30).write_csv(items_file)
    tell(client, "new", "i1", value=5)
    status = refitted(client)
    assert status["error"] is None
    assert "kept as it was" in status["warning"]
    assert problems(client) == ["data-not-read"]
    assert "new" in fitted_users(client)
    assert (history(client, "u119"), client.get("/api/items/i61").json()) == before

    ratings_file.write_text(whole + "late,i2,5,1700000000\n")
    toy.catalog().write_csv(items_file)
    assert refitted(client)["warning"] is None
    assert {"new", "late"} <= fitted_users(client)


def test_an_export_of_the_latest_days_may_shrink_as_it_moves_on(sites, ratings_file):
    client = sites.start(ratings_file)
    toy.ratings(users=125).filter(pl.col("user").str.slice(1).cast(int) >= 20).write_csv(ratings_file)
    assert refitted(client)["warning"] is None
    assert {"u0", "u124"} & fitted_users(client) == {"u124"}


def test_a_quick_model_serves_until_auto_is_ready_and_only_much_grown_data_is_tuned_afresh(
    sites, ratings_file, searches, monkeypatch
):
    may_refit = threading.Event()
    attempt = refit.attempt
    monkeypatch.setattr(refit, "attempt", lambda *job: may_refit.wait(20) and attempt(*job))

    def start_and_settle():
        may_refit.clear()
        client = sites.start(ratings_file, model=QUICK)
        assert client.get("/health").json()["stage"] == "quick"
        assert {row["source"] for row in client.get("/api/users/u1/recommendations").json()["items"]} == {
            "user-knn"
        }
        assert "quick model" in client.get("/users/u1").text
        may_refit.set()
        until(lambda: client.get("/health").json()["model"] == "auto")
        assert "quick model" not in client.get("/users/u1").text
        return client

    client = start_and_settle()
    assert searches == [120]
    toy.ratings(users=140).write_csv(ratings_file)
    refitted(client)
    assert "u139" in fitted_users(client)

    sites.stop()
    toy.ratings(users=160).write_csv(ratings_file)
    client = start_and_settle()
    assert "u159" in fitted_users(client)
    assert searches == [120]

    toy.ratings(users=260).write_csv(ratings_file)
    refitted(client)
    assert len(searches) == 2
    assert "u259" in fitted_users(client)


def test_junk_feedback_does_not_replace_the_model_unless_forced_and_holds_up_no_erasure(sites, ratings_file):
    client = sites.start(ratings_file, model="ease")
    before = client.get("/api/refit").json()["fitted"]
    size = fitted_size(client)
    random = np.random.default_rng(0)
    rows = [
        {"user": f"u{user}", "item": f"i{item}", "value": 5}
        for user in range(120)
        for item in random.choice(60, 20, replace=False)
    ]
    client.post("/api/feedback", json=rows).raise_for_status()
    status = refitted(client)
    assert "clearly worse" in status["error"]
    assert status["fitted"] == before
    assert problems(client) == ["refit-failed"]

    client.delete("/api/users/u7").raise_for_status()
    until(lambda: "u7" not in fitted_users(client))
    assert fitted_size(client) < size

    client.post("/api/refit?force=true").raise_for_status()
    until(lambda: fitted_size(client) > size and not client.get("/api/refit").json()["running"])
    assert problems(client) == []


def test_a_refit_that_is_asked_for_during_another_follows_it(sites, ratings_file, monkeypatch):
    has_read, may_end = threading.Event(), threading.Event()
    activate = versions.activate
    client = sites.start(ratings_file)
    monkeypatch.setattr(versions, "activate", lambda path: (has_read.set(), may_end.wait(60), activate(path)))
    client.post("/api/refit")
    assert has_read.wait(60)
    tell(client, "meanwhile", "i1")
    client.post("/api/refit")
    may_end.set()
    until(lambda: not client.get("/api/refit").json()["running"])
    assert "meanwhile" in fitted_users(client)


def test_a_compared_model_is_refitted_with_each_version_on_the_same_data(sites, ratings_file):
    client = sites.start(ratings_file, compare={"item-knn": 0.5})
    append(ratings_file, "late,novelty,5,1700000000\nlate,i2,5,1700000001\n")
    refitted(client)
    version = client.app.state.service.version
    challenger = version.challengers["item-knn"]
    assert challenger.data is version.recommender.data
    toy.assert_same_lists(challenger.recommend("late"), lm.fit(ratings_file, "item-knn").recommend("late"))


def test_a_removed_models_folder_is_written_again(sites, ratings_file, tmp_path):
    client = sites.start(ratings_file)
    folder = client.app.state.service.settings.folder
    before = listed(client, "u1"), client.get("/api/refit").json()
    ratings_file.unlink()
    shutil.rmtree(folder.parent.rename(tmp_path / "gone"))
    assert client.get("/api/refit").status_code == 200
    until(lambda: versions.is_on_disk(folder) and not client.get("/api/refit").json()["running"])
    assert (listed(client, "u1"), client.get("/api/refit").json()) == before

    (versions.active(folder) / "absorbed.json").unlink()
    assert refitted(client)["error"] is None
    assert len(fitted_users(client)) == 120


def test_health_tells_of_a_disk_with_no_room_for_the_next_model(sites, ratings_file, monkeypatch):
    client = sites.start(ratings_file)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=4096))
        until(lambda: problems(client) == ["disk-full"])
    until(lambda: problems(client) == [])
