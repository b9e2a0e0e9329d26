"""Feedback shows in the very next answer, counts once, and can be taken back, before a refit and after."""

import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import likemind as lm
from likemind.data.entries import DAY
from likemind.models import MODELS
from likemind.server.feedback.records import Erasure
from likemind.server.feedback.store import Store
from tests.recommender.contract.fitted import NAMES
from tests.server.calls import about, history, listed, refit_here, refused, tell, tidy


@pytest.fixture(scope="module")
def films():
    """Ratings whose times lie in the future, so that feedback is not the latest by the clock."""
    draw = random.Random(0)
    rows = [
        (f"u{user}", f"f{film}", draw.randint(1, 5), 4_000_000_000 + draw.randrange(10**6))
        for user in range(12)
        for film in draw.sample(range(15), 6)
    ]
    return lm.read(pl.DataFrame(rows, ["user", "item", "rating", "timestamp"], orient="row"))


def test_a_new_users_next_list_is_that_of_their_history_on_every_server(connect, store, games):
    client, other = connect(store=store), connect(store=store)
    tell(client, "new", "Portal 2", value=30)
    tell(client, "new", "Terraria")
    mine = {"Portal 2": 30, "Terraria": None}
    assert history(other, "new") == mine
    assert listed(other, "new") == lm.fit(games, "user-knn").recommend(history=mine)["item"].to_list()


@pytest.mark.parametrize("kind", ["use", "dismiss"])
def test_feedback_can_be_taken_back_even_after_a_refit_and_a_restart(connect, kind):
    client = connect()
    before, (first, *_) = history(client, 1), listed(client, 1)
    tell(client, 1, first, kind=kind)
    assert first not in listed(client, 1, n=1000)
    refit_here(client)
    client = connect()
    assert first not in listed(client, 1, n=1000)
    assert client.get(about(1, "/history")).json()["feedback"] == [
        {"item": first, "kind": kind, "value": None}
    ]
    assert client.delete("/api/feedback", params={"user": 1, "item": first}).status_code == 204
    assert first in listed(client, 1, n=1000)
    assert history(client, 1) == before


@pytest.mark.parametrize("name", ["games", "films"])
def test_any_run_of_writes_and_refits_gives_the_histories_of_plain_bookkeeping(connect, store, request, name):
    data, draw = request.getfixturevalue(name), random.Random(1)
    client = connect("popular", data, store)
    users, items = [*data.users.text[:4], "new", "newer"], data.items.text[:5].to_list()
    given = {user: {} for user in users}
    for user, item, value in tidy(data).filter(pl.col("user").is_in(users))[:, :3].rows():
        given[user][item] = value
    said = {user: [] for user in users}
    for step in range(1, 61):
        user, item, luck = draw.choice(users), draw.choice(items), draw.random()
        if luck < 0.7:
            said[user].append((item, draw.randint(1, 5)))
            tell(client, user, item, value=said[user][-1][1])
        elif luck < 0.92:
            answer = client.delete("/api/feedback", params={"user": user, "item": item})
            assert answer.status_code == (204 if item in dict(said[user]) else 404)
            said[user] = [row for row in said[user] if row[0] != item]
        else:
            given[user], said[user] = {}, []
            client.delete(about(user)).raise_for_status()
        if step % 25 == 0:
            refit_here(client)
        for one in users if step % 10 == 0 else [user]:
            wanted = dict(given[one])
            for item, value in said[one]:
                wanted[item] = value + (wanted.get(item, 0) if name == "games" else 0)
            assert client.get(about(one, "/history")).json().get("history", {}) == pytest.approx(wanted)
            assert client.app.state.service.recommender.knows(one) == bool(wanted)


def test_a_row_is_kept_as_it_was_posted(connect, store):
    client = connect(store=store)
    tell(client, "ada", "Portal", kind="Played", value=2, time="2024-05-01T12:00:00.000001+02:00", basket=17)
    tell(client, "ada", "Rust", kind="view", time=1_700_000_000)
    assert client.get(about("ada", "/history")).json() == {
        "history": {"Portal": 2, "Rust": None},
        "feedback": [
            {
                "item": "Portal",
                "kind": "Played",
                "value": 2,
                "time": "2024-05-01T10:00:00.000001Z",
                "basket": "17",
            },
            {"item": "Rust", "kind": "view", "value": None, "time": "2023-11-14T22:13:20Z"},
        ],
    }
    assert {"Portal", "Rust"} & set(listed(client, "ada", n=1000)) == {"Rust"}


def test_a_like_raises_its_genre_for_a_heavy_player_and_a_second_adds_nothing(connect):
    def strategy_weight():
        why = client.get(about("ada", "/explanation"), params={"item": "Total War SHOGUN 2"}).json()
        return next(row["weight"] for row in why["evidence"] if row["genre"] == "Strategy")

    client = connect("content-ridge")
    for game, hours in {"Portal 2": 200, "Terraria": 900, "Dota 2": 400, "Rust": 600}.items():
        tell(client, "ada", game, value=hours)
    before = strategy_weight()
    tell(client, "ada", "Sid Meier's Civilization V")
    after = strategy_weight()
    assert after > before
    tell(client, "ada", "Sid Meier's Civilization V")
    assert strategy_weight() == after


def test_a_row_of_the_data_overrules_earlier_feedback(connect, films):
    rows = tidy(films).with_columns(time=time.time_ns() - (1 + pl.int_range(pl.len())) * DAY)
    tell(connect("popular", lm.read(rows)), "ada", "f1", value=1)
    later = pl.DataFrame([("ada", "f1", 5.0, time.time_ns())], rows.schema, orient="row")
    assert history(connect("popular", lm.read(pl.concat([rows, later]))), "ada") == {"f1": 5}


def test_an_exact_title_stands_for_its_item(connect, films):
    titles = pl.DataFrame({"id": ["f1", "f2", "f3", "f4"], "title": ["Up", "Heat", "Twin", "Twin"]})
    client = connect("popular", lm.read(tidy(films), titles))
    rows = [{"user": "ada", "item": title, "value": 5} for title in ("Up", "Twin")]
    assert client.post("/api/feedback", json=rows).json()["unknown_items"] == ["Twin"]
    assert history(client, "ada") == {"f1": 5}
    client.post("/api/items", json=[{"item": "Heat", "hidden": True}]).raise_for_status()
    client.delete("/api/feedback", params={"user": "ada", "item": "Up"}).raise_for_status()
    assert {"f1", "f2"} & set(listed(client, "ada", n=100)) == {"f1"}


def test_a_user_who_came_back_is_not_their_own_neighbor_and_one_who_left_is_nobodys(connect):
    def neighbors(user):
        return [row["user"] for row in client.get(f"{about(user)}/similar?n=1000").json()["users"]]

    client, titles = connect(), ["Portal 2", "Terraria", "Dota 2"]
    client.delete(about(1)).raise_for_status()
    for title in titles:
        tell(client, 1, title)
        tell(client, "ada", title)
    refit_here(client)
    client = connect()
    tell(client, 1, "Portal")
    assert {"1", "ada"} & set(neighbors(1)) == {"ada"}
    for title in titles:
        client.delete("/api/feedback", params={"user": "ada", "item": title}).raise_for_status()
    assert "ada" not in neighbors(1)


def test_a_batch_mixes_users_with_feedback_and_without(connect, films):
    client = connect("sequence", films)
    tell(client, "u3", "f1", value=5)
    tell(client, "new", "f2")
    tell(client, "u5", listed(client, "u5")[0], kind="dismiss")
    users = ["u1", "new", "u3", "nobody", "u5", "u2"]
    lists = client.post("/api/recommendations/batch", json={"users": users}).json()["lists"]
    assert [[row["item"] for row in one["items"]] for one in lists] == [listed(client, u) for u in users]


def test_one_bad_row_keeps_the_whole_batch_out(connect, films):
    client, good = connect("popular", films), '{"user": "u1", "item": "f1"}'
    for bad, cause in [
        ('"item": "f1", "value": 6', "body.1.value: Ratings here run from 1 to 5"),
        ('"item": "f1", "value": NaN', "body.1.value"),
        ('"item": "f1", "value": true', "body.1.value"),
        ('"item": "f1", "rating": 4', "body.1.rating"),
        ('"item": "f1", "kind": "lkie"', "'use' or 'dismiss'"),
        ('"item": "f1", "kind": "dismiss", "value": 1', "takes no value"),
        ('"item": "f1", "kind": "erase"', "body.1.kind"),
        ('"item": "f1", "kind": "purchase", "value": 1', "values here are ratings"),
        ('"item": "f1", "time": "2100-01-01"', "year 2100"),
        ('"item": "f1", "time": "0001-01-01T00:00:00Z"', "year 1,"),
        ('"item": "f1", "time": "yesterday"', "body.1.time"),
        ('"item": 7.6561198e18', "lost digits"),
        ('"item": " "', "body.1.item"),
        ('"item": null', "body.1.item"),
        (r'"item": "a\u0000"', "body.1.item"),
        (r'"item": "\ud800"', "body.1.item"),
        ('"item": ', "JSON"),
    ]:
        body = f'[{good}, {{"user": "u1", {bad}}}]'
        answer = client.post("/api/feedback", content=body, headers={"content-type": "application/json"})
        assert cause in refused(answer, 422), bad
    assert "10000" in refused(client.post("/api/feedback", json=[{"user": 1, "item": 1}] * 10_001), 422)
    assert "Content-Type" in refused(client.post("/api/feedback", content=f"[{good}]"), 415)
    assert client.app.state.service.store.since(0) == []


def test_retries_under_one_key_count_once_even_when_they_race(connect, store):
    clients = [connect(store=store), connect(store=store)]

    def post(client, value=2):
        rows = [{"user": "new", "item": "Portal", "value": value}]
        return client.post("/api/feedback", json=rows, headers={"Idempotency-Key": "k"})

    with ThreadPoolExecutor(8) as pool:
        assert {answer.status_code for answer in pool.map(post, clients * 8)} == {200}
    assert post(clients[0]).headers["Idempotent-Replayed"] == "true"
    assert "already used" in refused(post(clients[0], 3), 409)
    assert history(clients[1], "new") == {"Portal": 2}


def test_feedback_on_an_unknown_item_waits_for_the_item(client):
    assert tell(client, "new", "soon", value=3)["unknown_items"] == ["soon"]
    tell(client, "new", "later", value=4)
    assert history(client, "new") == {}
    client.post("/api/items", json=[{"item": "soon"}]).raise_for_status()
    assert history(client, "new") == {"soon": 3}
    refit_here(client)
    assert history(client, "new") == {"soon": 3, "later": 4}


def test_items_can_be_added_changed_hidden_and_brought_back(connect, store):
    client = connect(store=store)
    first = listed(client, 1)[0]
    new = {"item": "x/1", "title": "Portal Three", "genres": ["Puzzle", "Abstract"]}
    client.post("/api/items", json=[new, {"item": first, "hidden": True}]).raise_for_status()
    client.post("/api/items", json=[{"item": "x/1", "title": "Portal 3"}]).raise_for_status()
    for refit in (False, True):
        if refit:
            refit_here(client)
            client = connect(store=store)
        (row,) = client.get(about(1, "/recommendations?genres=Abstract")).json()["items"]
        assert (row["item"], row["title"]) == ("x/1", "Portal 3")
        assert first not in listed(client, 1, n=1000) + listed(client, "nobody", n=1000)
        assert first not in client.get("/api/items/Portal/similar?n=1000").text.split('"')
    client.post("/api/items", json=[{"item": first, "hidden": False}]).raise_for_status()
    assert listed(client, 1)[0] == first


@pytest.mark.parametrize("model", [name for name in NAMES if name != "auto"])
def test_a_new_item_of_a_new_genre_changes_no_models_list_or_reasons(connect, games, films, model):
    data = games if MODELS[model]().missing_requirement(games) is None else films
    client, path = connect(model, data), about(data.users.text[0], "/recommendations?explain=true&n=3")
    before = client.get(path).json()["items"]
    client.post("/api/items", json=[{"item": "new", "genres": ["AAA"]}]).raise_for_status()
    assert client.get(path).json()["items"] == before
    tell(client, data.users.text[0], "new")
    assert len(client.get(path).json()["items"]) == 3


@pytest.mark.parametrize("model", ["user-knn", "user-pearson"])
def test_a_deleted_user_is_at_once_neither_shown_nor_evidence(connect, model):
    client = connect(model)
    item, mine = listed(client, 1)[0], history(client, 1)

    def witnesses():
        evidence = client.get(about(1, "/explanation"), params={"item": item}).json()["evidence"]
        posted = client.app.state.service.recommender.explain(item=item, history=mine).evidence.to_dicts()
        similar = client.get(about(1, "/similar?n=1000")).json()["users"]
        return [[row.get("user") for row in rows] for rows in (evidence, posted, similar)]

    user = witnesses()[0][0]
    assert all(user in rows for rows in witnesses())
    assert client.delete(about(user)).status_code == 204
    assert not any(user in rows for rows in witnesses())
    refused(client.get(about(user, "/history")), 404)
    assert client.get(f"/users/{user}").status_code == 404
    assert user not in client.get("/api/search", params={"q": user}).json()["users"]
    assert listed(client, user) == listed(client, "nobody")


def test_a_deleted_user_stays_out_of_every_later_fit(connect):
    client = connect()
    tell(client, 2, "Portal", value=9)
    client.delete(about(2))
    assert list(map(type, client.app.state.service.store.since(0))) == [Erasure]
    refit_here(client)
    for one in (client, connect("popular")):
        version = one.app.state.service.version
        assert "2" not in version.recommender.data.users.text
        assert "2" not in version.base.data.users.text
    tell(client, 2, "Terraria", value=1)
    assert history(client, 2) == {"Terraria": 1}


def test_a_start_reads_no_feedback_that_a_refit_has_absorbed(connect, monkeypatch):
    client = connect()
    client.post("/api/feedback", json=[{"user": user, "item": "Portal"} for user in range(500)])
    refit_here(client)
    tell(client, "last", "Portal")
    read, since = [], Store.since
    monkeypatch.setattr(Store, "since", lambda *given: read.extend(found := since(*given)) or found)
    restarted = connect()
    assert {event.user for event in read} == {"last"}
    assert "Portal" in history(restarted, 499)


def test_a_store_from_a_backup_takes_the_model_back_with_it(connect, tmp_path):
    client, backup = connect(), sqlite3.connect(":memory:")
    sqlite3.connect(tmp_path / "feedback.db").backup(backup)
    tell(client, "new", "Portal")
    refit_here(client)
    backup.backup(sqlite3.connect(tmp_path / "feedback.db"))
    refused(connect().get(about("new", "/history")), 404)
