"""The pages as the server writes them, on data of every shape."""

import html
import re
from threading import Event

import polars as pl
import pytest

import likemind as lm
from likemind.io.items.without_log import read_catalog
from likemind.server.pages import quality
from tests.server.pages.reading import cards, section, text
from tests.server.running import until

SAMPLE = lm.sample(players=200)
PAIRS = {"user": list("aaabbbcccd"), "item": list("xyzxywxzwx")}
GENRES = pl.DataFrame({"item": list("xyv"), "genres": ["A|B", "A", "C"]})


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


@pytest.mark.parametrize(
    ("typed", "path", "status"),
    [("Player 17", "/users/17", 200), ("123456789", "/users/123456789", 404), ("portal 2", "/search", 200)],
)
def test_a_typed_id_reaches_its_profile_or_the_page_for_an_unknown_one(visitor, typed, path, status):
    response = visitor.get("/search", params={"q": typed})
    assert (response.url.path, response.status_code) == (path, status)


def test_a_player_has_one_count_everywhere_and_shares_no_more_than_that(client):
    players = re.findall(r"Player (\d+) (\d+) games played", text(client.get("/")))
    assert len(players) == 6
    for player, count in players[:3]:
        page = client.get(f"/users/{player}")
        assert f"games played {count} " in text(page)
        in_common = re.findall(r"(\d+) games in common", section(page, "neighbors"))
        assert 0 < max(map(int, in_common)) <= int(count)


def test_every_like_can_be_undone_however_old(client):
    liked = SAMPLE.items.text[:40].to_list()
    client.post("/api/feedback", json=[{"user": "new", "item": item} for item in liked]).raise_for_status()
    assert client.get("/users/new").text.count('data-feedback="undo"') == 40


@pytest.mark.parametrize("view", ["", "neighbors", "genres"])
def test_a_player_of_one_game_gets_a_list_from_it_and_no_prediction(client, view):
    client.post("/api/feedback", json=[{"user": "new", "item": "Terraria", "value": 11_754}])
    listed = section(client.get("/users/new", params={"view": view}), "list")
    assert not re.search("predicted|Stand-in|more than others", listed)


def test_an_error_gives_a_visitor_no_advice_about_options(visit):
    client = visit(pl.DataFrame(PAIRS))
    assert "By genre" not in text(client.get("/users/a"))
    for address in ("/users/a?genre=RPG", "/users/a?view=genres"):
        assert not re.search("--|=", text(client.get(address), 422))


def test_quality_says_how_many_got_a_hit(client):
    popular, ours = lm.evaluate(SAMPLE, ["user-knn"])["hit_rate"]
    hits = until(lambda: section(client.get("/quality"), "hits"))
    assert f"{round(10 * ours)} in 10 players got a hit" in hits
    assert f"user-knn {ours:.0%} popular {popular:.0%}" in hits


@pytest.mark.parametrize("items", [None, "items.csv"])
def test_every_page_works_on_a_site_with_no_history_and_says_so(visit, items, tmp_path):
    GENRES.write_csv(tmp_path / "items.csv")
    client = visit(read_catalog(items and str(tmp_path / items), feedback="events"), lm.Auto())
    for address in ("/", "/random", "/me", "/me?item=x", "/search?q=x", "/quality"):
        assert "There is little history to learn from yet" in text(client.get(address))
    assert len(cards(client.get("/users/nobody"))) == (0 if items is None else 3)


def test_likes_add_no_hours_to_a_heavy_player_and_raise_the_genres_weight(client):
    def post(*rows):
        client.post("/api/feedback", json=[{"user": "new", **row} for row in rows]).raise_for_status()
        page = client.get("/users/new?view=genres")
        weight = re.search(r"Strategy (\S+)", section(page, "weights"))[1]
        return re.search(r"in all (\S+) h", text(page))[1], float(weight.replace("\N{MINUS SIGN}", "-"))

    played = {"Dota 2": 900, "Portal 2": 300, "Terraria": 2000}
    hours, weight = post(*({"item": item, "value": value} for item, value in played.items()))
    hours_after, weight_after = post(*[{"item": "Sid Meier's Civilization V"}] * 2)
    assert hours_after == hours == "3,200"
    assert weight_after > weight


def test_the_count_of_unplayed_games_follows_the_chosen_genre(visit):
    rows = {"user": [*"aaabbb"], "item": [*"xyzxyz"], "hours": [5, 0, 0, 1, 2, 3]}
    items = pl.DataFrame({"item": [*"xyz"], "genres": ["RPG", "RPG", "Racing"]})
    client = visit(lm.read(pl.DataFrame(rows), items=items))
    assert re.search(r"\b2 \w+ waiting", section(client.get("/users/a"), "backlog"))
    assert re.search(r"\b1 \w+ waiting", section(client.get("/users/a?genre=RPG"), "backlog"))
