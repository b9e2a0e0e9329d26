"""Lists are counted for the model that served them, and so is the feedback that cites them."""

import random

import pytest

from tests.server.calls import about, listed, refit_here


def lists_for(client, users):
    answer = client.post("/api/recommendations/batch", json={"users": users, "n": 3})
    return answer.raise_for_status().json()["lists"]


def citing(served, kind):
    return {"user": served["user"], "item": served["items"][0]["item"], "kind": kind, "list": served["list"]}


def counts(client):
    models = client.get("/api/comparison").raise_for_status().json()["models"]
    return {m["model"]: (m["users"], m["lists"], m["click"]["lists"], m["purchase"]["lists"]) for m in models}


def test_a_user_gets_one_model_from_every_call_and_server(connect):
    client, other = (connect(compare={"popular": 0.5}) for _ in range(2))
    served = lists_for(client, list(range(1, 13)))
    assert {one["model"] for one in served} == {"user-knn", "popular"}
    assert len({one["list"] for one in served}) == 12
    for one in served:
        alone = other.get(about(one["user"], "/recommendations?n=3")).json()
        assert (alone["model"], alone["items"]) == (one["model"], one["items"])
        best = one["items"][0]
        why = other.get(about(one["user"], "/explanation"), params={"item": best["item"]}).json()
        assert why["source"] == best["source"]
        assert one["model"] != "popular" or best["source"] == "popular"


def test_a_challenger_follows_feedback_and_hidden_items(connect):
    client = connect(compare={"popular": 0.5})
    user = next(one["user"] for one in lists_for(client, list(range(1, 13))) if one["model"] == "popular")
    first, second, third = listed(client, user, n=3)
    client.post("/api/feedback", json=[{"user": user, "item": first}]).raise_for_status()
    client.post("/api/items", json=[{"item": second, "hidden": True}]).raise_for_status()
    assert listed(client, user)[0] == third


def test_a_worse_model_is_found_on_simulated_visitors(connect, store):
    client, draw = connect(store=store, compare={"popular": 0.3}), random.Random(0)
    assert {v["verdict"] for v in client.get("/api/comparison").json()["verdicts"]} == {"too early"}
    served = [one for _ in range(3) for one in lists_for(client, [f"v{n}" for n in range(300)])]
    clicked = [one for one in served if draw.random() < (0.1 if one["model"] == "popular" else 0.3)]
    rows = [citing(one, kind) for one in clicked for kind in ("click", "add_to_cart", "impression")]
    client.post("/api/feedback", json=[*rows, citing(clicked[0], "purchase")]).raise_for_status()

    report = client.get("/api/comparison").json()
    for model in report["models"]:
        theirs = [[one for one in some if one["model"] == model["model"]] for some in (served, clicked)]
        assert (model["lists"], model["click"]["lists"]) == tuple(map(len, theirs))
        assert model["click"]["low"] < len(theirs[1]) / len(theirs[0]) < model["click"]["high"]
    assert {v["outcome"]: v["verdict"] for v in report["verdicts"]} == {
        "click": "worse",
        "purchase": "too early",
    }
    assert "popular has a lower click rate than user-knn." in client.get("/quality").text
    metrics = client.get("/metrics").text
    assert 'likemind_model_verdict{model="popular",outcome="click",verdict="worse"} 1' in metrics
    assert f'likemind_model_lists{{model="user-knn",role="main"}} {report["models"][0]["lists"]}' in metrics


def test_counts_add_up_over_workers_and_outlast_refits_and_restarts(connect, store):
    client, other = connect(store=store), connect(store=store)
    (served,) = lists_for(client, ["ada"])
    lists_for(other, ["ada", "bob"])
    other.post("/api/feedback", json=[citing(served, "purchase")]).raise_for_status()
    other.__exit__(None, None, None)  # a worker that stops saves its counts
    assert counts(client) == {"user-knn": (2, 3, 0, 1)}
    refit_here(client)
    assert counts(connect(store=store)) == {"user-knn": (2, 3, 0, 1)}
    assert counts(connect(store=store, compare={"popular": 0.1}))["user-knn"] == (0, 0, 0, 0)


def test_deleting_a_user_removes_their_counts_from_every_worker(connect, store):
    client, other = connect(store=store), connect(store=store)
    served, _ = lists_for(client, ["ada", "bob"])
    client.post("/api/feedback", json=[citing(served, "click")]).raise_for_status()
    assert counts(client) == {"user-knn": (2, 2, 1, 0)}
    lists_for(other, ["ada"])  # not yet saved
    client.delete(about("ada")).raise_for_status()
    assert counts(other) == {"user-knn": (1, 1, 0, 0)}


@pytest.mark.parametrize("whose", ["another's", "a history's", "made up"])
def test_feedback_that_cites_no_list_of_its_user_is_kept_and_named(client, whose):
    ada, bob = lists_for(client, ["ada", "bob"])
    for_history = client.post("/api/recommendations", json={"history": ["Portal"]}).json()
    cited = {"another's": bob["list"], "a history's": for_history["list"], "made up": "7"}[whose]
    answer = client.post("/api/feedback", json=[citing(ada, "use") | {"list": cited}]).json()
    assert answer == {"stored": 1, "unknown_items": [], "unmeasured_lists": [cited]}
    assert counts(client) == {"user-knn": (2, 2, 0, 0)}
