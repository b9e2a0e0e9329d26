"""The pages as the server writes them, on data of every shape."""

import html
import re
from contextlib import ExitStack
from threading import Event

import polars as pl
import pytest
from fastapi.testclient import TestClient

import likemind as lm
from likemind.server.app import create_app
from likemind.server.pages import quality
from likemind.server.registry.startup import prepare
from likemind.server.settings import Settings
from tests.server.running import until

SAMPLE = lm.sample(players=200)
PAIRS = {"user": list("aaabbbcccd"), "item": list("xyzxywxzwx")}
GENRES = pl.DataFrame({"item": list("xyv"), "genres": ["A|B", "A", "C"]})


@pytest.fixture
def visit(tmp_path):
    """`visit(data, model)` gives a client of an app in this process."""
    with ExitStack() as stack:

        def start(data, model=None):
            store = str(tmp_path / "feedback.db")
            app = create_app(Settings(store, prepare(lm.read(data), model or lm.ItemKNN(), store)))
            return stack.enter_context(TestClient(app, base_url="http://127.0.0.1"))

        yield start


def text(response, status=200):
    assert response.status_code == status, response.text
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def cards(response):
    return [html.unescape(item) for item in re.findall(r'class="card" data-item="(.*?)"', response.text)]


@pytest.mark.parametrize(
    ("columns", "items"),
    [
        ({}, None),
        ({"hours": [0, 0, 0, 1, 2, 3, 4, 5, 6, 10**9]}, GENRES),
        ({"rating": [0, 0, 0, 1, 2, 3, 4, 5, 5, 5]}, GENRES),
        ({"rating": [-9.5, -3.1, 0.2, 1.7, 2.4, 3.3, 4.8, 5.1, 9.9, 7]}, None),
    ],
    ids=["events", "hours", "stars", "signed ratings"],
)
def test_every_link_leads_to_a_page_on_a_ten_row_file(visit, columns, items):
    client = visit(lm.read(pl.DataFrame(PAIRS | columns), items=items))
    waiting, seen = ["/"], {"/"}
    while waiting:
        response = client.get(address := waiting.pop())
        assert response.status_code == 200, address
        links = {html.unescape(link) for link in re.findall(r'<a [^>]*href="(/[^"#]*)', response.text)}
        # Picks and filters combine without end, so go only so deep.
        waiting += {link for link in links - seen if link.count("=") <= (1 if "/me" in link else 2)}
        seen |= links
    assert {"/users/a", "/items/x", "/quality", "/me?item=x", "/users/d?why=y"} <= seen


def test_the_sample_says_that_it_is_simulated_and_how_to_load_real_data(visit):
    client = visit(SAMPLE)
    for address in ("/", "/users/1"):
        assert "These players are simulated. To see real data, run likemind serve" in text(
            client.get(address)
        )


def test_plain_data_gets_plain_words(visit):
    home = text(visit(pl.DataFrame(PAIRS)).get("/"))
    assert "users 4 items used 4 interactions 10" in home
    assert not re.search("player|game|film|simulated", home)


@pytest.mark.parametrize(
    ("query", "options"),
    [
        ({}, {}),
        ({"genre": "RPG", "variety": 0.7}, {"genres": ["RPG"], "variety": 0.7}),
        ({"view": "neighbors"}, {"model": "user-pearson"}),
        ({"view": "genres"}, {"model": "content-ridge"}),
    ],
)
def test_a_page_lists_what_python_does(visit, query, options):
    controls = dict(options)
    expected = lm.fit(SAMPLE, controls.pop("model", "item-knn")).recommend("1", explain=True, **controls)
    response = visit(SAMPLE).get("/users/1", params=query)
    assert cards(response) == expected["item"].to_list()
    assert all(reason in text(response) for reason in expected["reason"])


def test_an_unknown_user_gets_near_ids_and_the_popular_list(visit):
    response = visit(SAMPLE).get("/users/1999")
    assert "There is no player “ 1999 ”" in text(response, 404)
    assert 'href="/users/199"' in response.text
    assert cards(response) == SAMPLE.items.text[:10].to_list()


def test_an_empty_history_gets_labelled_stand_ins(visit):
    client = visit(SAMPLE)
    client.post("/api/feedback", json=[{"user": "new", "item": SAMPLE.items.text[0], "kind": "dismiss"}])
    response = client.get("/users/new")
    assert "Nothing played yet" in text(response)
    assert text(response).count("Stand-in") == 10
    assert cards(response) == SAMPLE.items.text[1:11].to_list()


def test_a_like_steers_the_list_but_adds_no_hours(visit):
    client = visit(SAMPLE)
    before = client.get("/users/1")
    client.post("/api/feedback", json=[{"user": "1", "item": cards(before)[0]}])
    after = client.get("/users/1")
    assert cards(before)[0] not in cards(after)
    assert text(before).partition("Recommended")[0] == text(after).partition("Recommended")[0]


def test_the_evidence_quotes_no_hours_for_a_like(visit):
    client = visit(SAMPLE)
    client.post("/api/feedback", json=[{"user": "new", "item": "Portal 2"}])
    assert re.search(r"Portal 2 [\d.]+ liked", text(client.get("/users/new?why=Portal")))


def test_picks_are_not_said_to_have_hours(visit):
    page = text(visit(SAMPLE).get("/me", params={"item": ["portal 2", "skyrim"]}))
    assert "Because you like Portal 2." in page
    assert "skyrim : did you mean The Elder Scrolls V: Skyrim" in page
    assert not re.search(r"\d h\b", page)


def test_deleted_users_and_hidden_items_are_shown_nowhere(visit):
    client = visit(pl.DataFrame(PAIRS | {"hours": range(1, 11)}))
    addresses = ["/", "/users/a", "/items/x", "/me", "/me?item=x", "/search?q=B", "/users/d?why=z"]

    def links():
        return set(re.findall(r'href="(.*?)"', "".join(client.get(one).text for one in addresses)))

    assert {"/users/b", "/items/w"} <= links()
    client.delete("/api/users/b").raise_for_status()
    client.post("/api/items", json=[{"item": "w", "hidden": True}]).raise_for_status()
    assert not {"/users/b", "/items/w"} & links()
    assert client.get("/users/b").status_code == client.get("/items/w").status_code == 404
    assert {client.get("/random").url.path for _ in range(40)} == {"/users/a", "/users/c", "/users/d"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"title,hours\nNo such game,3\n", "None of its games is in this data"),
        (b"user,title,hours\n1,Portal,3\n2,Portal,4\n", "several users"),
    ],
)
def test_a_bad_upload_names_its_cause_and_offers_another_try(visit, content, cause):
    response = visit(SAMPLE).post("/me", files={"file": ("library.csv", content)})
    assert cause in text(response, 422)
    assert 'type="file"' in response.text


def test_an_upload_keeps_its_order_in_time_from_view_to_view(visit):
    steps = [(user, f"step {(user + at) % 12}", 10**9 + at) for user in range(60) for at in range(4)]
    client = visit(pl.DataFrame(steps, ["user", "item", "timestamp"], orient="row"), lm.Sequence())
    lists = []
    for early, late in ((1, 7), (7, 1)):
        content = f"item,timestamp\nstep {early},1000000000\nstep {late},1100000000\n".encode()
        first = client.post("/me", files={"file": ("library.csv", content)})
        carried = html.unescape(re.search(r'name="library" value="(.*?)"', first.text)[1])
        assert cards(client.post("/me", data={"library": carried})) == cards(first)
        lists.append(cards(first))
    assert lists[0] != lists[1]


def test_a_wrong_address_is_explained(visit):
    client = visit(SAMPLE)
    assert "There is no genre 'Opera'" in text(client.get("/users/1?genre=Opera"), 422)
    assert "wrong variety" in text(client.get("/users/1?variety=nan"), 422)
    assert "There is no item" in text(client.get("/users/1?why=nothing"), 422)
    assert "no such page" in text(client.get("/nowhere"), 404)
    assert "did not arrive whole" in text(client.post("/me", data={"library": "{"}), 422)
    assert cards(client.get("/items/Terarria")) == ["Terraria"]


def test_quality_is_measured_once_while_other_pages_are_served(visit, monkeypatch):
    go, calls = Event(), []

    def held_back(*arguments):
        calls.append(go.wait(60))
        return lm.compare(*arguments)

    monkeypatch.setattr(quality, "compare", held_back)
    monkeypatch.setattr(quality, "PATIENCE", 0)
    client = visit(SAMPLE)
    for _ in range(2):
        assert "Measuring now" in text(client.get("/quality"))
        assert len(cards(client.get("/users/1"))) == 10
    go.set()
    until(lambda: "better than the baseline" in text(client.get("/quality")))
    popular, ours = lm.evaluate(SAMPLE, ["item-knn"])["ndcg"]
    assert f"item-knn {ours:.3f} popular {popular:.3f}" in text(client.get("/quality"))
    assert calls == [True]


def test_quality_shows_what_auto_measured_and_chose(visit):
    client = visit(SAMPLE, lm.Auto(effort="quick"))
    measured, page = client.app.state.service.recommender.quality, text(client.get("/quality"))
    assert measured["chosen"] in page
    assert all(f"{model} {score:.3f}" in page for model, score in measured["ndcg"].items())
    assert "Stand-in" not in text(client.get("/users/1"))


def test_quality_admits_when_there_is_too_little_to_measure(visit):
    client = visit(pl.DataFrame({"user": ["a"], "item": ["x"]}))
    until(lambda: "too little data to tell" in text(client.get("/quality")))


def test_the_search_box_keeps_what_was_typed(visit):
    assert 'name="q" value="port&#34;"' in visit(SAMPLE).get('/search?q=port"').text
