"""The API gives the answers of the Python calls, and refuses bad questions in one way."""

import asyncio
from unittest.mock import ANY

import httpx2
import polars as pl
import pytest

import likemind as lm
from tests.server.calls import about, listed, refused, tell


@pytest.mark.parametrize("model", ["user-knn", "user-pearson"])
def test_lists_are_those_of_the_python_call(connect, games, model):
    client, recommender = connect(model), lm.fit(games, model)
    for controls in [
        {},
        {"explain": True},
        {"genres": ["RPG", "Strategy"], "exclude_genres": ["Indie"]},
        {"allow": ["Portal", "Portal 2", "Terraria"], "exclude": ["Portal"], "include_seen": True},
        {"variety": 0.8},
    ]:
        wanted = recommender.recommend(["3"], 7, **controls).drop("user").to_dicts()
        assert wanted
        answer = client.get(about(3, "/recommendations"), params=controls | {"n": 7})
        assert answer.json() == {"user": "3", "items": wanted, "list": ANY, "model": model}


@pytest.mark.parametrize("variety", [0, 0.7])
def test_pages_of_a_list_add_up_to_the_long_list(client, variety):
    pages = [listed(client, 1, n=40, offset=offset, variety=variety) for offset in range(0, 600, 40)]
    assert [item for page in pages for item in page] == listed(client, 1, n=600, variety=variety)
    assert pages[0]
    assert not pages[-1]


def test_a_later_page_keeps_its_ranks_and_reasons(client):
    whole, later = (
        client.get(about(1, f"/recommendations?explain=true&{query}")).json()["items"]
        for query in ("n=6", "n=2&offset=4")
    )
    assert later == whole[4:]
    assert client.get(about(1, "/recommendations?explain=true&offset=9999")).json()["items"] == []


def test_a_batch_gives_each_user_their_own_list(client):
    lists = client.post("/api/recommendations/batch", json={"users": [2, "nobody", "1", "2"]}).json()["lists"]
    assert [one["user"] for one in lists] == ["2", "nobody", "1"]
    for one in lists:
        assert [row["item"] for row in one["items"]] == listed(client, one["user"])
    assert ["notice" in one for one in lists] == [False, True, False]
    assert {row["source"] for row in lists[1]["items"]} == {"popular"}


def test_requests_that_arrive_together_get_their_own_lists(client):
    questions = [(user, n) for user in (1, 2, 2, "nobody", 9) for n in (3, 5)]

    async def ask():
        async with httpx2.AsyncClient(
            transport=httpx2.ASGITransport(client.app), base_url="http://localhost"
        ) as http:
            return await asyncio.gather(
                *(http.get(about(u, f"/recommendations?n={n}")) for u, n in questions)
            )

    for (user, n), answer in zip(questions, client.portal.call(ask), strict=True):
        assert [row["item"] for row in answer.json()["items"]] == listed(client, user, n=n)


def test_a_posted_history_is_matched_by_title_and_not_stored(client, games):
    mine = {"portal 2": 30, "Terraria": None, "Bortal": 1}
    answer = client.post("/api/recommendations", json={"history": mine}).json()
    wanted = lm.fit(games, "user-knn").recommend(history=mine)
    assert [row["item"] for row in answer["items"]] == wanted["item"].to_list()
    assert list(answer["unmatched"]) == ["Bortal"]
    assert client.app.state.service.store.since(0) == []


def test_predictions_explanations_and_look_alikes_are_those_of_the_python_calls(connect, games):
    client, recommender = connect("user-pearson"), lm.fit(games, "user-pearson")
    pairs = [{"user": "1", "item": "Portal"}, {"user": "nobody", "item": "nothing"}]
    predictions = recommender.predict(pl.DataFrame(pairs)).to_dicts()
    assert client.post("/api/predictions", json=pairs).json() == {"predictions": predictions}
    assert client.get(about(1, "/similar")).json() == {"users": recommender.similar_users(1).to_dicts()}
    similar = recommender.similar_items("Portal", 3).to_dicts()
    assert client.get("/api/items/Portal/similar?n=3").json() == {"items": similar}
    item = listed(client, 1)[0]
    why, wanted = (
        client.get(about(1, "/explanation"), params={"item": item}).json(),
        recommender.explain(1, item),
    )
    assert (why["reason"], why["evidence"]) == (wanted.reason, wanted.evidence.to_dicts())
    assert client.get("/api/search?q=terrar").json()["items"][0]["item"] == "Terraria"


def test_ids_come_back_as_the_strings_that_they_were(connect):
    users = [76561198000000000001, "007", "a/b/recommendations", "..x", "Żółć 日本", "50% ?#", "two\nlines"]
    rows = [(str(user), f"i/{(at + step) % 7}") for at, user in enumerate(users) for step in range(3)]
    client = connect(data=lm.read(pl.DataFrame(rows, ["user", "item"], orient="row")))
    for user in users:
        answer = client.get(about(user, "/recommendations")).json()
        assert (answer["user"], "notice" in answer) == (str(user), False)
    assert tell(client, users[0], "i/5") == {"stored": 1, "unknown_items": []}
    assert "i/5" not in listed(client, users[0])
    assert client.get("/api/items/i%2F0/similar").json()["items"]
    assert "notice" in client.get(about(7, "/recommendations")).json()


def test_whole_numbers_in_a_table_are_strings_in_answers(connect):
    client = connect(data=lm.read(pl.DataFrame({"user": [1, 1, 2, 2], "item": [5, 6, 5, 7]})))
    assert listed(client, 1) == ["7"]
    assert client.get(about(1, "/similar")).json()["users"][0]["user"] == "2"
    assert client.get("/api/search?q=2").json()["users"] == ["2"]
    assert client.get("/api/search?q=7").json()["items"] == [{"item": "7", "title": "7"}]


def test_bad_questions_get_the_right_status_and_name_the_cause(client):
    many = {"users": list(range(300))}
    for method, path, body, status, cause in [
        ("GET", about(1, "/recommendations?n=0"), None, 422, "n: "),
        ("GET", about(1, "/recommendations?n=1001"), None, 422, "1000"),
        ("GET", about(1, "/recommendations?variety=nan"), None, 422, "variety"),
        ("GET", about(1, "/recommendations?exlude=Portal"), None, 422, "exlude"),
        ("GET", about(1, "/recommendations?genres=Polka"), None, 422, "no genre 'Polka'"),
        ("GET", about("nobody", "/similar"), None, 404, "no user 'nobody'"),
        ("GET", "/api/items/Bortal/similar", None, 404, "no item 'Bortal'"),
        ("GET", "/api/nothing", None, 404, "Not Found"),
        ("PUT", "/api/feedback", None, 405, "Not Allowed"),
        ("POST", "/api/recommendations", {"history": {"Portal": -1}}, 422, "negative"),
        ("POST", "/api/recommendations/batch", many | {"n": 1000}, 422, "100,000"),
        ("POST", "/api/recommendations/batch", many | {"explain": True}, 422, "2,000"),
    ]:
        assert cause in refused(client.request(method, path, json=body), status), path


def test_metrics_count_fall_back_lists_and_hold_no_ids(client):
    def read():
        lines = client.get("/metrics").text.splitlines()
        return {name: float(value) for name, value in (x.rsplit(" ", 1) for x in lines if x[0] != "#")}

    before = read()
    for user in (1, 1, 1, "stranger"):
        listed(client, user)
    after = read()
    lists, fallbacks = "likemind_lists_total", "likemind_fallback_lists_total"
    assert (after[lists] - before[lists], after[fallbacks] - before[fallbacks]) == (4, 1)
    assert after["likemind_fallback_share"] == after[fallbacks] / after[lists]
    assert (
        after['likemind_request_seconds_count{route="/api/users/{user}/recommendations",status="200"}'] >= 4
    )
    assert not any("stranger" in name for name in after)
